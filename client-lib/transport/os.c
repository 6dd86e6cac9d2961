#include "client-lib/transport/os.h"

#include "protocol/util/futex.h"
#include "protocol/util/last_error.h"

#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/vfs.h>

#define FUTEX_POLL_INTERVAL_NS (5 * MILLISECOND)

#ifndef SYNC_IOC_SET_DEADLINE /* Linux 6.8 */
struct sync_set_deadline {
	uint64_t deadline_ns, pad;
};
#define SYNC_IOC_SET_DEADLINE _IOW(SYNC_IOC_MAGIC, 5, struct sync_set_deadline)
#endif

int64_t os_get_time_ns(void)
{
	return get_time_ns();
}

void os_spin_until(int64_t time_ns)
{
	while (get_time_ns() < time_ns)
		continue;
}

void os_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t until_ns)
{
	futex_wait_until(word, expected, until_ns);
}

void os_futex_wait_either(const _Atomic uint32_t *const words[2], const uint32_t expected[2],
                          int64_t until_ns)
{
	struct futex_waitv waiters[2];
	const int64_t timeout[2] = { until_ns / SECOND, until_ns % SECOND }; /* __kernel_timespec */

	for (int i = 0; i < 2; i++)
		waiters[i] = (struct futex_waitv){ .val = expected[i],
			                           .uaddr = (uintptr_t)words[i],
			                           .flags = FUTEX_32 };
	/* Before Linux 5.16, or if seccomp denies the call, the second word is polled. */
	if (syscall(SYS_futex_waitv, waiters, 2, 0, timeout, CLOCK_MONOTONIC) < 0 &&
	    (errno == ENOSYS || errno == EPERM))
		futex_wait_until(words[0], expected[0],
		                 min64(until_ns, get_time_ns() + FUTEX_POLL_INTERVAL_NS));
}

void os_futex_wake(const _Atomic uint32_t *word)
{
	futex_wake_all(word);
}

static pid_t process_id;

static void update_process_id(void)
{
	process_id = getpid();
}

static __attribute__((constructor)) void track_process_id(void)
{
	update_process_id();
	pthread_atfork(NULL, NULL, update_process_id);
}

pid_t os_get_process_id(void)
{
	return process_id;
}

bool os_has_process_exited(pid_t pid)
{
	if (!pid)
		return true;

	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < 0)
		return kill(pid, 0) && errno == ESRCH;

	bool has_exited = poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) == 1;

	close(pidfd);
	return has_exited;
}

void os_ring_doorbell(const struct plane_connection *connection)
{
	eventfd_write(connection->doorbell, 1);
}

void os_shut_down_socket(const struct plane_connection *connection)
{
	shutdown(connection->socket, SHUT_RDWR);
}

bool os_has_socket_hung_up(const struct plane_connection *connection)
{
	return poll(&(struct pollfd){ connection->socket, 0, 0 }, 1, 0) == 1;
}

bool os_duplicate_fd(int *target, int fd)
{
	return install_fd(target, fd);
}

void os_close_fd(int fd)
{
	close(fd);
}

bool os_is_fence(int fd)
{
	return !ioctl(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){ 0 });
}

int os_send_fence(const struct plane_connection *connection, int fence, uint32_t serial,
                  int64_t deadline_ns)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .bytes = { 0 } };
	struct iovec data = { &serial, sizeof(serial) };
	struct msghdr message = { .msg_iov = &data,
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof(control.bytes) };

	/*
	 * The hint lets a GPU driver raise its clocks. KMS would set it for a pending fence, but
	 * the daemon commits only after the fence has signalled.
	 */
	if (deadline_ns)
		ioctl(fence, SYNC_IOC_SET_DEADLINE,
		      &(struct sync_set_deadline){ .deadline_ns = deadline_ns });
	control.header.cmsg_len = CMSG_LEN(sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(control.bytes + CMSG_LEN(0), &fence, sizeof(fence));
	/* EPIPE and ECONNRESET mean that the daemon has exited, which does not fail a present. */
	if (sendmsg(connection->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
	    errno != EPIPE && errno != ECONNRESET)
		return fail_errno("send the fence to framepaced");
	return 0;
}

bool os_is_dmabuf(int fd)
{
	struct statfs filesystem;

	return !fstatfs(fd, &filesystem) && filesystem.f_type == DMA_BUF_MAGIC;
}

/* Takes ownership of both fds, either of which may be -1. */
static int merge_fences(int a, int b)
{
	struct sync_merge_data merge = { .fd2 = b };

	if (a < 0 || b < 0)
		return a < 0 ? b : a;
	if (ioctl(a, SYNC_IOC_MERGE, &merge)) {
		close(b);
		return a;
	}
	close(a);
	close(b);
	return merge.fence;
}

int os_export_fence(const struct fpx_dmabuf *dmabuf)
{
	int fence = -1;

	for (uint32_t i = 0; i < dmabuf->view_count; i++) {
		struct pollfd view_poll = { dmabuf->views[i].fd, POLLIN, 0 };
		struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_READ, .fd = -1 };

		if (poll(&view_poll, 1, 0) == 0 &&
		    !ioctl(view_poll.fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export))
			fence = merge_fences(fence, export.fd);
	}
	return fence;
}
