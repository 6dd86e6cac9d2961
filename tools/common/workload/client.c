#include "tools/common/workload/client.h"

#include "protocol/util/system_clock.h"
#include "tools/common/json.h"
#include "tools/common/tool.h"
#include "tools/common/workload/frame_log.h"

#include <sched.h>

/* Signals do not interrupt the library's waits, so stop_requested is polled at this interval. */
#define POLL_TIMEOUT_NS (250 * MILLISECOND)
/* How long to wait for a frame's result after its display_ns. */
#define RESULT_TIMEOUT_NS (5 * SECOND)

bool enable_realtime_scheduling(void)
{
	const struct sched_param realtime = { .sched_priority = REALTIME_PRIORITY };

	return sched_setscheduler(0, SCHED_FIFO, &realtime) == 0;
}

bool client_check_result(struct client *client, int result, const char *action)
{
	if (result < 0 && !atomic_exchange(&client->failed, true))
		print_error("cannot %s: %s", action, fpx_last_error());
	return result >= 0;
}

static int set_schedule(struct fpx_plane *plane, const struct options *options)
{
	int result = fpx_set_frame_interval(plane, options->interval_us, options->period);

	if (result >= 0 && options->offset_us)
		result = fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, options->offset_us);
	if (result >= 0 && options->phase != FPX_PHASE_PACED)
		result = fpx_set_phase(plane, options->phase);
	if (result >= 0 && options->caution >= 0)
		result = fpx_set_caution(plane, options->caution);
	if (result >= 0 && options->fallback_us)
		result = fpx_set_rate_fallback(plane, options->fallback_us);
	return result;
}

static bool create_buffers(struct client *client)
{
	for (uint32_t i = 0; i < client->options->buffer_count; i++) {
		struct fpx_buffer *buffer;

		if (!client_check_result(client, fpx_buffer_create(client->plane, NULL, &buffer),
		                         "create a buffer"))
			return false;
		if (client->hooks->init_buffer)
			client->hooks->init_buffer(client, buffer);
	}
	return true;
}

bool client_open(struct client *client, const struct options *options)
{
	const struct fpx_plane_options plane = {
		.size = sizeof plane,
		.flags = options->clock_only ? FPX_PLANE_CLOCK_ONLY : 0,
		.output = options->output,
		.rectangle = options->rectangle,
		.z = options->z,
	};

	client->options = options;
	client->info.size = sizeof client->info;
	if (!client_check_result(client, fpx_display_open(NULL, &client->display),
	                         "open the display") ||
	    !client_check_result(
		    client,
		    fpx_plane_create(client->display, options->name, &plane, &client->plane),
		    "create the plane") ||
	    !client_check_result(client, set_schedule(client->plane, options),
	                         "set the schedule") ||
	    !client_check_result(client, fpx_plane_get_info(client->plane, &client->info),
	                         "get the plane's info"))
		return false;
	if (!options->clock_only && !create_buffers(client))
		return false;
	/* Opened last, so that a run that fails to start does not truncate an existing log. */
	if (options->frame_log) {
		client->frame_log = frame_log_open(options->frame_log);
		client->failed = !client->frame_log;
	}
	client->measure_from_ns = get_time_ns() + options->warmup_ns;
	return !client->failed;
}

static bool should_stop(const struct client *client)
{
	const struct options *options = client->options;

	return stop_requested || client->failed ||
	       (options->frame_limit && client->measured_count == options->frame_limit) ||
	       (options->duration_ns &&
	        get_time_ns() >= client->measure_from_ns + options->duration_ns);
}

bool client_start_frame(struct client *client, struct job *job)
{
	int result;

	*job = (struct job){ .frame.size = sizeof job->frame };
	do {
		if (should_stop(client))
			return false;
		result = fpx_wait_frame_event(client->plane, FPX_EVENT_ORIGIN, POLL_TIMEOUT_NS,
		                              &job->frame);
	} while (result == -ETIMEDOUT);
	job->start_ns = get_time_ns();
	job->number = client->started_count++;
	job->warmup = job->start_ns < client->measure_from_ns;
	client->measured_count += !job->warmup;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		job->durations_ns[stage] =
			pattern_get_duration_ns(&client->options->stages[stage], job->number);
	if (client->hooks->start_frame)
		client->hooks->start_frame(client, job);
	return client_check_result(client, result, "wait for a frame");
}

static void wait_until(int64_t end_ns, bool spin)
{
	while (get_time_ns() < end_ns) {
		if (!spin)
			sleep_until(end_ns);
	}
}

void client_work_until(const struct client *client, int64_t end_ns)
{
	wait_until(end_ns, client->options->spin);
}

static void record_result(struct client *client, const struct job *job,
                          const struct fpx_frame_statistics *statistics)
{
	if (!job->warmup)
		run_statistics_add_frame(&client->totals, job, statistics);
	if (client->frame_log)
		frame_log_add(client->frame_log, job, statistics);
	if (client->hooks->record_result)
		client->hooks->record_result(client, job, statistics);
}

void client_record_tick(struct client *client, const struct job *job)
{
	const struct fpx_frame_statistics statistics = {
		.period = client->options->period,
		.offset_us = client->options->offset_us,
		.origin_ns = job->frame.origin_ns,
		.wait_return_ns = job->start_ns,
		.ready_ns = get_time_ns(),
	};

	record_result(client, job, &statistics);
}

/* Records completed frames in order. Blocks only while more than max_pending are pending. */
static void collect_results(struct client *client, uint64_t max_pending)
{
	for (; client->recorded_count < client->presented_count; client->recorded_count++) {
		const struct job *job =
			&client->pending_jobs[client->recorded_count % MAX_PENDING_RESULTS];
		struct fpx_frame_statistics statistics = { .size = sizeof statistics };
		bool must_wait = client->presented_count - client->recorded_count > max_pending &&
		                 !client->failed;
		int64_t timeout_ns = must_wait ? max64(job->frame.display_ns - get_time_ns(), 0) +
		                                         RESULT_TIMEOUT_NS
		                               : 0;
		int result = fpx_get_frame_statistics(client->plane, job->frame.token, timeout_ns,
		                                      &statistics);

		if ((result == -ETIMEDOUT && !must_wait) ||
		    !client_check_result(client, result, "get a frame's statistics"))
			return;
		record_result(client, job, &statistics);
	}
}

struct fpx_buffer *client_acquire_buffer(struct client *client)
{
	struct fpx_buffer *buffer;
	int result;

	do {
		if (client->failed)
			return NULL;
		result = fpx_buffer_acquire(client->plane, POLL_TIMEOUT_NS, &buffer);
	} while (result == -ETIMEDOUT && !stop_requested);
	return result != -ETIMEDOUT && client_check_result(client, result, "get a buffer") ? buffer
	                                                                                   : NULL;
}

void client_present(struct client *client, const struct job *job, struct fpx_buffer *buffer,
                    int64_t end_ns)
{
	struct fpx_rect damage[MAX_DAMAGE_BOXES];
	const struct fpx_present_plane present = {
		.size = sizeof present,
		.plane = client->plane,
		.token = job->frame.token,
		.buffer = buffer,
		.damage = damage,
		.damage_count = client->hooks->draw_frame(client, buffer, &job->frame, damage),
	};
	uint32_t buffer_index = fpx_buffer_index(buffer);

	/* A pipeline's last stage simulates the GPU, so it sleeps even with --spin. */
	wait_until(end_ns, client->options->spin && !client->options->pipelined);
	if (!client_check_result(client, fpx_present(&present, 1, NULL), "present"))
		return;

	struct job *pending_job =
		&client->pending_jobs[client->presented_count++ % MAX_PENDING_RESULTS];

	*pending_job = *job;
	pending_job->buffer_index = buffer_index;
	/* With many buffers, a free-running client would otherwise overfill the daemon's queue. */
	collect_results(client, MAX_QUEUED_PRESENTS - 1);
}

void client_finish(struct client *client)
{
	const struct options *options = client->options;
	const struct fpx_plane_info *info = &client->info;

	collect_results(client, 0);
	if (!client->failed)
		client_check_result(client, fpx_plane_get_info(client->plane, &client->info),
		                    "get the plane's info");

	json_t *report = json_pack(
		"{ss ss sb sb sb ss sI si si si}", "name", options->name, "output", info->output,
		"clock_only", options->clock_only, "realtime", options->realtime, "automatic",
		options->period == FPX_PERIOD_AUTO, "phase", fpx_phase_name(info->phase),
		"interval_us", (json_int_t)((info->interval_ns + MICROSECOND / 2) / MICROSECOND),
		"period", info->period, "offset_us", info->offset_us, "buffers_needed",
		info->buffers_needed);

	run_statistics_to_json(&client->totals, report);
	if (options->json)
		print_json(report);
	else
		run_statistics_print_report(report);
	json_decref(report);
}

void client_close(struct client *client)
{
	fpx_display_close(client->display);
	if (client->frame_log && frame_log_close(client->frame_log, client->options->frame_log) < 0)
		client->failed = true;
}
