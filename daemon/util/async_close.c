#include "daemon/util/async_close.h"

#include "daemon/util/thread.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static int queue_fds[2] = { -1, -1 };
static struct statx anon_inode_file;

static bool stat_without_sync(int fd, struct statx *file)
{
	return !statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, file);
}

static void *run_close_thread(void *unused)
{
	for (int fd; read(queue_fds[0], &fd, sizeof(fd)) == sizeof(fd); close(fd))
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 0 }, sizeof(struct linger));
	return unused;
}

int async_close_start(void)
{
	int sample_fd = eventfd(0, EFD_CLOEXEC);
	bool has_stat = stat_without_sync(sample_fd, &anon_inode_file);
	pthread_t thread;

	close(sample_fd);
	if (!has_stat || pipe2(queue_fds, O_CLOEXEC) || fcntl(queue_fds[1], F_SETFL, O_NONBLOCK) ||
	    thread_start(&thread, "async-close", 0, run_close_thread, NULL, NULL))
		return -1;
	return pthread_detach(thread);
}

bool file_is_anonymous(int fd)
{
	struct statx file;

	return stat_without_sync(fd, &file) &&
	       file.stx_dev_major == anon_inode_file.stx_dev_major &&
	       file.stx_dev_minor == anon_inode_file.stx_dev_minor;
}

/* If the pipe is full (16,384 fds), this closes synchronously so that it does not leak the fd. */
void close_fd_async(int fd)
{
	if (fd >= 0 && write(queue_fds[1], &fd, sizeof(fd)) != sizeof(fd))
		close(fd);
}
