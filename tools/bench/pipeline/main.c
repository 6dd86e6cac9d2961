/*
 * Measures a pipeline of three processes: its rate and latency when each sleeps 12 ms, a hand-off
 * beside a bare futex wake, and how soon a dead or hung stage is reported.
 */
#include "protocol/util/futex.h"
#include "tools/bench/measurement.h"

#include <framepace-pipeline.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define STAGE_NS (12 * MILLISECOND)
#define WARM_UP_FRAMES 600
#define TOTAL_FRAMES (WARM_UP_FRAMES + MEASURED_FRAMES)
#define TIMEOUT_NS (500 * MILLISECOND)
#define STAGES (FPX_STAGE_DRAW + 1)

struct shared {
	struct {
		int64_t begin_ns[STAGES], end_ns[STAGES];
	} frames[TOTAL_FRAMES + 1];
	_Atomic uint32_t word;
	int64_t woken_ns, failed_ns;
};

static struct shared *shared;
static struct fpx_plane *plane;

static void exit_on_error(int64_t result)
{
	if (result < 0)
		errx(1, "%s; %s", fpx_pipeline_last_error(), fpx_last_error());
}

static int run_stage(struct fpx_stage_call *call)
{
	int64_t begin_ns = get_time_ns();

	shared->frames[call->number].begin_ns[call->stage] = begin_ns;
	sleep_until(begin_ns + STAGE_NS);
	shared->frames[call->number].end_ns[call->stage] = get_time_ns();
	return 0;
}

static struct fpx_pipeline *start_pipeline(fpx_stage_callback *draw)
{
	struct fpx_pipeline_options options = { .size = sizeof(options),
		                                .layout = "cull=process,draw=process" };
	struct fpx_channel_options view = { .size = sizeof(view),
		                            .app = run_stage,
		                            .cull = run_stage,
		                            .draw = draw,
		                            .data_size = 64 };
	struct fpx_stage_options watched = { .size = sizeof(watched), .timeout_ns = TIMEOUT_NS };
	struct fpx_pipeline *pipeline;
	struct fpx_pipe *pipe;

	exit_on_error(fpx_pipeline_create(&options, &pipeline));
	exit_on_error(fpx_pipeline_set_phase(pipeline, FPX_PHASE_PACED));
	exit_on_error(fpx_pipeline_set_stage(pipeline, FPX_STAGE_DRAW, &watched));
	exit_on_error(fpx_pipeline_add_pipe(pipeline, plane, NULL, &pipe));
	exit_on_error(fpx_pipe_add_channel(pipe, &view, NULL));
	exit_on_error(fpx_pipeline_start(pipeline));
	return pipeline;
}

static double get_ranked_time(int64_t *times, int percent)
{
	qsort(times, MEASURED_FRAMES, sizeof(*times), compare_times);
	return (double)get_percentile(times, MEASURED_FRAMES, percent);
}

/* As in a stage: one process sleeps, reads the clock, wakes another, and goes back to sleep. */
static double measure_bare_wake(void)
{
	int64_t costs[MEASURED_FRAMES];
	pid_t sleeper = fork();

	if (sleeper < 0)
		err(1, "cannot fork");
	for (uint32_t seen = 0; !sleeper; seen++) {
		while (shared->word == seen)
			futex_wait_until(&shared->word, seen, NEVER);
		shared->woken_ns = get_time_ns();
		if (seen + 1 == MEASURED_FRAMES)
			_exit(0);
	}
	sleep_until(get_time_ns() + STAGE_NS);
	for (int i = 0; i < MEASURED_FRAMES; i++) {
		int64_t waking_ns = get_time_ns();

		shared->word++;
		futex_wake_all(&shared->word);
		sleep_until(waking_ns + STAGE_NS);
		costs[i] = shared->woken_ns - waking_ns;
	}
	waitpid(sleeper, NULL, 0);
	return get_ranked_time(costs, 50);
}

static void print_hand_off(uint32_t from, uint32_t to, double bare_ns)
{
	int64_t costs[MEASURED_FRAMES];
	char title[32];

	for (int i = 0; i < MEASURED_FRAMES; i++)
		costs[i] = shared->frames[WARM_UP_FRAMES + 1 + i].begin_ns[to] -
		           shared->frames[WARM_UP_FRAMES + 1 + i].end_ns[from];
	snprintf(title, sizeof(title), "hand-off, %s to %s", fpx_stage_name(from),
	         fpx_stage_name(to));

	double cost_ns = get_ranked_time(costs, 50);
	printf("%s\t%.2f us\t%.2f x the bare wake\n", title, cost_ns / MICROSECOND,
	       cost_ns / bare_ns);
}

static void print_pacing(void)
{
	struct fpx_frame_statistics frame = { .size = sizeof(frame) };
	int64_t latencies[MEASURED_FRAMES], first_ns = 0, last_ns = 0;
	int shown = 0, missed = 0;

	for (int i = 0; i < MEASURED_FRAMES; i++) {
		exit_on_error(
			fpx_get_frame_statistics(plane, WARM_UP_FRAMES + 1 + i, SECOND, &frame));
		latencies[i] = frame.flip_ns ? frame.flip_ns - frame.wait_return_ns : NEVER;
		missed += frame.result != FPX_FRAME_SHOWN;
		shown += frame.flip_ns != 0;
		first_ns = first_ns ? first_ns : frame.flip_ns;
		last_ns = max64(last_ns, frame.flip_ns);
	}
	if (shown < 2)
		errx(1, "only %d frames were shown, too few to measure.", shown);
	printf("%s\t%.2f\t%d of %d frames missed\n", "frames a second",
	       (shown - 1) * (double)SECOND / (double)(last_ns - first_ns), missed,
	       MEASURED_FRAMES);
	printf("%s\t%.2f ms\t99th percentile %.2f ms\n", "latency, start to flip",
	       get_ranked_time(latencies, 50) / MILLISECOND,
	       get_ranked_time(latencies, 99) / MILLISECOND);
}

static int crash_stage(struct fpx_stage_call *call)
{
	(void)call;
	shared->failed_ns = get_time_ns();
	return raise(SIGKILL);
}

static int hang_stage(struct fpx_stage_call *call)
{
	(void)call;
	shared->failed_ns = get_time_ns() + TIMEOUT_NS;
	return pause();
}

static void print_time_to_report(const char *title, fpx_stage_callback *draw, const char *remark)
{
	struct fpx_pipeline *pipeline = start_pipeline(draw);

	while (fpx_pipeline_frame(pipeline) >= 0)
		continue;
	printf("%s\t%.2f ms\t%s\n", title,
	       (double)(get_time_ns() - shared->failed_ns) / MILLISECOND, remark);
	fpx_pipeline_destroy(pipeline);
}

int main(void)
{
	struct fpx_display *display;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
	              0);
	/* The default timer slack would add 50 us to each sleep. */
	if (shared == MAP_FAILED || prctl(PR_SET_TIMERSLACK, 1))
		err(1, "cannot set up");
	exit_on_error(fpx_display_open(NULL, &display));
	exit_on_error(fpx_plane_create(display, "pipeline-bench", NULL, &plane));

	struct fpx_pipeline *pipeline = start_pipeline(run_stage);
	for (int i = 0; i < TOTAL_FRAMES; i++)
		exit_on_error(fpx_pipeline_frame(pipeline));
	exit_on_error(fpx_pipeline_finish(pipeline));
	print_pacing();
	fpx_pipeline_destroy(pipeline);

	double bare_ns = measure_bare_wake();
	printf("%s\t%.2f us\n", "bare futex wake", bare_ns / MICROSECOND);
	print_hand_off(FPX_STAGE_APP, FPX_STAGE_CULL, bare_ns);
	print_hand_off(FPX_STAGE_CULL, FPX_STAGE_DRAW, bare_ns);
	print_time_to_report("a dead DRAW is reported", crash_stage, "after its death");
	print_time_to_report("a hung DRAW is reported", hang_stage, "after its timeout");
	fpx_display_close(display);
	return 0;
}
