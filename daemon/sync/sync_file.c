#include "daemon/sync/sync_file.h"

#include "daemon/util/async_close.h"
#include "daemon/util/shared_memory.h"
#include "protocol/util/system_clock.h"
#include "protocol/wire/limits.h"

#include <fcntl.h>
#include <linux/sync_file.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_FDS_PER_MESSAGE 253
#define FD_TABLE_SIZE (2 * MAX_IMAGE_PLANES * MAX_QUEUED_PRESENTS)
#define MAX_MERGED_FENCES 32
#define MAX_STALE_MESSAGES 2 /* from a client killed between sendmsg and its ring write */

void preallocate_fd_table(void)
{
	int source_fd = eventfd(0, EFD_CLOEXEC);
	int highest_fd = fcntl(source_fd, F_DUPFD_CLOEXEC,
	                       (int)min64(sysconf(_SC_OPEN_MAX), FD_TABLE_SIZE) - 1);

	close_fd(&highest_fd);
	close_fd(&source_fd);
}

/* Returns the first fd if it may be a sync_file. Any other fd shuts down the plane's socket. */
static int extract_fence_fd(int socket, struct msghdr *message)
{
	int fence_fd = -1;

	for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
	     header = CMSG_NXTHDR(message, header)) {
		for (size_t offset = 0;
		     header->cmsg_type == SCM_RIGHTS && CMSG_LEN(offset) < header->cmsg_len;
		     offset += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(header) + offset, sizeof(fd));
			if (!offset && fence_fd < 0 && file_is_anonymous(fd)) {
				fence_fd = fd;
				continue;
			}
			close_fd_async(fd);
			shutdown(socket, SHUT_RDWR);
		}
	}
	return fence_fd;
}

static int receive_message(int socket, struct iovec *data)
{
	/* Holds SCM_MAX_FD fds. The kernel closes any excess in recvmsg, which can block. */
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(MAX_FDS_PER_MESSAGE * sizeof(int))];
	} control;
	struct msghdr message = { .msg_iov = data,
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof(control.bytes) };

	if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return -1;
	return extract_fence_fd(socket, &message);
}

int sync_file_receive(int socket, uint32_t serial)
{
	for (int attempt = 0; attempt <= MAX_STALE_MESSAGES; attempt++) {
		uint32_t received_serial = ~serial;
		int fence_fd = receive_message(
			socket, &(struct iovec){ &received_serial, sizeof(received_serial) });

		if (fence_fd < 0 || received_serial == serial)
			return fence_fd;
		close(fence_fd);
	}
	return -1;
}

enum fence_state sync_file_poll(int fence_fd, int64_t *signalled_ns)
{
	struct sync_fence_info fences[MAX_MERGED_FENCES];
	struct sync_file_info info = { .num_fences = MAX_MERGED_FENCES,
		                       .sync_fence_info = (uintptr_t)fences };
	bool has_timestamps = !ioctl(fence_fd, SYNC_IOC_FILE_INFO, &info);

	if (!has_timestamps) {
		info = (struct sync_file_info){ 0 };
		if (ioctl(fence_fd, SYNC_IOC_FILE_INFO, &info))
			return FENCE_FAILED;
	}
	if (info.status <= 0)
		return info.status ? FENCE_FAILED : FENCE_PENDING;
	*signalled_ns = has_timestamps ? 0 : get_time_ns();
	for (uint32_t i = 0; has_timestamps && i < info.num_fences; i++)
		*signalled_ns = max64(*signalled_ns, (int64_t)fences[i].timestamp_ns);
	return FENCE_SIGNALLED;
}
