#include "tools/framepace-run/runtime_directory.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEMPLATE "/framepace-run.XXXXXX"

static void delete_files(const struct runtime_directory *directory)
{
	unlink(directory->bus_config);
	unlink(directory->bus_socket);
	unlink(directory->notify_socket);
	rmdir(directory->path);
}

/*
 * A process that receives SIGKILL cannot clean up, so a child waits for the pipe to close and then
 * deletes the files. The child has its own session and name, so it survives a kill by process group
 * or by name.
 */
static int start_cleanup_process(struct runtime_directory *directory)
{
	int pipe_fds[2];
	char byte;

	if (pipe2(pipe_fds, O_CLOEXEC) < 0)
		return -errno;
	directory->cleanup_pid = fork();
	if (directory->cleanup_pid == 0) {
		close(pipe_fds[1]);
		setsid();
		prctl(PR_SET_NAME, "framepace-clean");
		if (read(pipe_fds[0], &byte, 1) == 0)
			delete_files(directory);
		_exit(EXIT_SUCCESS);
	}
	int result = directory->cleanup_pid < 0 ? -errno : 0;

	close(pipe_fds[0]);
	directory->cleanup_fd = pipe_fds[1];
	return result;
}

int runtime_directory_create(struct runtime_directory *directory)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || parent[0] != '/' ||
	    strlen(parent) + sizeof TEMPLATE > sizeof directory->path)
		parent = "/tmp";
	snprintf(directory->path, sizeof directory->path, "%s" TEMPLATE, parent);
	if (!mkdtemp(directory->path)) {
		print_error("cannot create a directory in %s: %s; set TMPDIR to one that you can "
		            "write to",
		            parent, strerror(errno));
		return -EIO;
	}
	snprintf(directory->bus_config, RUNTIME_PATH_SIZE, "%s/bus.conf", directory->path);
	snprintf(directory->bus_socket, RUNTIME_PATH_SIZE, "%s/bus", directory->path);
	snprintf(directory->notify_socket, RUNTIME_PATH_SIZE, "%s/notify", directory->path);

	/* Other users may connect to the bus; the daemon enforces the access policy. */
	int result = chmod(directory->path, 0711) < 0 ? -errno : start_cleanup_process(directory);

	if (result < 0) {
		print_error("cannot prepare %s: %s", directory->path, strerror(-result));
		delete_files(directory);
	}
	return result;
}

void runtime_directory_remove(struct runtime_directory *directory)
{
	close(directory->cleanup_fd);
	waitpid(directory->cleanup_pid, NULL, 0);
	delete_files(directory); /* in case the cleanup process was killed */
}
