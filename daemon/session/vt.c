#include "daemon/session/vt.h"

#include "daemon/util/log.h"
#include "daemon/util/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kd.h>
#include <linux/vt.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>

void vt_init(struct vt *vt, struct vt_restart_state *saved)
{
	*vt = (struct vt){ .saved = saved, .fd = -1 };
}

void vt_handle_signal(struct vt *vt, uint32_t signal_number)
{
	if (vt->fd < 0)
		return;
	vt->is_inactive = signal_number == VT_RELEASE_SIGNAL;
	listener_list_emit(&vt->activity_changed, NULL);
	ioctl(vt->fd, VT_RELDISP, vt->is_inactive ? 1 : VT_ACKACQ);
}

/* With ECHO, keyboard input for clients would stay readable in the VT's text buffer. */
static void set_echo(int fd, bool is_enabled)
{
	struct termios settings;

	if (tcgetattr(fd, &settings))
		return;
	settings.c_lflag =
		is_enabled ? settings.c_lflag | ECHO | ISIG : settings.c_lflag & ~(ECHO | ISIG);
	tcsetattr(fd, TCSAFLUSH, &settings);
}

static void apply_keyboard_mode(const struct vt *vt)
{
	if (vt->fd >= 0)
		ioctl(vt->fd, KDSKBMODE, vt->allows_switching ? K_UNICODE : K_OFF);
}

void vt_configure(struct vt *vt, int number, bool allows_switching)
{
	vt->configured_number = number;
	vt->allows_switching = allows_switching;
	apply_keyboard_mode(vt);
}

static int open_tty(uint32_t number)
{
	char path[24];

	snprintf(path, sizeof(path), "/dev/tty%u", number);

	int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) || ioctl(fd, KDSETMODE, KD_GRAPHICS)))
		close_fd(&fd);
	/* EWOULDBLOCK: another framepaced holds the lock, and is reported as the DRM master. */
	if (fd < 0 && errno != ENOENT && errno != ENXIO && errno != ENODEV && errno != EWOULDBLOCK)
		log_line(
			LOG_WARNING, FAULT_SOURCE_SETUP,
			"cannot acquire %s: %s; keyboard input will also reach the active console, "
			"unless framepaced runs as root or as the service",
			path, strerror(errno));
	return fd;
}

bool vt_acquire(struct vt *vt)
{
	struct vt_mode mode = { .mode = VT_PROCESS,
		                .relsig = VT_RELEASE_SIGNAL,
		                .acqsig = VT_ACQUIRE_SIGNAL };
	struct vt_stat state = { 0 };
	uint32_t number = vt->configured_number;

	if (vt->was_acquire_attempted || !number)
		return false;
	vt->was_acquire_attempted = true;
	vt->fd = open_tty(number);
	if (vt->fd < 0 || ioctl(vt->fd, VT_SETMODE, &mode) || ioctl(vt->fd, VT_GETSTATE, &state))
		return false;
	set_echo(vt->fd, false);
	apply_keyboard_mode(vt);

	/* If the previous daemon acquired this VT, the user's choice of active VT is kept. */
	if (vt->saved->number == number) {
		vt->is_inactive = state.v_active != number;
		return false;
	}
	vt->saved->number = number;
	if (!vt->saved->previous_number)
		vt->saved->previous_number = state.v_active;
	return state.v_active != number && !ioctl(vt->fd, VT_ACTIVATE, number);
}

void vt_restore(struct vt *vt)
{
	if (!vt->was_acquire_attempted || vt->fd < 0)
		return;
	ioctl(vt->fd, VT_SETMODE, &(struct vt_mode){ .mode = VT_AUTO });
	ioctl(vt->fd, KDSKBMODE, K_UNICODE);
	ioctl(vt->fd, KDSETMODE, KD_TEXT);
	set_echo(vt->fd, true);
	if (!vt->is_inactive)
		ioctl(vt->fd, VT_ACTIVATE, vt->saved->previous_number);
	*vt->saved = (struct vt_restart_state){ 0 };
	close_fd(&vt->fd);
}
