/* The layout of the shared pages, and the seqlocks that protect their contents. */
#include "protocol/wire/trace_ring.h"
#include "tests/support/suite.h"

#include <pthread.h>
#include <sched.h>

struct member_offset {
	const char *name;
	size_t actual, expected;
};

#define OFFSET(type, member, expected)                                                             \
	{                                                                                          \
		.name = #type "." #member, offsetof(struct type, member), expected                 \
	}

/* Running clients depend on these. A new member gets a new row; no row changes within a version. */
static const struct member_offset offsets[] = {
	OFFSET(refresh_clock, refresh, 0),
	OFFSET(refresh_clock, vblank_ns, 8),
	OFFSET(refresh_clock, period_ns, 16),
	OFFSET(epoch_state, frame_number_offset, 0),
	OFFSET(epoch_state, phase_ns, 8),
	OFFSET(epoch_state, numerator, 16),
	OFFSET(epoch_state, denominator, 20),
	OFFSET(frame_plan, refresh, 0),
	OFFSET(frame_plan, frame_number, 8),
	OFFSET(frame_plan, display_ns, 16),
	OFFSET(frame_plan, origin_ns, 24),
	OFFSET(frame_plan, deadline_ns, 32),
	OFFSET(frame_plan, interval_ns, 40),
	OFFSET(frame_plan, target_ns, 48),
	OFFSET(frame_plan, fields, 56),
	OFFSET(frame_plan, period, 60),
	OFFSET(frame_plan, offset_us, 64),
	OFFSET(frame_plan, phase, 68),
	OFFSET(frame_plan, skipped, 72),
	OFFSET(frame_plan, flags, 76),
	OFFSET(frame_start, token, 0),
	OFFSET(frame_start, plan, 8),
	OFFSET(frame_start, wait_call_ns, 88),
	OFFSET(frame_start, wait_return_ns, 96),
	OFFSET(client_timestamps, start, 0),
	OFFSET(client_timestamps, buffer_wait_ns, 104),
	OFFSET(client_timestamps, input_ns, 112),
	OFFSET(client_timestamps, present_ns, 120),
	OFFSET(frame_outcome, fence_ns, 0),
	OFFSET(frame_outcome, ready_ns, 8),
	OFFSET(frame_outcome, latch_ns, 16),
	OFFSET(frame_outcome, vblank_ns, 24),
	OFFSET(frame_outcome, flip_ns, 32),
	OFFSET(frame_outcome, flip_refresh, 40),
	OFFSET(frame_outcome, result, 48),
	OFFSET(frame_outcome, reason, 52),
	OFFSET(frame_outcome, miss_cause, 56),
	OFFSET(frame_outcome, placement, 60),
	OFFSET(frame_outcome, time_source, 64),
	OFFSET(frame_outcome, percent_scanned, 68),
	OFFSET(frame_outcome, crtc_sequence, 72),
	OFFSET(frame_outcome, flags, 76),
	OFFSET(frame_outcome, blocking_plane, 80),
	OFFSET(frame_record, timestamps, 0),
	OFFSET(frame_record, outcome, 128),
	OFFSET(damage, is_full, 0),
	OFFSET(damage, count, 4),
	OFFSET(damage, boxes, 8),
	OFFSET(vote, frame_number, 0),
	OFFSET(vote, member_count, 8),
	OFFSET(vote, not_ready_count, 12),
	OFFSET(vote, ready_mask, 16),
	OFFSET(vote, oldest_frame, 24),
	OFFSET(vote, needed_by_ns, 32),
	OFFSET(vote, transit_ns, 40),
	OFFSET(vote, released_frame, 48),
	OFFSET(vote, shown_frame, 56),
	OFFSET(vote, shown_at_frame, 64),
	OFFSET(vote, blocking_plane, 72),
	OFFSET(output_state, clock, 0),
	OFFSET(output_state, epoch, 24),
	OFFSET(output_state, latch_margin_ns, 48),
	OFFSET(output_state, prepare_margin_ns, 56),
	OFFSET(output_state, busy_refresh, 64),
	OFFSET(output_state, nominal_numerator, 72),
	OFFSET(output_state, nominal_denominator, 80),
	OFFSET(output_state, width, 88),
	OFFSET(output_state, height, 92),
	OFFSET(output_state, rotation, 96),
	OFFSET(output_state, can_tear, 100),
	OFFSET(output_state, time_source, 104),
	OFFSET(output_state, name, 108),
	OFFSET(plane_stack, count, 0),
	OFFSET(plane_stack, planes, 8),
	OFFSET(output_page, features, 0),
	OFFSET(output_page, state, 8),
	OFFSET(output_page, alive_until_ns, 784),
	OFFSET(output_page, stack, 792),
	OFFSET(output_page, has_input, 15136),
	OFFSET(schedule_request, length_us, 0),
	OFFSET(schedule_request, fields, 4),
	OFFSET(schedule_request, period, 8),
	OFFSET(schedule_request, offset_us, 12),
	OFFSET(schedule_request, phase, 16),
	OFFSET(schedule_request, fallback_us, 20),
	OFFSET(schedule_request, caution, 24),
	OFFSET(schedule_request, caution_serial, 28),
	OFFSET(present_entry, timestamps, 0),
	OFFSET(present_entry, required_features, 128),
	OFFSET(present_entry, buffer_slot, 136),
	OFFSET(present_entry, flags, 140),
	OFFSET(present_entry, source, 144),
	OFFSET(present_entry, destination, 160),
	OFFSET(present_entry, z, 176),
	OFFSET(present_entry, rotation, 180),
	OFFSET(present_entry, filter, 184),
	OFFSET(present_entry, color_space, 188),
	OFFSET(present_entry, alpha, 192),
	OFFSET(present_entry, tearing_threshold, 196),
	OFFSET(present_entry, overlapped, 200),
	OFFSET(present_entry, is_multi_plane, 204),
	OFFSET(present_entry, next_plane_index, 208),
	OFFSET(present_entry, next_entry_serial, 212),
	OFFSET(present_entry, fence_serial, 216),
	OFFSET(present_entry, damage, 224),
	OFFSET(trace_data, token, 0),
	OFFSET(trace_data, gpu_begin_ns, 8),
	OFFSET(trace_data, gpu_end_ns, 16),
	OFFSET(trace_data, span_count, 24),
	OFFSET(trace_data, spans, 32),
	OFFSET(request_page, features, 0),
	OFFSET(request_page, schedule, 8),
	OFFSET(request_page, awaited_refresh, 192),
	OFFSET(request_page, awaited_lead_ns, 200),
	OFFSET(request_page, started_token, 208),
	OFFSET(request_page, started_ns, 216),
	OFFSET(request_page, started_refresh, 224),
	OFFSET(request_page, ticks, 232),
	OFFSET(request_page, overruns, 240),
	OFFSET(request_page, tick_millihertz, 248),
	OFFSET(request_page, alive_ns, 256),
	OFFSET(request_page, resumed_token, 264),
	OFFSET(request_page, has_resumed, 272),
	OFFSET(request_page, result_waiter_count, 280),
	OFFSET(request_page, notify_requested, 284),
	OFFSET(request_page, latest_vote, 288),
	OFFSET(request_page, votes, 296),
	OFFSET(request_page, trace_data_write_count, 1352),
	OFFSET(request_page, ring_head, 4032),
	OFFSET(request_page, ring, 4096),
	OFFSET(request_page, trace_data, 20480),
	OFFSET(schedule_override, length_us, 0),
	OFFSET(schedule_override, period, 4),
	OFFSET(schedule_override, offset_us, 8),
	OFFSET(schedule_override, phase, 12),
	OFFSET(schedule_override, caution, 16),
	OFFSET(schedule_override, caution_serial, 20),
	OFFSET(pacing_params, work_ns, 0),
	OFFSET(pacing_params, lead_ns, 8),
	OFFSET(pacing_params, idle_lead_ns, 16),
	OFFSET(pacing_params, backlog_token, 24),
	OFFSET(pacing_params, backlog_origin_ns, 32),
	OFFSET(pacing_params, backlog_spacing_ns, 40),
	OFFSET(pacing_params, followed_lead_ns, 48),
	OFFSET(pacing_params, group_margin_ns, 56),
	OFFSET(pacing_params, last_shown_refresh, 64),
	OFFSET(pacing_params, followed_fields, 72),
	OFFSET(pacing_params, fallback_fields, 76),
	OFFSET(pacing_params, needs_prepare, 80),
	OFFSET(pacing_params, caution, 84),
	OFFSET(pacing_params, caution_serial, 88),
	OFFSET(pacing_params, overloaded, 92),
	OFFSET(last_flip, token, 0),
	OFFSET(last_flip, flip_count, 8),
	OFFSET(status_page, order, 0),
	OFFSET(status_page, z, 8),
	OFFSET(status_page, index, 12),
	OFFSET(status_page, output_index, 16),
	OFFSET(status_page, is_confined, 20),
	OFFSET(status_page, is_never_stale, 22),
	OFFSET(status_page, rectangle, 24),
	OFFSET(status_page, is_closed, 64),
	OFFSET(status_page, is_stalled, 68),
	OFFSET(status_page, stall_discard_count, 72),
	OFFSET(status_page, override, 80),
	OFFSET(status_page, replan_sequence, 184),
	OFFSET(status_page, result_sequence, 188),
	OFFSET(status_page, completed_present_count, 192),
	OFFSET(status_page, may_tear, 196),
	OFFSET(status_page, next_poll_refresh, 200),
	OFFSET(status_page, last_flip, 208),
	OFFSET(status_page, pacing_params, 280),
	OFFSET(status_page, vote, 672),
	OFFSET(status_page, releases, 936),
	OFFSET(status_page, records, 4096),
	OFFSET(trace_record, plane_id, 0),
	OFFSET(trace_record, buffer_slot, 8),
	OFFSET(trace_record, buffer_count, 12),
	OFFSET(trace_record, first_span, 16),
	OFFSET(trace_record, span_count, 24),
	OFFSET(trace_record, owner_uid, 28),
	OFFSET(trace_record, gpu_begin_ns, 32),
	OFFSET(trace_record, gpu_end_ns, 40),
	OFFSET(trace_record, record, 48),
	OFFSET(trace_plane_name, plane_id, 0),
	OFFSET(trace_plane_name, pid, 8),
	OFFSET(trace_plane_name, name, 12),
	OFFSET(trace_page, features, 0),
	OFFSET(trace_page, frames, 128),
	OFFSET(trace_page, spans, 2621576),
	OFFSET(trace_page, misses, 2949264),
	OFFSET(trace_page, names, 3031192),
};

START_TEST(members_keep_their_offsets)
{
	ck_assert_int_eq(PROTOCOL_VERSION, 2);
	for (int i = 0; i < COUNT(offsets); i++)
		ck_assert_msg(offsets[i].actual == offsets[i].expected,
		              "%s is at %zu; expected %zu", offsets[i].name, offsets[i].actual,
		              offsets[i].expected);
}
END_TEST

struct old_value {
	uint64_t first;
};

struct new_value {
	uint64_t first, added;
};

START_TEST(value_grows_within_its_capacity)
{
	union {
		SEQCOUNT_LATCH(struct old_value, 32) old_latch;
		SEQCOUNT_LATCH(struct new_value, 32) new_latch;
	} page = { 0 };
	struct old_value old_value = { 1 };
	struct new_value new_value;

	/* Two writes each, to use both copies. */
	for (int i = 0; i < 2; i++, old_value.first++) {
		seqcount_latch_write(&page.old_latch, &old_value);
		ck_assert(seqcount_latch_read(&page.new_latch, &new_value));
		ck_assert_uint_eq(new_value.first, old_value.first);
		ck_assert_uint_eq(new_value.added, 0);
	}
	for (new_value.added = 7; new_value.first < 4; new_value.first++) {
		seqcount_latch_write(&page.new_latch, &new_value);
		ck_assert(seqcount_latch_read(&page.old_latch, &old_value));
		ck_assert_uint_eq(old_value.first, new_value.first);
	}
}
END_TEST

#define STRESS_READ_COUNT 20000
#define STRESS_WORD_COUNT 32

/* A consistent value has the same number in every word. */
struct stress_value {
	uint64_t words[STRESS_WORD_COUNT];
};

struct stress {
	SEQCOUNT_LATCH(struct stress_value, sizeof(struct stress_value)) latch;
	struct {
		SEQLOCK(struct stress_value, sizeof(struct stress_value));
	} slot;
	struct vote_ring votes;
	atomic_bool is_done;
};

static void *run_writer(void *argument)
{
	struct stress *stress = argument;

	for (uint64_t number = 1; !stress->is_done; number++) {
		struct stress_value value;

		for (int i = 0; i < STRESS_WORD_COUNT; i++)
			value.words[i] = number;
		seqcount_latch_write(&stress->latch, &value);
		seqlock_write(&stress->slot, number, &value);
		/* A link rewrites the slot of one frame whenever it merges another vote. */
		vote_write(&stress->votes, &(struct vote){ .frame_number = 1,
		                                           .ready_mask = number,
		                                           .shown_at_frame = (int64_t)number });
	}
	return NULL;
}

static bool is_consistent(const struct stress_value *value)
{
	for (int i = 1; i < STRESS_WORD_COUNT; i++)
		if (value->words[i] != value->words[0])
			return false;
	return true;
}

START_TEST(readers_never_get_a_torn_value)
{
	static struct stress stress;
	int latch_count = 0, slot_count = 0, vote_count = 0, torn_count = 0;
	struct stress_value value;
	struct vote vote;
	pthread_t writer;

	ck_assert_int_eq(pthread_create(&writer, NULL, run_writer, &stress), 0);
	while (!stress.slot.sequence)
		sched_yield();
	while (min64(min64(latch_count, slot_count), vote_count) < STRESS_READ_COUNT) {
		if (seqcount_latch_read(&stress.latch, &value)) {
			latch_count++;
			torn_count += !is_consistent(&value);
		}

		uint64_t sequence = seqlock_read(&stress.slot, &value);
		if (sequence) {
			slot_count++;
			torn_count += !is_consistent(&value) || value.words[0] != sequence;
		}
		if (vote_read(&stress.votes, 1, &vote)) {
			vote_count++;
			torn_count += vote.ready_mask != (uint64_t)vote.shown_at_frame;
		}
	}
	stress.is_done = true;
	pthread_join(writer, NULL);
	ck_assert_int_eq(torn_count, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, members_keep_their_offsets);
	tcase_add_test(tests, value_grows_within_its_capacity);
	tcase_add_test(tests, readers_never_get_a_torn_value);
}
