/* `framepacectl record`: a row of CSV for each frame. */
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/observe/capture.h"
#include "tools/framepacectl/observe/columns.h"
#include "tools/framepacectl/table/cell_text.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

static const char help[] = "Usage: framepacectl record [OPTIONS] FILE.csv\n"
			   "\n"
			   "Saves a row for each frame, for `report`, `replay` or a spreadsheet.\n"
			   "For root and the daemon's own user.\n"
			   "\n" CAPTURE_OPTIONS_HELP "\n"
			   "Examples:\n"
			   "  sudo framepacectl record --duration 60 frames.csv\n"
			   "  sudo framepacectl record --last 30 --plane game frames.csv\n";

static void write_header(struct capture *capture)
{
	for (int i = 0; i < RECORDED_COLUMNS; i++)
		fprintf(capture->stream, "%s%c", recorded_column_names[i],
		        i + 1 < RECORDED_COLUMNS ? ',' : '\n');
}

static void write_name(FILE *stream, const char *name)
{
	char escaped[MAX_NAME_BYTES + 2];
	int length = snprintf(escaped, sizeof escaped, "%s%s",
	                      needs_formula_escape(name) ? "'" : "", name);

	csv_fwrite(stream, escaped, length);
}

static const char *get_schedule_name(const struct frame_plan *plan)
{
	if (plan->flags & PLAN_TIMED)
		return "timed";
	if (plan->phase == FPX_PHASE_FREE_RUN || plan->phase == FPX_PHASE_LIMIT)
		return fpx_phase_name(plan->phase);
	return plan->flags & PLAN_AUTOMATIC ? "automatic" : "manual";
}

/* Returns the time from the frame's first span to its ORIGIN, at least 0. */
static int64_t get_early_start_ns(const struct observed_frame *frame)
{
	int64_t first_ns = frame->gpu_begin_ns ? frame->gpu_begin_ns : NEVER;

	for (uint32_t i = 0; i < frame->span_count; i++)
		first_ns = min64(first_ns, frame->spans[i].begin_ns);
	return first_ns == NEVER
	               ? NO_TIME
	               : max64(frame->record.timestamps.start.plan.origin_ns - first_ns, 0);
}

static void write_durations(FILE *stream, const struct observed_frame *frame)
{
	const struct client_timestamps *client = &frame->record.timestamps;
	const struct frame_outcome *outcome = &frame->record.outcome;
	int64_t origin_ns = client->start.plan.origin_ns;
	int64_t last_present_ns = frame->plane->last_present_ns;
	const int64_t ns[RECORDED_COLUMNS] = {
		[RECORDED_INTERVAL] = client->start.plan.interval_ns,
		[RECORDED_BETWEEN_PRESENTS] = get_duration_ns(last_present_ns, client->present_ns),
		[RECORDED_FRAME_TIME] = frame_get_frame_time_ns(frame),
		[RECORDED_LATENCY] = frame_get_latency_ns(frame),
		[RECORDED_WORK] = frame_get_work_ns(frame),
		[RECORDED_MARGIN] = frame_get_margin_ns(frame),
		[RECORDED_WAKE_DELAY] = get_duration_ns(origin_ns, client->start.wait_return_ns),
		[RECORDED_BUFFER_WAIT] = client->buffer_wait_ns,
		[RECORDED_TO_PRESENT] = get_duration_ns(origin_ns, client->present_ns),
		[RECORDED_PRESENT_TO_READY] =
			get_duration_ns(client->present_ns, outcome->ready_ns),
		[RECORDED_PRESENT_TO_FLIP] = get_duration_ns(client->present_ns, outcome->flip_ns),
		[RECORDED_GPU] = get_duration_ns(frame->gpu_begin_ns, frame->gpu_end_ns),
		[RECORDED_INPUT] = get_duration_ns(client->input_ns, outcome->flip_ns),
		[RECORDED_BEFORE_WAIT] =
			get_duration_ns(last_present_ns, client->start.wait_call_ns),
		[RECORDED_EARLY_START] = get_early_start_ns(frame),
	};

	for (int i = RECORDED_INTERVAL; i < RECORDED_COLUMNS; i++) {
		if (ns[i] == NO_TIME)
			fputs(",NA", stream);
		else if (ns[i] == 0)
			fputs(",0", stream);
		else
			fprintf(stream, ",%.3f", (double)ns[i] / MILLISECOND);
	}
}

static void write_row(const struct observed_frame *frame, void *context)
{
	FILE *stream = ((struct capture *)context)->stream;
	const struct frame_plan *plan = &frame->record.timestamps.start.plan;
	const struct frame_outcome *outcome = &frame->record.outcome;

	write_name(stream, frame->plane->name);
	fprintf(stream, ",%" PRIu32 ",", frame->plane->pid);
	write_name(stream, frame->plane->output);
	fprintf(stream, ",%" PRIu64 ",%s,%s,%s,%s,%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRId64,
	        frame->record.timestamps.start.token, fpx_frame_result_name(outcome->result),
	        outcome->reason ? fpx_reason_name(outcome->reason) : "",
	        outcome->miss_cause ? fpx_miss_cause_name(outcome->miss_cause) : "",
	        get_schedule_name(plan), plan->fields, plan->period, frame->buffer_count,
	        plan->refresh);
	if (outcome->flip_ns)
		fprintf(stream, ",%" PRId64, outcome->flip_refresh);
	else
		fputs(",NA", stream);
	fprintf(stream, ",%.6f", (double)plan->origin_ns / SECOND);
	write_durations(stream, frame);
	fputc('\n', stream);
}

int record_main(int argc, char **argv)
{
	static const struct capture_format format = { help, "frames.csv", write_header, write_row,
		                                      NULL };

	return capture_main(argc, argv, &format);
}
