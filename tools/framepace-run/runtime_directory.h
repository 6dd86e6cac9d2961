/* The temporary directory that holds the bus's configuration and both sockets. */
#pragma once

#include <sys/types.h>

/* dbus-daemon takes socket paths of up to 99 bytes. */
#define RUNTIME_PATH_SIZE 100

struct runtime_directory {
	char path[RUNTIME_PATH_SIZE - sizeof "/bus.conf"];
	char bus_config[RUNTIME_PATH_SIZE];
	char bus_socket[RUNTIME_PATH_SIZE];
	char notify_socket[RUNTIME_PATH_SIZE];
	pid_t cleanup_pid;
	int cleanup_fd;
};

/* The directory is removed when this process ends, even by SIGKILL. Prints an error on failure. */
int runtime_directory_create(struct runtime_directory *directory);

/* Returns when the directory has been removed. */
void runtime_directory_remove(struct runtime_directory *directory);
