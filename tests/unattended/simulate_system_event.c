/*
 * Simulates other programs in the guest. The first argument is one of:
 *
 *   splash NODE MODE             shows a gray framebuffer and exits, as a boot splash does
 *   desktop NODE                 stays DRM master until it is killed
 *   drop-master PID FD           revokes DRM master from a process, as logind can
 *   type KEY...                  presses the keys with these codes together, then releases them
 *   restart PID FD FD COMMAND... kills a daemon, and passes its DRM fd and its restart state to
 *                                COMMAND, as systemd does
 */
#include <err.h>
#include <fcntl.h>
#include <linux/uinput.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <unistd.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#define CLOSEFB DRM_IOWR(0xD0, uint32_t[2])
#define RESTART_DELAY_US 50000
#define assert_success(call) check_result((call), #call)

static int check_result(long result, const char *call)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", call);
	return (int)result;
}

static int parse_integer(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static drmModeModeInfo parse_mode(char *text)
{
	drmModeModeInfo mode = { .clock = (uint32_t)(strtod(text, &text) * 1000 + 0.5) };
	uint16_t *edges[] = { &mode.hdisplay, &mode.hsync_start, &mode.hsync_end, &mode.htotal,
		              &mode.vdisplay, &mode.vsync_start, &mode.vsync_end, &mode.vtotal };

	for (int i = 0; i < 8; i++)
		*edges[i] = strtol(text, &text, 10);
	return mode;
}

static void show_splash(int fd, drmModeModeInfo mode)
{
	drmModeRes *resources = drmModeGetResources(fd);
	uint32_t handle, stride, framebuffer[2] = { 0 };
	uint64_t size, offset;

	assert_success(drmModeCreateDumbBuffer(fd, mode.hdisplay, mode.vdisplay, 32, 0, &handle,
	                                       &stride, &size));
	assert_success(drmModeMapDumbBuffer(fd, handle, &offset));
	memset(mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, (off_t)offset), 0x80, size);
	assert_success(drmModeAddFB(fd, mode.hdisplay, mode.vdisplay, 24, 32, stride, handle,
	                            framebuffer));
	assert_success(drmModeSetCrtc(fd, resources->crtcs[0], framebuffer[0], 0, 0,
	                              resources->connectors, 1, &mode));
	assert_success(drmIoctl(fd, CLOSEFB, framebuffer));
}

static void type_keys(char **keys, int count)
{
	int fd = assert_success(open("/dev/uinput", O_WRONLY));

	assert_success(ioctl(fd, UI_SET_EVBIT, EV_KEY));
	for (int key = 1; key <= KEY_F10; key++)
		assert_success(ioctl(fd, UI_SET_KEYBIT, key));
	assert_success(ioctl(fd, UI_DEV_SETUP, &(struct uinput_setup){ .name = "keyboard" }));
	assert_success(ioctl(fd, UI_DEV_CREATE));
	for (int i = 0; i < 2 * count; i++) {
		struct input_event events[] = {
			{ .type = EV_KEY,
			  .code = parse_integer(keys[i % count]),
			  .value = i < count },
			{ .type = EV_SYN },
		};

		assert_success(write(fd, events, sizeof(events)));
	}
}

static void restart_daemon(int pid, char **fds, char **command)
{
	int process = assert_success(pidfd_open(pid, 0));
	int stored_fds[2];
	char own_pid[16];

	for (int i = 0; i < 2; i++)
		stored_fds[i] = assert_success(fcntl(pidfd_getfd(process, parse_integer(fds[i]), 0),
		                                     F_DUPFD_CLOEXEC, 100));
	assert_success(kill(pid, SIGKILL));
	assert_success(poll(&(struct pollfd){ process, POLLIN, 0 }, 1, -1));
	usleep(RESTART_DELAY_US);
	for (int i = 0; i < 2; i++)
		assert_success(dup2(stored_fds[i], 3 + i));
	snprintf(own_pid, sizeof(own_pid), "%d", getpid());
	setenv("LISTEN_PID", own_pid, 1);
	setenv("LISTEN_FDS", "2", 1);
	setenv("LISTEN_FDNAMES", "output-0:notes", 1);
	assert_success(execvp(command[0], command));
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "splash")) {
		show_splash(assert_success(open(argv[2], O_RDWR)), parse_mode(argv[3]));
	} else if (argc == 3 && !strcmp(argv[1], "desktop")) {
		assert_success(drmSetMaster(assert_success(open(argv[2], O_RDWR))));
		puts("master");
		fflush(stdout);
		pause();
	} else if (argc == 4 && !strcmp(argv[1], "drop-master")) {
		assert_success(drmDropMaster(assert_success(pidfd_getfd(
			pidfd_open(parse_integer(argv[2]), 0), parse_integer(argv[3]), 0))));
	} else if (argc > 2 && !strcmp(argv[1], "type")) {
		type_keys(argv + 2, argc - 2);
	} else if (argc > 5 && !strcmp(argv[1], "restart")) {
		restart_daemon(parse_integer(argv[2]), argv + 3, argv + 5);
	} else {
		errx(EXIT_FAILURE, "for the usage, see tests/unattended/simulate_system_event.c");
	}
	return EXIT_SUCCESS;
}
