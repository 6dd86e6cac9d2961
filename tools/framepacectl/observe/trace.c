/*
 * `framepacectl trace`: a timeline in the Trace Event format, which Perfetto opens. A plane is a
 * process there, and its tracks are threads. Slices of one thread must nest, so frames that are in
 * flight together are distributed over several tracks of the same name.
 */
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/observe/capture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TRACKS 256 /* of one plane */

static const char help[] =
	"Usage: framepacectl trace [OPTIONS] FILE.json\n"
	"\n"
	"Saves a timeline for Perfetto that follows each frame from input and ORIGIN, through\n"
	"the client's own spans, to present, fence, latch and flip.\n"
	"For root and the daemon's own user.\n"
	"\n" CAPTURE_OPTIONS_HELP "\n"
	"Examples:\n"
	"  sudo framepacectl trace --last 10 glitch.json\n"
	"  sudo framepacectl trace --duration 5 --plane game game.json\n";

struct tracks {
	int count;
	struct {
		char name[16];
		int64_t end_us;
	} items[MAX_TRACKS];
};

/* The context for the events of one frame. */
struct event_writer {
	FILE *stream;
	const struct observed_frame *frame;
	json_int_t process;
	char flow_id[48];
};

static json_int_t ns_to_us(int64_t ns)
{
	return ns / MICROSECOND;
}

static void emit_event(const struct event_writer *writer, json_t *event)
{
	json_object_set_new(check_allocation(event), "pid", json_integer(writer->process));
	fputs(",\n", writer->stream);
	json_dumpf(event, writer->stream,
	           JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
	json_decref(event);
}

/* Viewers expect thread ids to be unique across processes. */
static json_int_t get_thread_id(const struct event_writer *writer, int track)
{
	return writer->process * 2 * MAX_TRACKS + track + 1;
}

/* Returns a thread ID. When MAX_TRACKS is reached, all further slices share the last track. */
static json_int_t allocate_track(const struct event_writer *writer, const char *name,
                                 int64_t begin_ns, int64_t end_ns)
{
	struct tracks *tracks = writer->frame->plane->user_data;
	int i = 0;

	while (i < tracks->count && i < MAX_TRACKS - 1 &&
	       (strcmp(tracks->items[i].name, name) != 0 ||
	        tracks->items[i].end_us > ns_to_us(begin_ns)))
		i++;
	if (i == tracks->count) {
		snprintf(tracks->items[tracks->count++].name, sizeof tracks->items[i].name, "%s",
		         i < MAX_TRACKS - 1 ? name : "others");
		emit_event(writer, json_pack("{ss ss sI s{ss}}", "ph", "M", "name", "thread_name",
		                             "tid", get_thread_id(writer, i), "args", "name",
		                             tracks->items[i].name));
	}
	tracks->items[i].end_us = ns_to_us(end_ns);
	return get_thread_id(writer, i);
}

static json_t *create_slice(const struct event_writer *writer, const char *category,
                            const char *name, json_int_t thread, int64_t begin_ns, int64_t end_ns)
{
	return check_allocation(json_pack(
		"{ss ss ss sI sI sI s{sI}}", "ph", "X", "cat", category, "name", name, "tid",
		thread, "ts", ns_to_us(begin_ns), "dur", ns_to_us(end_ns) - ns_to_us(begin_ns),
		"args", "token", (json_int_t)writer->frame->record.timestamps.start.token));
}

/* A flow connects the slices of one frame, in order of start time. */
static void emit_in_flow(const struct event_writer *writer, json_t *event, bool flow_in,
                         bool flow_out)
{
	json_object_update_new(event, json_pack("{ss sb sb}", "bind_id", writer->flow_id, "flow_in",
	                                        flow_in, "flow_out", flow_out));
	emit_event(writer, event);
}

static json_t *create_frame_arguments(const struct observed_frame *frame)
{
	const struct frame_outcome *outcome = &frame->record.outcome;
	const struct client_timestamps *client = &frame->record.timestamps;
	const struct frame_plan *plan = &client->start.plan;
	const struct {
		const char *name;
		int64_t value;
	} numbers[] = {
		{ "token", client->start.token },
		{ "target_refresh", plan->refresh },
		{ "flip_refresh", outcome->flip_refresh },
		{ "period", plan->period },
		{ "offset_us", plan->offset_us },
		{ "buffer", frame->buffer_slot == NO_BUFFER ? -1 : (int64_t)frame->buffer_slot },
		{ "buffer_wait_ns", client->buffer_wait_ns },
		{ "input_ns", client->input_ns },
		{ "origin_ns", plan->origin_ns },
		{ "wait_return_ns", client->start.wait_return_ns },
		{ "present_ns", client->present_ns },
		{ "fence_ns", outcome->fence_ns },
		{ "ready_ns", outcome->ready_ns },
		{ "deadline_ns", plan->deadline_ns },
		{ "latch_ns", outcome->latch_ns },
		{ "flip_ns", outcome->flip_ns },
	};
	json_t *arguments =
		json_pack("{ss ss ss ss ss}", "result", fpx_frame_result_name(outcome->result),
	                  "reason", fpx_reason_name(outcome->reason), "miss_cause",
	                  fpx_miss_cause_name(outcome->miss_cause), "placement",
	                  fpx_placement_name(outcome->placement), "time_source",
	                  fpx_time_source_name(outcome->time_source));

	for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
		json_object_set_new(arguments, numbers[i].name, json_integer(numbers[i].value));
	return arguments;
}

/* Emits one slice for the frame, and a nested slice for each stage of nonzero duration. */
static void emit_stages(const struct event_writer *writer, int64_t *begin_ns, int64_t *end_ns)
{
	const struct observed_frame *frame = writer->frame;
	const struct frame_outcome *outcome = &frame->record.outcome;
	const struct client_timestamps *client = &frame->record.timestamps;
	const struct {
		const char *name;
		int64_t end_ns;
	} stages[] = {
		{ "input to ORIGIN", client->start.plan.origin_ns },
		{ "ORIGIN to wake", client->start.wait_return_ns },
		{ "wake to present", client->present_ns },
		{ "present to fence", outcome->ready_ns },
		{ "ready to latch", outcome->latch_ns },
		{ "latch to flip", outcome->flip_ns },
	};
	const size_t count = sizeof stages / sizeof *stages;
	char name[64];

	*begin_ns = *end_ns = client->input_ns ? client->input_ns : client->present_ns;
	for (size_t i = 0; i < count; i++) {
		*begin_ns = stages[i].end_ns ? min64(*begin_ns, stages[i].end_ns) : *begin_ns;
		*end_ns = max64(*end_ns, stages[i].end_ns);
	}
	snprintf(name, sizeof name, "frame %s", fpx_frame_result_name(outcome->result));

	json_int_t thread = allocate_track(writer, "frames", *begin_ns, *end_ns);
	json_t *frame_slice = create_slice(writer, "frame", name, thread, *begin_ns, *end_ns);
	int64_t time_ns = *begin_ns;

	json_object_set_new(frame_slice, "args", create_frame_arguments(frame));
	emit_in_flow(writer, frame_slice, false, true);
	for (size_t i = 0; i < count; i++) {
		if (ns_to_us(stages[i].end_ns) > ns_to_us(time_ns))
			emit_event(writer, create_slice(writer, "stage", stages[i].name, thread,
			                                time_ns, stages[i].end_ns));
		time_ns = max64(time_ns, stages[i].end_ns);
	}
}

static void emit_span(const struct event_writer *writer, const struct fpx_span *span,
                      int64_t frame_begin_ns)
{
	json_int_t thread = allocate_track(writer, span->name, span->begin_ns, span->end_ns);
	json_t *event =
		create_slice(writer, "span", span->name, thread, span->begin_ns, span->end_ns);

	/* A flow cannot include a slice that starts before the frame's slice. */
	if (span->begin_ns >= frame_begin_ns)
		emit_in_flow(writer, event, true, true);
	else
		emit_event(writer, event);
}

static void emit_counter(const struct event_writer *writer, const char *name, int64_t time_ns,
                         int64_t value_ns)
{
	if (value_ns != NO_TIME)
		emit_event(writer, json_pack("{ss ss sI s{sf}}", "ph", "C", "name", name, "ts",
		                             ns_to_us(time_ns), "args", "ms",
		                             (double)value_ns / MILLISECOND));
}

/* Emits the frame's flip, its miss and its counters. */
static void emit_outcome(const struct event_writer *writer, int64_t end_ns)
{
	const struct observed_frame *frame = writer->frame;
	const struct frame_outcome *outcome = &frame->record.outcome;
	int64_t marker_width_ns = frame->record.timestamps.start.plan.interval_ns /
	                          16; /* wide enough to select in a viewer */
	int64_t deadline_ns = frame->record.timestamps.start.plan.deadline_ns;

	if (outcome->flip_ns) {
		json_int_t thread =
			allocate_track(writer, "flips", end_ns, end_ns + marker_width_ns);

		emit_in_flow(writer,
		             create_slice(writer, "flip", "flip", thread, end_ns,
		                          end_ns + marker_width_ns),
		             true, false);
	}
	if (outcome->miss_cause) {
		end_ns = max64(end_ns, deadline_ns);
		emit_event(writer,
		           create_slice(writer, "miss", fpx_miss_cause_name(outcome->miss_cause),
		                        allocate_track(writer, "misses", deadline_ns, end_ns),
		                        deadline_ns, end_ns));
	}
	emit_counter(writer, "frame time", outcome->flip_ns, frame_get_frame_time_ns(frame));
	emit_counter(writer, "latency", outcome->flip_ns, frame_get_latency_ns(frame));
	emit_counter(writer, "margin", deadline_ns, frame_get_margin_ns(frame));
}

static void write_frame(const struct observed_frame *frame, void *context)
{
	struct observed_plane *plane = frame->plane;
	struct event_writer writer = { ((struct capture *)context)->stream, frame, plane->number,
		                       "" };
	int64_t begin_ns, end_ns;

	if (!plane->user_data) {
		plane->user_data = check_allocation(calloc(1, sizeof(struct tracks)));
		emit_event(&writer, json_pack("{ss ss s{ss ss sI}}", "ph", "M", "name",
		                              "process_name", "args", "name", plane->name, "output",
		                              plane->output, "owner_pid", (json_int_t)plane->pid));
	}
	snprintf(writer.flow_id, sizeof writer.flow_id, "0x%" PRIx64,
	         ((struct capture *)context)->observer->frame_count);
	emit_stages(&writer, &begin_ns, &end_ns);
	for (uint32_t i = 0; i < frame->span_count; i++)
		emit_span(&writer, &frame->spans[i], begin_ns);
	if (frame->gpu_begin_ns && frame->gpu_end_ns >= frame->gpu_begin_ns)
		emit_span(&writer,
		          &(struct fpx_span){ "GPU", frame->gpu_begin_ns, frame->gpu_end_ns },
		          begin_ns);
	emit_outcome(&writer, end_ns);
}

static void write_header(struct capture *capture)
{
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
	      "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":1,"
	      "\"args\":{\"sort_index\":0}}",
	      capture->stream);
}

static void write_footer(struct capture *capture)
{
	fprintf(capture->stream,
	        "\n],\"otherData\":{\"clock\":\"CLOCK_MONOTONIC\",\"frames\":%" PRIu64
	        ",\"lost_frames\":%" PRIu64 "}}\n",
	        capture->observer->frame_count, capture->observer->lost_count);
}

int trace_main(int argc, char **argv)
{
	static const struct capture_format format = { help, "trace.json", write_header, write_frame,
		                                      write_footer };

	return capture_main(argc, argv, &format);
}
