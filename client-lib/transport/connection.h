/*
 * One process's fds and page mappings for a plane. After a daemon restart the new fds and pages
 * replace the old ones at the same numbers and addresses, so that they are valid at all times for
 * a thread that does not hold the plane's lock.
 */
#pragma once

#include "protocol/wire/pages.h"

enum plane_fd_index {
	PLANE_FD_SOCKET,
	PLANE_FD_DOORBELL,
	PLANE_FD_OUTPUT_PAGE,
	PLANE_FD_STATUS_PAGE,
	PLANE_FD_REQUEST_PAGE,
	PLANE_FD_COUNT,
};

/* The reply to CreatePlane. */
struct plane_fds {
	uint64_t plane_id;
	int fds[PLANE_FD_COUNT];
};

struct plane_connection {
	_Atomic uint64_t plane_id; /* nonzero, and never reused by a later daemon */
	int socket, doorbell;
	int fork_socket;             /* carries struct plane_fds to forked processes */
	uint64_t initial_fork_count; /* of this process, when fork_socket was opened */
	const struct output_page *output;
	const struct status_page *status;
	struct request_page *request;
};

/* Call connection_close() even if this fails. */
int connection_init(struct plane_connection *connection);
void connection_close(struct plane_connection *connection, bool clock_only);

/* Duplicates and maps `fds`, which stay open. Sets plane_id only on success. */
int connection_install(struct plane_connection *connection, const struct plane_fds *fds,
                       bool clock_only);

/* Replaces the message in fork_socket with `fds`. Does not block. */
void connection_send_to_forks(const struct plane_connection *connection,
                              const struct plane_fds *fds);

/* Copies the message in fork_socket, and leaves it for the other processes. Does not block. */
int connection_peek_fork_socket(const struct plane_connection *connection, struct plane_fds *fds);

/* Nonzero. It identifies one output of one run of the daemon. */
uint64_t plane_fds_get_output_page_id(const struct plane_fds *fds);

/* Duplicates `fd` onto *target, or onto a new number if *target is -1. */
bool install_fd(int *target, int fd);

void plane_fds_close(const struct plane_fds *fds);
