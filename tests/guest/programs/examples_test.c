/* The EGL and evdev examples, on vkms at 60 Hz. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/crc.h"
#include "tests/guest/programs/screen.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/uinput.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY_EVENT_COUNT 20

static FILE *start_example(const char *name, const char *device)
{
	char command[256];

	snprintf(command, sizeof(command), "exec \"$BUILD/examples/%s\" %s", name, device);

	FILE *output = popen(command, "r");
	ck_assert_ptr_nonnull(output);
	return output;
}

static const char *expect_line(FILE *output, const char *expected_text)
{
	static char line[256];

	ck_assert_ptr_nonnull(fgets(line, sizeof(line), output));
	ck_assert_msg(strstr(line, expected_text), "unexpected output: %s", line);
	return strstr(line, expected_text) + strlen(expected_text);
}

START_TEST(egl_draws_into_a_dmabuf_that_is_scanned_out)
{
	FILE *output = start_example("egl", "/dev/dri/card0");

	expect_line(output, "dma-buf");
	expect_line(output, ", direct");
	ck_assert_int_eq(pclose(output), 0);

	struct capture screen = capture_screen();
	for (uint32_t i = 0; i < screen.width * screen.height; i++)
		if ((screen.pixels[i] & 0xff00ff) != 0x330099)
			ck_abort_msg("pixel %u is %08x", i, screen.pixels[i]);
}
END_TEST

static int create_keyboard(glob_t *node)
{
	int keyboard = open("/dev/uinput", O_WRONLY | O_CLOEXEC);
	char name[32];
	char pattern[96];

	assert_syscall(ioctl(keyboard, UI_SET_EVBIT, EV_KEY));
	assert_syscall(ioctl(keyboard, UI_SET_KEYBIT, KEY_SPACE));
	assert_syscall(ioctl(keyboard, UI_SET_KEYBIT, KEY_ESC));
	assert_syscall(
		ioctl(keyboard, UI_DEV_SETUP, &(struct uinput_setup){ .name = "test keys" }));
	assert_syscall(ioctl(keyboard, UI_DEV_CREATE));
	assert_syscall(ioctl(keyboard, UI_GET_SYSNAME(sizeof(name)), name));
	snprintf(pattern, sizeof(pattern), "/sys/class/input/%s/event*", name);
	ck_assert_int_eq(glob(pattern, 0, NULL, node), 0);
	return keyboard;
}

static void set_key(int keyboard, int key, bool is_pressed)
{
	struct input_event events[] = { { .type = EV_KEY, .code = key, .value = is_pressed },
		                        { .type = EV_SYN, .code = SYN_REPORT } };

	assert_syscall(write(keyboard, events, sizeof(events)));
}

/* Each key event occurs at a different phase of the refresh; the CRCs give its flip time. */
START_TEST(evdev_reports_the_true_time_from_input_to_flip)
{
	struct fpx_plane *probe =
		create_plane(open_display(), "probe", (struct fpx_plane_options){ 0 });
	struct fpx_plane_info screen = get_plane_info(probe);
	/* Uses the nominal period, because the error of the measured one would accumulate. */
	int64_t refresh_ns = SECOND * screen.nominal_denominator / screen.nominal_numerator;
	int64_t changed_ns[KEY_EVENT_COUNT];
	char path[64];
	glob_t node;
	int keyboard = create_keyboard(&node);

	crc_log_start();

	struct fpx_frame_statistics base = present_and_wait((struct fpx_present_plane){
		.plane = probe, .buffer = create_buffer(probe, (struct fpx_buffer_options){ 0 }) });
	snprintf(path, sizeof(path), "/dev/input%s", strrchr(node.gl_pathv[0], '/'));

	FILE *output = start_example("evdev", path);
	sleep_until(get_time_ns() + 2 * SECOND);
	for (int i = 0; i < KEY_EVENT_COUNT; i++) {
		changed_ns[i] = get_time_ns();
		set_key(keyboard, KEY_SPACE, i % 2 == 0);
		sleep_until(changed_ns[i] + 51 * MILLISECOND);
	}
	set_key(keyboard, KEY_ESC, true);
	for (int i = 0; i < KEY_EVENT_COUNT; i++) {
		int64_t latency_ns =
			strtol(expect_line(output, "input to flip: "), NULL, 10) * MICROSECOND;
		int64_t refreshes = (changed_ns[i] - base.flip_ns) / refresh_ns;

		while (wait_for_crc(base.crtc_sequence + refreshes) !=
		       compute_color_crc(&screen, i % 2 ? BLACK : WHITE))
			ck_assert_int_lt(++refreshes, 1000);
		ck_assert_double_eq_tol(changed_ns[i] + latency_ns,
		                        base.flip_ns + refreshes * refresh_ns, 200 * MICROSECOND);
		ck_assert_int_lt(latency_ns, refresh_ns + 2 * MILLISECOND);
	}
	ck_assert_int_eq(pclose(output), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, evdev_reports_the_true_time_from_input_to_flip);
	tcase_add_test(tests, egl_draws_into_a_dmabuf_that_is_scanned_out);
}
