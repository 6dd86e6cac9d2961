/* What wayland-probe measures, by the same method, for a default client of libframepace. */
#include "protocol/util/system_clock.h"
#include "tools/bench/measurement.h"

#include <framepace.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define WARM_UP_FRAMES 120
#define DAMAGE_SIDE 16
#define MAX_PLANES 256
#define TILE_SIDE 24

struct probe {
	int plane_count, clock_count;
	uint32_t spin_us;
	struct fpx_display *display;
	struct fpx_plane *planes[MAX_PLANES];
	struct run run;
};

static void exit_on_error(int result)
{
	if (result < 0)
		errx(1, "%s.", fpx_last_error());
}

static struct fpx_plane *create_plane(struct probe *probe, int index,
                                      struct fpx_plane_options options)
{
	struct fpx_plane *plane;
	char name[32];

	options.size = sizeof(options);
	snprintf(name, sizeof(name), "probe-%d-%d", getpid(), index);
	exit_on_error(fpx_plane_create(probe->display, name, &options, &plane));
	return plane;
}

/* The first fills the screen, and the others are small tiles on it. */
static void create_planes(struct probe *probe)
{
	struct fpx_buffer *buffer;

	for (int i = 0; i < probe->plane_count; i++) {
		struct fpx_plane_options options = { .spin_us = probe->spin_us };

		if (i)
			options.rectangle =
				(struct fpx_rect){ i % 16 * TILE_SIDE, i / 16 * TILE_SIDE,
				                   TILE_SIDE, TILE_SIDE };
		probe->planes[i] = create_plane(probe, i, options);
		for (int n = 0; n < 3; n++)
			exit_on_error(fpx_buffer_create(probe->planes[i], NULL, &buffer));
	}
}

/* Each is a process of its own, which ticks until we exit. */
static void start_clock_only_client(struct probe *probe, int index)
{
	int ready[2];

	if (pipe(ready))
		err(1, "cannot make a pipe");
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);

		struct fpx_plane *plane = create_plane(
			probe, index, (struct fpx_plane_options){ .flags = FPX_PLANE_CLOCK_ONLY });
		/* Spread over the refresh's first quarter: they share the guest's one CPU. */
		exit_on_error(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, 500 + index * 15));
		close(ready[1]);
		for (;;)
			exit_on_error(
				fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, NULL));
	}
	close(ready[1]);
	if (read(ready[0], &index, 1) < 0)
		err(1, "cannot wait for a client");
	close(ready[0]);
}

static uint64_t run_frame(struct probe *probe, struct frame_times *times)
{
	static const struct fpx_rect damage = { 0, 0, DAMAGE_SIDE, DAMAGE_SIDE };
	static struct fpx_present_plane parts[MAX_PLANES];
	struct fpx_frame frame = { .size = sizeof(frame) };

	exit_on_error(
		fpx_wait_frame_event(probe->planes[0], FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
	times->start = get_time_ns();
	times->wake_error = times->start - frame.origin_ns;
	sleep_until(times->start + probe->run.work);
	for (int i = 0; i < probe->plane_count; i++) {
		parts[i] = (struct fpx_present_plane){ sizeof(parts[i]), .plane = probe->planes[i],
			                               .token = i ? 0 : frame.token,
			                               .damage = &damage, .damage_count = 1 };
		exit_on_error(fpx_buffer_acquire(probe->planes[i], FPX_FOREVER, &parts[i].buffer));

		uint8_t *row = fpx_buffer_pixels(parts[i].buffer);
		for (int y = 0; y < DAMAGE_SIDE; y++, row += fpx_buffer_stride(parts[i].buffer))
			memset(row, (int)(frame.token % 256), DAMAGE_SIDE * sizeof(uint32_t));
	}

	int64_t start_ns = stopwatch_start();
	exit_on_error(fpx_present(parts, probe->plane_count, NULL));
	times->submit = stopwatch_read(start_ns);
	return frame.token;
}

static struct fpx_frame_statistics get_statistics(const struct probe *probe, uint64_t token)
{
	struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };

	exit_on_error(fpx_get_frame_statistics(probe->planes[0], token, FPX_FOREVER, &statistics));
	return statistics;
}

static void measure_frames(struct probe *probe)
{
	struct run *run = &probe->run;
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct frame_times unused;
	uint64_t token = run_frame(probe, &unused);

	run->first_flip = get_statistics(probe, token).flip_ns;
	exit_on_error(fpx_plane_get_info(probe->planes[0], &info));
	for (int64_t i = max64(WARM_UP_FRAMES, 2 * SECOND / info.interval_ns); i > 1; i--)
		run_frame(probe, &unused);

	int64_t cpu_before = get_process_cpu_time(run->display_owner);
	for (int i = 0; i < MEASURED_FRAMES; i++)
		token = run_frame(probe, &run->frames[i]);
	/* On one CPU, reading the results now would delay the kernel's work on the last commit. */
	exit_on_error(fpx_wait_frame_event(probe->planes[0], FPX_EVENT_VBLANK, FPX_FOREVER, NULL));
	run->cpu_time = get_process_cpu_time(run->display_owner) - cpu_before;
	for (int i = 0; i < MEASURED_FRAMES; i++) {
		struct fpx_frame_statistics statistics =
			get_statistics(probe, token - (MEASURED_FRAMES - 1 - i));

		run->frames[i].flip = statistics.flip_ns;
		run->misses += statistics.miss_cause != FPX_MISS_NONE;
	}
}

/* The lower bound of the wake error: the same thread, with only clock_nanosleep(). */
static void measure_bare_sleep(struct run *run)
{
	for (int i = 0; i < MEASURED_FRAMES; i++) {
		int64_t due = get_time_ns() + 3 * MILLISECOND;

		sleep_until(due);
		run->frames[i].bare_wake_error = get_time_ns() - due;
	}
}

static void read_options(struct probe *probe, int argc, char **argv)
{
	for (int option; (option = getopt(argc, argv, "p:c:s:")) != -1;) {
		if (option == 'p')
			probe->plane_count = (int)parse_number(optarg, "PLANES", 1, MAX_PLANES);
		else if (option == 'c')
			probe->clock_count = (int)parse_number(optarg, "CLIENTS", 0, 1000);
		else if (option == 's')
			probe->spin_us = parse_number(optarg, "SPIN_US", 0, 2000);
		else
			exit(2);
	}

	const char *daemon = getenv("FRAMEPACE_DAEMON_PID");
	if (argc - optind != 2 || !daemon)
		errx(2, "usage: framepace-run -- native-probe [-p PLANES] [-c CLIENTS] [-s "
		        "SPIN_US] NAME WORK_US");
	probe->run.name = argv[optind];
	probe->run.work = parse_work(argv[optind + 1]);
	probe->run.display_owner = (pid_t)parse_number(daemon, "the daemon's pid", 1, INT32_MAX);
}

int main(int argc, char **argv)
{
	static struct probe probe = { .plane_count = 1 };
	struct rlimit files;

	read_options(&probe, argc, argv);
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	prctl(PR_SET_TIMERSLACK, 1);
	exit_on_error(fpx_display_open(NULL, &probe.display));
	for (int i = 0; i < probe.clock_count; i++)
		start_clock_only_client(&probe, i);
	create_planes(&probe);
	measure_frames(&probe);
	measure_bare_sleep(&probe.run);
	run_print(&probe.run);
	return 0;
}
