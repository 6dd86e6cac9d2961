#include "tools/framepacectl/observe/observer.h"

#include "protocol/util/system_clock.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define RESCAN_INTERVAL_NS SECOND
#define MAX_TIME_NS (INT64_C(1) << 60)

static int compare_planes(const void *first, const void *second)
{
	const struct observed_plane *a = first, *b = second;

	if (a->ring_serial != b->ring_serial)
		return a->ring_serial < b->ring_serial ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static void read_plane_name(struct observed_plane *plane, const struct trace_page *trace_page)
{
	struct trace_plane_name entry;

	snprintf(plane->name, sizeof plane->name, "plane %" PRIu64, plane->id);
	for (uint64_t position = trace_ring_get_oldest(&trace_page->names);
	     position < trace_page->names.written; position++) {
		if (trace_ring_read(&trace_page->names, position, &entry) &&
		    entry.plane_id == plane->id) {
			snprintf(plane->name, sizeof plane->name, "%.*s", MAX_NAME_BYTES,
			         entry.name);
			plane->pid = entry.pid;
		}
	}
}

static struct observed_plane *find_plane(struct observer *observer,
                                         const struct trace_reader *reader, uint64_t id)
{
	const struct observed_plane key = { .ring_serial = reader->serial, .id = id };
	struct observed_plane **node = tfind(&key, &observer->planes, compare_planes);

	if (node)
		return *node;

	struct observed_plane *plane = check_allocation(malloc(sizeof *plane));

	*plane = key;
	plane->number = ++observer->plane_count;
	memcpy(plane->output, reader->output, sizeof plane->output);
	read_plane_name(plane, reader->trace_page);
	check_allocation(tsearch(plane, &observer->planes, compare_planes));
	return plane;
}

static void clamp_times(struct observed_frame *frame)
{
	struct client_timestamps *client = &frame->record.timestamps;
	struct frame_outcome *outcome = &frame->record.outcome;
	struct frame_plan *plan = &client->start.plan;
	int64_t *const times[] = {
		&client->start.wait_call_ns, &client->start.wait_return_ns,
		&plan->display_ns,           &plan->origin_ns,
		&plan->deadline_ns,          &plan->interval_ns,
		&client->buffer_wait_ns,     &client->input_ns,
		&client->present_ns,         &frame->gpu_begin_ns,
		&frame->gpu_end_ns,          &outcome->ready_ns,
		&outcome->fence_ns,
	};

	for (size_t i = 0; i < sizeof times / sizeof *times; i++)
		*times[i] = clamp64(*times[i], 0, MAX_TIME_NS);
}

static void read_spans(struct observed_frame *frame, const struct trace_page *trace_page,
                       const struct trace_record *entry)
{
	for (uint32_t i = 0; i < entry->span_count && i < FPX_MAX_SPANS; i++) {
		struct fpx_span raw, *span = &frame->spans[frame->span_count];

		if (!trace_ring_read(&trace_page->spans, entry->first_span + i, &raw))
			continue;
		raw.name[sizeof raw.name - 1] = '\0';
		text_copy_printable(span->name, sizeof span->name, raw.name);
		span->begin_ns = clamp64(raw.begin_ns, 0, MAX_TIME_NS);
		span->end_ns = clamp64(raw.end_ns, span->begin_ns, MAX_TIME_NS);
		frame->span_count++;
	}
}

static int64_t get_end_time_ns(const struct trace_record *entry)
{
	const struct frame_record *record = &entry->record;

	return max64(record->outcome.flip_ns,
	             max64(record->outcome.latch_ns, record->timestamps.present_ns));
}

static void process_record(struct observer *observer, const struct trace_reader *reader,
                           const struct trace_record *entry)
{

	struct observed_plane *plane = find_plane(observer, reader, entry->plane_id);
	struct observed_frame frame = {
		.plane = plane,
		.record = entry->record,
		.gpu_begin_ns = entry->gpu_begin_ns,
		.gpu_end_ns = entry->gpu_end_ns,
		.buffer_slot = entry->buffer_slot,
		.buffer_count = entry->buffer_count,
	};

	clamp_times(&frame);
	/* A frame time that spans lost records would be too long, so it is left undefined. */
	if (plane->last_lost_count != reader->lost_count)
		plane->last_present_ns = plane->last_flip_ns = 0;
	plane->last_lost_count = reader->lost_count;
	if (get_end_time_ns(entry) >= observer->since_ns &&
	    (!observer->plane || strcmp(observer->plane, plane->name) == 0)) {
		read_spans(&frame, reader->trace_page, entry);
		observer->frame_count++;
		observer->visit(&frame, observer->context);
	}
	plane->last_present_ns = frame.record.timestamps.present_ns;
	if (frame.record.outcome.flip_ns)
		plane->last_flip_ns = frame.record.outcome.flip_ns;
}

/* `backlog` counts the unread records. Deferring stops well before the ring would overflow. */
static bool should_defer_record(const struct trace_record *entry, int64_t delay_ns,
                                uint64_t backlog)
{
	return delay_ns && backlog < TRACE_RECORD_CAPACITY / 4 &&
	       entry->record.outcome.flip_ns > get_time_ns() - delay_ns;
}

static void drain_ring(struct observer *observer, struct trace_reader *reader, int64_t delay_ns)
{
	const struct trace_page *trace_page = reader->trace_page;
	struct trace_record entry;

	for (uint64_t end = trace_page->frames.written; reader->next_position < end;) {
		if (trace_ring_read(&trace_page->frames, reader->next_position, &entry)) {
			if (should_defer_record(&entry, delay_ns, end - reader->next_position))
				return;
			process_record(observer, reader, &entry);
			reader->next_position++;
			continue;
		}

		uint64_t gap = max64(
			trace_ring_get_oldest(&trace_page->frames) - reader->next_position, 1);

		reader->next_position += gap;
		reader->lost_count += gap;
		observer->lost_count += gap;
	}
}

/* Searches backward for since_ns, so that older records never count as lost. */
static void seek_to_start_time(struct observer *observer, struct trace_reader *reader)
{
	const struct trace_page *trace_page = reader->trace_page;
	struct trace_record entry;
	int64_t earliest_ns = get_time_ns();

	for (reader->next_position = trace_page->frames.written; reader->next_position > 0;
	     reader->next_position--) {
		if (!trace_ring_read(&trace_page->frames, reader->next_position - 1, &entry)) {
			observer->oldest_record_ns = max64(observer->oldest_record_ns, earliest_ns);
			return;
		}
		/*
		 * Uses flip_ns because the client cannot forge it. Starts 1 s early, so that the
		 * first visited frame has a frame time.
		 */
		if (entry.record.outcome.flip_ns)
			earliest_ns = entry.record.outcome.flip_ns;
		if (earliest_ns < observer->since_ns - SECOND)
			return;
	}
}

static void unmap_ring(struct trace_reader *reader)
{
	if (reader->trace_page)
		munmap((void *)reader->trace_page, sizeof *reader->trace_page);
	reader->trace_page = NULL;
}

static int map_ring(struct observer *observer, struct trace_reader *reader, int fd)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return -errno;
	if (reader->trace_page && reader->inode == file.st_ino)
		return 0;
	if (file.st_size < (off_t)sizeof(struct trace_page))
		return -EPROTO;

	void *memory = mmap(NULL, sizeof(struct trace_page), PROT_READ, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	if (reader->trace_page)
		drain_ring(observer, reader, 0);
	unmap_ring(reader);
	reader->trace_page = memory;
	reader->inode = file.st_ino;
	reader->serial = ++observer->opened_ring_count;
	seek_to_start_time(observer, reader);
	return 0;
}

static struct trace_reader *get_reader(struct observer *observer, const char *output)
{
	int i = 0;

	while (i < observer->reader_count && strcmp(observer->readers[i].output, output) != 0)
		i++;
	if (i == MAX_OUTPUTS)
		return NULL;
	observer->reader_count = max64(observer->reader_count, i + 1);
	snprintf(observer->readers[i].output, sizeof observer->readers[i].output, "%s", output);
	return &observer->readers[i];
}

static int open_ring(struct observer *observer, const char *output)
{
	sd_bus_message *reply = daemon_call(observer->daemon, &output_kind, output, "OpenJournal",
	                                    "u", PROTOCOL_VERSION);
	int fd;

	if (!reply)
		return -EIO;

	struct trace_reader *reader = get_reader(observer, output);
	int result = reader ? sd_bus_message_read(reply, "h", &fd) : -EMFILE;

	if (result >= 0)
		result = map_ring(observer, reader, fd);
	if (result < 0 && !observer->daemon->quiet)
		print_error("cannot read the trace ring of %s: %s", output, strerror(-result));
	sd_bus_message_unref(reply);
	return result;
}

int observer_open(struct observer *observer)
{
	const json_t *names = json_object_get(observer->daemon->root, output_kind.list);
	int result = 0;

	observer->next_rescan_ns = get_time_ns() + RESCAN_INTERVAL_NS;
	if (observer->output)
		return open_ring(observer, observer->output);
	for (size_t i = 0; i < json_array_size(names) && result >= 0; i++)
		result = open_ring(observer, json_string_value(json_array_get(names, i)));
	return result;
}

void observer_poll(struct observer *observer)
{
	struct daemon *daemon = observer->daemon;

	for (int i = 0; i < observer->reader_count; i++) {
		if (observer->readers[i].trace_page)
			drain_ring(observer, &observer->readers[i], observer->delay_ns);
	}
	if (get_time_ns() < observer->next_rescan_ns)
		return;

	bool was_quiet = daemon->quiet;

	daemon->quiet = true;
	if (daemon_refresh(daemon) < 0)
		observer->daemon_was_unavailable = true;
	else
		observer_open(observer);
	observer->next_rescan_ns = get_time_ns() + RESCAN_INTERVAL_NS;
	daemon->quiet = was_quiet;
}

static void free_plane(void *plane)
{
	free(((struct observed_plane *)plane)->user_data);
	free(plane);
}

void observer_close(struct observer *observer)
{
	for (int i = 0; i < observer->reader_count; i++)
		unmap_ring(&observer->readers[i]);
	tdestroy(observer->planes, free_plane);
}
