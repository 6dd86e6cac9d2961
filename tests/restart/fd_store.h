/* The service manager's side of systemd's fd store, for a daemon that a test starts. */
#pragma once

#include <sys/types.h>

/* Starts a thread that receives notifications on a new socket at `path`. */
void fd_store_start(const char *path);

/* Forks a child that has the stored fds and the environment of a service, if the store runs. */
pid_t fd_store_fork(void);
