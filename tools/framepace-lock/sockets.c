#include "tools/framepace-lock/sockets.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <linux/filter.h>
#include <netinet/ip.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(offset) ((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset))
#define SKIP_IF(value, then, otherwise)                                                            \
	((struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise))
#define KEEP(bytes) ((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, bytes))

static const struct options *confinement;
static int confined_count;

static int attach_filter(int socket, const struct options *options)
{
	struct sock_filter code[MAX_PEERS + 5];
	int peers = options->peer_count;
	int length = 0;

	code[length++] = LOAD(SKF_AD_OFF + SKF_AD_IFINDEX);
	/* With multicast and no list of peers, the interface is the only test. */
	code[length++] = SKIP_IF(options->interface_index, peers ? 0 : 2, peers + 1);
	code[length++] = LOAD(SKF_NET_OFF + (int)offsetof(struct iphdr, saddr));
	for (int i = 0; i < peers; i++)
		code[length++] = SKIP_IF(ntohl(options->peers[i].sin_addr.s_addr), peers - i, 0);
	code[length++] = KEEP(0);
	code[length++] = KEEP(UINT32_MAX);

	struct sock_fprog program = { .len = length, .filter = code };
	return setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
}

static int confine_socket(int fd, const struct options *options)
{
	uint32_t interface_index = htonl(options->interface_index);
	int protocol;
	socklen_t size = sizeof(protocol);

	if (getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) || protocol != IPPROTO_UDP)
		return 0;
	if (setsockopt(fd, IPPROTO_IP, IP_UNICAST_IF, &interface_index, sizeof(interface_index)) ||
	    attach_filter(fd, options))
		return -errno;
	confined_count++;
	return 0;
}

/*
 * Interposes libc's bind(). DDS reads a socket as soon as it is bound, and would keep sending to an
 * unlisted host whose packet arrived before the filter was attached.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int bind(int fd, __CONST_SOCKADDR_ARG address,
                                                socklen_t length)
{
	int error = confinement ? confine_socket(fd, confinement) : 0;

	if (!error)
		return (int)syscall(SYS_bind, fd, address, length);
	print_error("cannot restrict a socket to %s and the peers: %s", confinement->interface,
	            strerror(-error));
	errno = -error;
	return -1;
}

void sockets_confine(const struct options *options)
{
	confinement = options;
}

int sockets_check(void)
{
	if (confined_count)
		return 0;
	print_error(
		"cannot restrict this build of Cyclone DDS to the interface and the peers; link "
		"framepace-lock with one that calls bind()");
	return -ENOTSUP;
}
