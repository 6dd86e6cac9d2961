/*
 * A pipeline under test, and a log that its callbacks can write from any process. Callbacks only
 * log. Tests assert on order or on a minimum duration, never on a maximum.
 */
#pragma once

#include "protocol/util/system_clock.h"
#include "tests/support/suite.h"

#include <framepace-pipeline.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#define STAGE_COUNT 6
#define MAX_LOG_ENTRIES 4096
#define FRAME_COUNT 8

#define ASSERT_SUCCESS(call) check_success((call), #call)
#define ASSERT_ERROR(call, error, expected_text)                                                   \
	check_error((call), (error), (expected_text), #call)

struct log_entry {
	_Atomic bool is_written;
	struct fpx_stage_call call;
	struct fpx_frame frame;
	pid_t pid, tid;
	int64_t time_ns;
	int64_t value;
};

struct call_log {
	_Atomic int length;
	_Atomic int64_t first_blocked_frame; /* log_and_block() blocks this frame and later ones */
	struct log_entry entries[MAX_LOG_ENTRIES];
};

struct fixture {
	struct fpx_display *display;
	struct fpx_pipeline *pipeline;
	struct fpx_plane *plane;
	struct fpx_pipe *pipe;
	struct call_log *log;
};

extern struct fixture fixture;
extern const char *const layouts[];
/* The last layout synchronizes two threads through another process, which TSan cannot track. */
#ifdef __SANITIZE_THREAD__
#define LAYOUT_COUNT 5
#else
#define LAYOUT_COUNT 6
#endif

int64_t check_success(int64_t result, const char *expression);
void check_error(int64_t result, int expected_error, const char *expected_text,
                 const char *expression);

/* Creates a pipeline with no pipe, or with one. */
void fixture_create_without_pipe(const char *layout);
void fixture_create(const char *layout);
void fixture_destroy(void);
struct fpx_plane *fixture_add_plane(uint32_t flags);
struct fpx_channel *fixture_add_channel(struct fpx_pipe *pipe, struct fpx_channel_options options);
void fixture_set_stage(enum fpx_stage stage, struct fpx_stage_options options);
void fixture_run_frames(int frame_count);
struct fpx_frame_statistics wait_for_statistics(struct fpx_plane *plane, uint64_t token);

/*
 * For callbacks. All three log the call; log_and_block() then waits for first_blocked_frame to
 * advance.
 */
int log_value(const struct fpx_stage_call *call, int64_t value);
int log_call(struct fpx_stage_call *call);
int log_and_block(struct fpx_stage_call *call);

/* The log entries of `stage`, in order. wait_for_entry() blocks until entry `index` is written. */
int count_entries(uint32_t stage);
const struct log_entry *wait_for_entry(uint32_t stage, int index);

static inline void sleep_one_millisecond(void)
{
	sleep_until(get_time_ns() + MILLISECOND);
}
