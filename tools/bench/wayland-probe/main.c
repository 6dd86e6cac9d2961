/*
 * Frame start to flip under a Wayland compositor, for a client that starts each frame on the frame
 * callback, as toolkits do. Its work is a sleep, as a GPU's would be to the CPU.
 */
#include "protocol/util/system_clock.h"
#include "tools/bench/measurement.h"
#include "tools/bench/wayland-probe/feedback.h"
#include "tools/bench/wayland-probe/window.h"

#include <sys/prctl.h>

static void run_frame(struct window *window, int64_t work, struct frame_times *times)
{
	times->start = get_time_ns();
	sleep_until(times->start + work);
	times->submit = window_present(window, &times->flip);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: wayland-probe NAME WORK_US");

	struct run run = { .name = argv[1], .work = parse_work(argv[2]) };
	struct frame_times first = { 0 }, unused;
	struct window *window = window_open();

	/* The default slack would add 50 us to the work. */
	if (prctl(PR_SET_TIMERSLACK, 1) < 0)
		err(1, "cannot set the timer slack");
	run.display_owner = window_compositor_pid(window);
	for (int i = 0; i < WARM_UP_FRAMES; i++)
		run_frame(window, run.work, i ? &unused : &first);

	int64_t cpu_before = get_process_cpu_time(run.display_owner);

	for (int i = 0; i < MEASURED_FRAMES; i++)
		run_frame(window, run.work, &run.frames[i]);
	run.cpu_time = get_process_cpu_time(run.display_owner) - cpu_before;
	window_wait_for_results(window);
	run.first_flip = first.flip;
	run_print(&run);
	return 0;
}
