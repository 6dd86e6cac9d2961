#include "tests/restart/fd_store.h"

#include "tests/support/suite.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define MAX_STORED_FDS 64
#define MAX_NAME_LENGTH 256

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static int notify_socket = -1;
static int stored_count;
static struct {
	int fd;
	char name[MAX_NAME_LENGTH];
} stored[MAX_STORED_FDS];

static void remove_fds(const char *name)
{
	for (int i = stored_count; i--;) {
		if (!strcmp(stored[i].name, name)) {
			close(stored[i].fd);
			memmove(&stored[i], &stored[i + 1], (--stored_count - i) * sizeof(*stored));
		}
	}
}

static bool receive_notification(void)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(MAX_STORED_FDS * sizeof(int))];
	} control;
	char text[1024] = "", name[MAX_NAME_LENGTH] = "";
	struct msghdr message = { .msg_iov = &(struct iovec){ text, sizeof(text) - 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof(control) };

	if (recvmsg(notify_socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return false;

	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	const char *name_line = strstr(text, "FDNAME=");

	if (name_line)
		sscanf(name_line, "FDNAME=%255[^\n]", name);
	if (strstr(text, "FDSTOREREMOVE=1"))
		remove_fds(name);
	for (size_t offset = 0; header && CMSG_LEN(offset) < header->cmsg_len;
	     offset += sizeof(int)) {
		int fd;

		memcpy(&fd, control.bytes + CMSG_LEN(offset), sizeof(fd));
		if (strstr(text, "FDSTORE=1") && stored_count < MAX_STORED_FDS) {
			/* Above the numbers that the daemon receives them on. */
			stored[stored_count].fd =
				fcntl(fd, F_DUPFD_CLOEXEC, SD_LISTEN_FDS_START + MAX_STORED_FDS);
			memcpy(stored[stored_count++].name, name, sizeof(name));
		}
		close(fd);
	}
	return true;
}

static void lock_and_drain(void)
{
	pthread_mutex_lock(&lock);
	while (receive_notification())
		continue;
}

static void *run_store(void *unused)
{
	while (poll(&(struct pollfd){ notify_socket, POLLIN, 0 }, 1, -1)) {
		lock_and_drain();
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

void fd_store_start(const char *path)
{
	pthread_t thread;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	notify_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	ck_assert_int_eq(bind(notify_socket, (struct sockaddr *)&address, sizeof(address)), 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, run_store, NULL), 0);
	pthread_detach(thread);
}

static void set_number_variable(const char *name, int value)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", value);
	setenv(name, text, true);
}

static void pass_stored_fds(void)
{
	char names[MAX_STORED_FDS * MAX_NAME_LENGTH + 1] = "";
	int length = 0;

	for (int i = 0; i < stored_count; i++) {
		dup2(stored[i].fd, SD_LISTEN_FDS_START + i);
		length += sprintf(names + length, "%s%s", i ? ":" : "", stored[i].name);
	}
	setenv("NOTIFY_SOCKET", address.sun_path, true);
	set_number_variable("SYSTEMD_EXEC_PID", getpid());
	if (!stored_count)
		return;
	setenv("LISTEN_FDNAMES", names, true);
	set_number_variable("LISTEN_FDS", stored_count);
	set_number_variable("LISTEN_PID", getpid());
}

pid_t fd_store_fork(void)
{
	lock_and_drain();

	pid_t pid = fork();

	if (!pid && notify_socket >= 0)
		pass_stored_fds();
	pthread_mutex_unlock(&lock);
	return pid;
}
