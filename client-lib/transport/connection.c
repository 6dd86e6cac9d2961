#include "client-lib/transport/connection.h"

#include "protocol/util/last_error.h"
#include "protocol/util/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct fd_message {
	uint64_t plane_id;
	struct iovec data;
	struct msghdr header;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int[PLANE_FD_COUNT]))];
	} control;
};

static _Atomic uint64_t fork_count;

static void count_fork(void)
{
	fork_count++;
}

static __attribute__((constructor)) void register_fork_counter(void)
{
	pthread_atfork(count_fork, NULL, NULL);
}

/*
 * fork_socket is a datagram socket that is connected to its own address. No other socket can send
 * to it, and every process that inherits it can peek at its message.
 */
int connection_init(struct plane_connection *connection)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = sizeof(address);

	connection->initial_fork_count = fork_count;
	connection->socket = connection->doorbell = -1;

	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	connection->fork_socket = fd;
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)) ||
	    getsockname(fd, (struct sockaddr *)&address, &length) ||
	    connect(fd, (struct sockaddr *)&address, length))
		return fail_errno("create the plane's fork socket");
	return 0;
}

bool install_fd(int *target, int fd)
{
	if (*target >= 0)
		return dup3(fd, *target, O_CLOEXEC) >= 0;
	*target = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	return *target >= 0;
}

/* page_pointer is the address of a pointer to the page. A page that is mapped keeps its address. */
static bool install_page(void *page_pointer, int fd, size_t size, int protection)
{
	void *old_page;

	memcpy(&old_page, page_pointer, sizeof(old_page));

	void *page = mmap(old_page, size, protection,
	                  MAP_SHARED | MAP_POPULATE | (old_page ? MAP_FIXED : 0), fd, 0);

	if (page != MAP_FAILED && !old_page)
		memcpy(page_pointer, &page, sizeof(page));
	return page != MAP_FAILED;
}

int connection_install(struct plane_connection *connection, const struct plane_fds *fds,
                       bool clock_only)
{
	/* The socket is last, so that after a failure it still reports the old hang-up. */
	if ((!clock_only && !install_fd(&connection->doorbell, fds->fds[PLANE_FD_DOORBELL])) ||
	    !install_page(&connection->output, fds->fds[PLANE_FD_OUTPUT_PAGE],
	                  sizeof(*connection->output), PROT_READ) ||
	    !install_page(&connection->status, fds->fds[PLANE_FD_STATUS_PAGE],
	                  get_status_page_size(clock_only), PROT_READ) ||
	    !install_page(&connection->request, fds->fds[PLANE_FD_REQUEST_PAGE],
	                  get_request_page_size(clock_only), PROT_READ | PROT_WRITE) ||
	    !install_fd(&connection->socket, fds->fds[PLANE_FD_SOCKET]))
		return fail_errno("map the plane's shared memory");
	connection->request->features = PROTOCOL_FEATURES;
	connection->plane_id = fds->plane_id;
	return 0;
}

static void unmap_page(const void *page, size_t size)
{
	if (page)
		munmap((void *)page, size);
}

void connection_close(struct plane_connection *connection, bool clock_only)
{
	const int fds[] = { connection->socket, connection->doorbell, connection->fork_socket };

	unmap_page(connection->output, sizeof(*connection->output));
	unmap_page(connection->status, get_status_page_size(clock_only));
	unmap_page(connection->request, get_request_page_size(clock_only));
	for (size_t i = 0; i < ARRAY_LENGTH(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

static void init_fd_message(struct fd_message *message)
{
	memset(message, 0, sizeof(*message));
	message->data = (struct iovec){ &message->plane_id, sizeof(message->plane_id) };
	message->header = (struct msghdr){ .msg_iov = &message->data,
		                           .msg_iovlen = 1,
		                           .msg_control = &message->control,
		                           .msg_controllen = sizeof(message->control.bytes) };
}

void connection_send_to_forks(const struct plane_connection *connection,
                              const struct plane_fds *fds)
{
	struct fd_message message;

	/* Queued fds count against the user's RLIMIT_NOFILE, so send none if there was no fork. */
	if (fork_count == connection->initial_fork_count)
		return;
	while (recv(connection->fork_socket, &message.plane_id, sizeof(message.plane_id), 0) >= 0)
		continue;
	init_fd_message(&message);
	message.plane_id = fds->plane_id;
	message.control.header.cmsg_len = CMSG_LEN(sizeof(fds->fds));
	message.control.header.cmsg_level = SOL_SOCKET;
	message.control.header.cmsg_type = SCM_RIGHTS;
	memcpy(message.control.bytes + CMSG_LEN(0), fds->fds, sizeof(fds->fds));
	sendmsg(connection->fork_socket, &message.header, 0);
}

int connection_peek_fork_socket(const struct plane_connection *connection, struct plane_fds *fds)
{
	struct fd_message message;

	init_fd_message(&message);
	if (recvmsg(connection->fork_socket, &message.header, MSG_PEEK | MSG_CMSG_CLOEXEC) < 0 ||
	    message.control.header.cmsg_len < CMSG_LEN(0))
		return -EPIPE;

	size_t fd_bytes = message.control.header.cmsg_len - CMSG_LEN(0);

	fds->plane_id = message.plane_id;
	memset(fds->fds, -1, sizeof(fds->fds));
	memcpy(fds->fds, message.control.bytes + CMSG_LEN(0), fd_bytes);
	if (fd_bytes == sizeof(fds->fds))
		return 0;
	/* The kernel delivers only as many fds as RLIMIT_NOFILE allows. */
	plane_fds_close(fds);
	return -EMFILE;
}

uint64_t plane_fds_get_output_page_id(const struct plane_fds *fds)
{
	struct stat status;

	return fstat(fds->fds[PLANE_FD_OUTPUT_PAGE], &status) ? fds->plane_id : status.st_ino;
}

void plane_fds_close(const struct plane_fds *fds)
{
	for (int i = 0; i < PLANE_FD_COUNT; i++)
		if (fds->fds[i] >= 0)
			close(fds->fds[i]);
}
