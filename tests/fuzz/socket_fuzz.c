/* Fuzzes the messages and fds on a plane's socket: sync_file_receive() must leak no fd. */
#include "daemon/sync/sync_file.h"
#include "daemon/util/async_close.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_FDS 253
#define MAX_STEPS 24
#define TIMEOUT_MS 60000

enum sample {
	SAMPLE_ANONYMOUS,
	SAMPLE_MEMFD,
	SAMPLE_DEVICE,
	SAMPLE_PIPE,
	SAMPLE_COUNT
};

static void send_message(int socket, const int *samples, struct input *input)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(MAX_FDS * sizeof(int))];
	} control = { .bytes = { 0 } };
	uint64_t payload = consume_integer(input, 1);
	uint64_t selector = consume_integer(input, 1);
	size_t count = selector < 250 ? selector % 4 : MAX_FDS;
	struct iovec data = { &payload, consume_integer(input, 1) % 9 };
	struct msghdr message = { .msg_iov = &data,
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0 };

	control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	for (size_t i = 0; i < count; i++)
		memcpy(control.bytes + CMSG_LEN(i * sizeof(int)),
		       &samples[consume_integer(input, 1) % SAMPLE_COUNT], sizeof(int));
	sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void receive_fence(int socket, uint32_t serial)
{
	int fence = sync_file_receive(socket, serial);
	int64_t signalled_ns;

	if (fence < 0)
		return;
	require(file_is_anonymous(fence));
	require(sync_file_poll(fence, &signalled_ns) == FENCE_FAILED); /* none is a sync_file */
	require(!close(fence));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int samples[SAMPLE_COUNT];
	struct input input = { data, data + size };
	int sockets[2], leak_pipe[2];

	if (!samples[SAMPLE_MEMFD]) {
		require(!async_close_start());
		samples[SAMPLE_ANONYMOUS] = eventfd(0, 0);
		samples[SAMPLE_MEMFD] = memfd_create("sample", 0);
		samples[SAMPLE_DEVICE] = open("/dev/null", O_RDONLY);
	}
	require(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) && !pipe(leak_pipe));
	samples[SAMPLE_PIPE] = leak_pipe[1];
	for (int step = 0; step < MAX_STEPS && input.at < input.end; step++) {
		if (consume_integer(&input, 1) & 1)
			send_message(sockets[0], samples, &input);
		else
			receive_fence(sockets[1], consume_integer(&input, 1));
	}
	close(sockets[0]);
	close_fd_async(sockets[1]);

	/* The pipe hangs up once every copy of its other end has been closed. */
	struct pollfd hangup = { leak_pipe[0], 0, 0 };
	close(leak_pipe[1]);
	for (int waited_ms = 0; poll(&hangup, 1, 100) != 1; waited_ms += 100)
		require(waited_ms < TIMEOUT_MS);
	close(leak_pipe[0]);
	return 0;
}
