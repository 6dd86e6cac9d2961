/* framepace-load: a synthetic client. */
#include "protocol/util/system_clock.h"
#include "tools/common/tool.h"
#include "tools/common/workload/pipeline.h"
#include "tools/framepace-load/options.h"
#include "tools/framepace-load/test_card.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct options options;
static struct test_card card;

static void init_buffer(struct client *client, struct fpx_buffer *buffer)
{
	if (!card.name)
		test_card_init(&card, options.name, client->info.rectangle.width,
		               client->info.rectangle.height);
	test_card_draw_background(&card, buffer);
}

static uint32_t draw_frame(struct client *client, struct fpx_buffer *buffer,
                           const struct fpx_frame *frame, struct fpx_rect damage[MAX_DAMAGE_BOXES])
{
	(void)client;
	return test_card_draw_frame(&card, buffer, frame, damage);
}

static const struct client_hooks hooks = { .init_buffer = init_buffer, .draw_frame = draw_frame };
static struct client client;

/* Threads that are created later inherit these settings. */
static bool prepare_process(void)
{
	catch_stop_signals();
	prctl(PR_SET_TIMERSLACK, 1);
	if (options.realtime && !enable_realtime_scheduling()) {
		print_error("--realtime: cannot set SCHED_FIFO (%s); it needs CAP_SYS_NICE, or "
		            "`ulimit -r` of %d "
		            "or more",
		            strerror(errno), REALTIME_PRIORITY);
		return false;
	}
	return true;
}

static void run_ticks(void)
{
	struct job job;

	while (client_start_frame(&client, &job)) {
		client_work_until(
			&client, job.start_ns + pattern_get_duration_ns(&options.work, job.number));
		client_record_tick(&client, &job);
	}
}

static void run_serial(void)
{
	struct job job;

	while (client_start_frame(&client, &job)) {
		struct fpx_buffer *buffer = client_acquire_buffer(&client);

		if (buffer)
			client_present(&client, &job, buffer,
			               get_time_ns() +
			                       pattern_get_duration_ns(&options.work, job.number));
	}
}

static void run_and_report(void)
{
	if (options.clock_only)
		run_ticks();
	else if (options.pipelined)
		pipeline_run(&client);
	else
		run_serial();
	client_finish(&client);
}

int main(int argc, char **argv)
{
	options_parse(&options, argc, argv);
	if (!prepare_process())
		return EXIT_FAILURE;
	client.hooks = &hooks;
	if (client_open(&client, &options))
		run_and_report();
	client_close(&client);
	return finish_output(client.failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
