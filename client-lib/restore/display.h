/* The handle of a connection to the daemon: a list of planes, and the thread that restores them. */
#pragma once

#include "client-lib/state/plane.h"
#include "client-lib/transport/bus_requests.h"

struct reconnect_thread {
	pid_t pid; /* of the process that runs it; 0 if it was never started */
	pthread_t handle;
	int epoll, wake_fd;
	_Atomic bool should_stop;
};

/* See numbering.h. */
struct refresh_numbering {
	uint64_t output_page_id; /* 0 if there is no numbering */
	int64_t refresh_offset;
	struct refresh_clock clock; /* the daemon's */
};

struct fpx_display {
	char *bus_address; /* NULL for the system bus */
	int64_t reconnect_timeout_ns;
	/* The thread holds this across D-Bus requests, so the frame path must never take it. */
	pthread_mutex_t planes_lock;
	TAILQ_HEAD(, fpx_plane) planes;
	/* By output index, of the last plane that was freed. Protected by planes_lock. */
	struct refresh_numbering numberings[MAX_OUTPUTS];
	struct reconnect_thread thread;
};

/* The target of D-Bus requests for `plane`. A restart invalidates it. */
static inline struct remote_plane plane_get_remote(const struct fpx_plane *plane)
{
	return (struct remote_plane){ plane->display->bus_address, plane->connection.plane_id };
}
