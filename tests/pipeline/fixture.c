#include "tests/pipeline/fixture.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

struct fixture fixture;

const char *const layouts[] = {
	"",
	"app=thread,cull=thread,lpoint=thread,draw=thread,isect=thread,dbase=thread",
	"app=process,cull=process,lpoint=process,draw=process,isect=process,dbase=process",
	"cull=process,isect=process",
	"draw=process,dbase=thread",
	"cull=process,draw=thread",
};

int64_t check_success(int64_t result, const char *expression)
{
	ck_assert_msg(result >= 0, "%s: %s; %s", expression, fpx_pipeline_last_error(),
	              fpx_last_error());
	return result;
}

void check_error(int64_t result, int expected_error, const char *expected_text,
                 const char *expression)
{
	ck_assert_msg(result == expected_error && strstr(fpx_pipeline_last_error(), expected_text),
	              "%s returned %d, \"%s\"; expected %d, \"%s\"", expression, (int)result,
	              fpx_pipeline_last_error(), expected_error, expected_text);
}

void fixture_create_without_pipe(const char *layout)
{
	struct fpx_pipeline_options options = { .size = sizeof(options), .layout = layout };

	fixture.log = mmap(NULL, sizeof(*fixture.log), PROT_READ | PROT_WRITE,
	                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ck_assert(fixture.log != MAP_FAILED);
	ASSERT_SUCCESS(fpx_display_open(NULL, &fixture.display));
	ASSERT_SUCCESS(fpx_pipeline_create(&options, &fixture.pipeline));
}

void fixture_create(const char *layout)
{
	fixture_create_without_pipe(layout);
	fixture.plane = fixture_add_plane(0);
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, fixture.plane, NULL, &fixture.pipe));
}

void fixture_destroy(void)
{
	fpx_pipeline_destroy(fixture.pipeline);
	fpx_display_close(fixture.display);
}

struct fpx_plane *fixture_add_plane(uint32_t flags)
{
	static int count;
	struct fpx_plane_options options = { .size = sizeof(options), .flags = flags };
	struct fpx_plane *plane;
	char name[32];

	if (!flags)
		options.rectangle = (struct fpx_rect){ 64 * count, 0, 64, 48 };
	snprintf(name, sizeof(name), "pipe-%d-%d", getpid(), count++);
	ASSERT_SUCCESS(fpx_plane_create(fixture.display, name, &options, &plane));
	return plane;
}

struct fpx_channel *fixture_add_channel(struct fpx_pipe *pipe, struct fpx_channel_options options)
{
	struct fpx_channel *channel;

	options.size = sizeof(options);
	ASSERT_SUCCESS(fpx_pipe_add_channel(pipe, &options, &channel));
	return channel;
}

void fixture_set_stage(enum fpx_stage stage, struct fpx_stage_options options)
{
	options.size = sizeof(options);
	ASSERT_SUCCESS(fpx_pipeline_set_stage(fixture.pipeline, stage, &options));
}

void fixture_run_frames(int frame_count)
{
	for (int i = 0; i < frame_count; i++)
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(fpx_pipeline_finish(fixture.pipeline));
}

struct fpx_frame_statistics wait_for_statistics(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };

	ASSERT_SUCCESS(fpx_get_frame_statistics(plane, token, FPX_FOREVER, &statistics));
	return statistics;
}

int log_value(const struct fpx_stage_call *call, int64_t value)
{
	/* Relaxed, so that the log adds no happens-before edges that would hide races from TSan. */
	int index = atomic_fetch_add_explicit(&fixture.log->length, 1, memory_order_relaxed);

	if (index >= MAX_LOG_ENTRIES)
		return -ENOSPC;

	struct log_entry *entry = &fixture.log->entries[index];
	entry->call = *call;
	if (call->frame)
		entry->frame = *call->frame;
	entry->pid = getpid();
	entry->tid = gettid();
	entry->time_ns = get_time_ns();
	entry->value = value;
	entry->is_written = true;
	return 0;
}

int log_call(struct fpx_stage_call *call)
{
	return log_value(call, 0);
}

int log_and_block(struct fpx_stage_call *call)
{
	int error = log_call(call);

	while (call->number >= fixture.log->first_blocked_frame)
		sleep_one_millisecond();
	return error;
}

static const struct log_entry *find_entry(uint32_t stage, int index)
{
	for (int i = 0; i < fixture.log->length && i < MAX_LOG_ENTRIES; i++) {
		while (!fixture.log->entries[i].is_written)
			sleep_one_millisecond();
		if (fixture.log->entries[i].call.stage == stage && !index--)
			return &fixture.log->entries[i];
	}
	return NULL;
}

int count_entries(uint32_t stage)
{
	int count = 0;

	while (find_entry(stage, count))
		count++;
	return count;
}

const struct log_entry *wait_for_entry(uint32_t stage, int index)
{
	const struct log_entry *entry;

	while (!(entry = find_entry(stage, index)))
		sleep_one_millisecond();
	return entry;
}
