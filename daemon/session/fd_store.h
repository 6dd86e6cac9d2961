/* systemd's file descriptor store, which keeps files open across a restart of the service. */
#pragma once

#include <stdbool.h>

/* The fds that were passed to this process. */
struct stored_fds {
	int count;
	char **names; /* an entry is NULL once its fd has been taken */
};

void stored_fds_receive(struct stored_fds *stored);

/* Returns the next fd called `name`, which the caller must close, or -1 if none is left. */
int stored_fds_take(struct stored_fds *stored, const char *name);

/* Returns an fd called `name`, which `stored` still owns, or -1. */
int stored_fds_find(const struct stored_fds *stored, const char *name);

/* Closes the fds that were not taken, and leaves `stored` empty. */
void stored_fds_finish(struct stored_fds *stored);

/* Whether systemd started this process. Otherwise the three functions below do nothing. */
bool fd_store_is_available(void);

/* Ignores a negative `fd`. The store keeps one copy of each open file. */
void fd_store_add(const char *name, int fd);
void fd_store_remove(const char *name);

/* Blocks until systemd has processed all earlier additions and removals, for at most 2 s. */
void fd_store_flush(void);
