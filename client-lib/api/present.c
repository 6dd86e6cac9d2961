/*
 * fpx_present() is a transaction over one or more planes. It locks them, validates each part into
 * the unpublished entry of its plane's ring, and sends the fences. Only then does it consume tokens
 * and buffers and publish the entries, so a failure changes nothing.
 */
#include "client-lib/api/arguments.h"
#include "client-lib/api/present_entry.h"
#include "client-lib/plan/frame.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/restore/reconnect_thread.h"
#include "client-lib/restore/resubmit.h"
#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/fences.h"
#include "client-lib/state/liveness.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"

#include <string.h>

struct transaction {
	const void *user_parts; /* an array of the caller's version of struct fpx_present_plane */
	size_t part_size;
	size_t part_count;
	uint32_t tearing_threshold;
	int64_t now_ns;
	bool has_fences;
	bool is_interrupted_by_restart; /* a plane is not in CONNECTION_CONNECTED */
	bool needs_reconnect_thread;    /* has work that it may not know of */
	/* The latest target among the tokens. Parts that have no token get this one. */
	const struct frame_plan *latest_plan;
	const struct fpx_plane *latest_plane;
	struct fpx_plane **planes; /* in locking order: by output, then by address */
};

static const struct fpx_present_plane *get_user_part(const struct transaction *transaction,
                                                     size_t index)
{
	return (const void *)((const char *)transaction->user_parts +
	                      index * transaction->part_size);
}

/* Converts a part of another size into *storage. Returns NULL if that fails. */
static const struct fpx_present_plane *load_part(const struct transaction *transaction,
                                                 size_t index, struct fpx_present_plane *storage)
{
	const struct fpx_present_plane *user_part = get_user_part(transaction, index);

	if (transaction->part_size == sizeof(*storage))
		return user_part;
	return read_user_struct(storage, user_part) ? NULL : storage;
}

/* Only a strict swap group synchronizes the flips of two outputs. */
static bool can_present_together(const struct fpx_plane *a, const struct fpx_plane *b)
{
	return plane_get_output_index(a) == plane_get_output_index(b) ||
	       (a->group_name[0] && !strcmp(a->group_name, b->group_name) &&
	        !(a->options.flags & FPX_PLANE_GROUP_LOOSE));
}

/* Inserts the plane of part `index` into transaction->planes. */
static int add_plane(struct transaction *transaction, size_t index)
{
	struct fpx_plane **planes = transaction->planes;
	struct fpx_present_plane storage;
	uint32_t size = get_user_part(transaction, index)->size;

	if (size != transaction->part_size)
		return fail_with(-EINVAL, "planes[%zu].size is %u; expected %zu, as in planes[0]",
		                 index, size, transaction->part_size);

	const struct fpx_present_plane *part = load_part(transaction, index, &storage);
	if (!part)
		return -E2BIG;

	struct fpx_plane *plane = part->plane;
	size_t position = index;

	planes[index] = plane;
	if (!plane)
		return fail_with(-EINVAL, "planes[%zu].plane is NULL", index);
	if (plane_is_clock_only(plane))
		return plane_check_has_image(plane, "frames to present");
	if (index && !can_present_together(plane, planes[0]))
		return fail_with(
			-EXDEV,
			"the planes \"%s\" and \"%s\" must be on one output, or in one strict "
			"swap group",
			planes[0]->name, plane->name);
	for (; position && plane_is_locked_before(plane, planes[position - 1]); position--)
		planes[position] = planes[position - 1];
	if (position && planes[position - 1] == plane)
		return fail_with(-EINVAL, "the plane \"%s\" is in the present twice", plane->name);
	planes[position] = plane;
	return plane_poll_connection(plane, transaction->now_ns);
}

static bool has_implicit_fence(const struct fpx_present_plane *part)
{
	return !(part->flags & FPX_PRESENT_FENCE) && part->buffer &&
	       part->buffer->has_implicit_fences;
}

static int write_part(struct transaction *transaction, size_t index)
{
	struct fpx_present_plane storage;
	const struct fpx_present_plane *part = load_part(transaction, index, &storage);
	struct present_entry *entry = plane_get_next_entry(part->plane);
	const struct frame_plan *plan = &entry->timestamps.start.plan;
	int error = write_present_entry(part, index, entry);

	if (error)
		return error;
	entry->tearing_threshold = transaction->tearing_threshold;
	transaction->has_fences |= part->flags & FPX_PRESENT_FENCE || has_implicit_fence(part);
	if (__builtin_expect(part->plane->state->reconnection.state != CONNECTION_CONNECTED, false))
		transaction->is_interrupted_by_restart = true;
	if (part->token && (!transaction->latest_plan ||
	                    plan->display_ns > transaction->latest_plan->display_ns)) {
		transaction->latest_plan = plan;
		transaction->latest_plane = part->plane;
	}
	return 0;
}

static int send_fence(const struct transaction *transaction, size_t index)
{
	struct fpx_present_plane storage;
	const struct fpx_present_plane *part = load_part(transaction, index, &storage);
	struct present_entry *entry = plane_get_next_entry(part->plane);
	const struct frame_plan *plan =
		part->token ? &entry->timestamps.start.plan : transaction->latest_plan;

	return fences_send(part->plane, entry,
	                   part->flags & FPX_PRESENT_FENCE ? part->fence_fd : -1,
	                   has_implicit_fence(part) ? part->buffer : NULL, plan->deadline_ns);
}

/* For a part that has no token. Not inlined, to keep its locals out of present_one_part(). */
static __attribute__((noinline)) void issue_implicit_token(struct fpx_plane *plane,
                                                           const struct fpx_plane *latest_plane,
                                                           const struct frame_plan *latest_plan,
                                                           int64_t now_ns,
                                                           struct frame_start *start)
{
	struct frame_plan plan = *latest_plan;
	struct schedule schedule;

	plane_read_schedule(plane, &schedule);
	/* The other plane is on another output, or only one of the two has been restored. */
	if (plane->state->output_page_id != latest_plane->state->output_page_id)
		plan.refresh = plan.frame_number - schedule.output.epoch.frame_number_offset;
	if (plane_get_output_index(plane) == plane_get_output_index(latest_plane))
		plan_retarget(&plan, &schedule.output.clock, &schedule.output.epoch);
	issue_timed_token(plane, &schedule,
	                  (struct timed_target){ plan.refresh, plan.target_ns, 0 }, now_ns, start);
}

/* Consumes the token and the buffer of the plane's unpublished entry. */
static void commit_entry(const struct transaction *transaction, struct fpx_plane *plane,
                         struct present_entry *entry)
{
	uint64_t token = entry->timestamps.start.token;

	if (!token) {
		issue_implicit_token(plane, transaction->latest_plane, transaction->latest_plan,
		                     transaction->now_ns, &entry->timestamps.start);
		token = entry->timestamps.start.token;
	}
	entry->overlapped = token != plane->state->tokens.history.token;
	if (entry->buffer_slot != NO_BUFFER)
		swapchain_mark_presented(plane, entry);
	if (token_mark_presented(plane, token, transaction->now_ns))
		poll_fd_update(plane);
}

static bool needs_doorbell(const struct transaction *transaction, const struct fpx_plane *plane,
                           const struct frame_plan *plan)
{
	const struct status_page *status = plane->connection.status;
	int64_t next_poll_refresh = status->next_poll_refresh;
	bool is_late = transaction->now_ns > plan->deadline_ns;

	if (is_late && transaction->tearing_threshold && status->may_tear)
		return true;
	if (next_poll_refresh <= plan->refresh || !is_late)
		return next_poll_refresh > plan->refresh;

	struct output_state output = plane_get_output_state(plane);
	int64_t margin_ns = plan->display_ns - plan->deadline_ns;

	return next_poll_refresh >
	       get_refresh_after(&output.clock, transaction->now_ns + margin_ns);
}

/* Publishes the entries of one output's planes, linked in a circular list. */
static void publish_entries(struct transaction *transaction, struct fpx_plane *const *planes,
                            size_t plane_count)
{
	struct present_entry *entry = NULL;
	bool should_ring = false;

	/* In reverse, so that the next loop starts with the entry of planes[0]. */
	for (size_t i = plane_count; i--;) {
		plane_link_next_entry(planes[i], planes[i + 1 < plane_count ? i + 1 : 0]);
		entry = plane_get_next_entry(planes[i]);
		commit_entry(transaction, planes[i], entry);
	}
	/* present_ns must include the duration of a slow present, for the pacer to allow for it. */
	if (transaction->part_count > 1 || transaction->has_fences)
		transaction->now_ns = os_get_time_ns();
	for (size_t i = 0; i < plane_count; i++) {
		if (i)
			entry = plane_get_next_entry(planes[i]);
		entry->timestamps.present_ns = transaction->now_ns;
		planes[i]->connection.request->ring_head++;
		should_ring = should_ring ||
		              needs_doorbell(transaction, planes[i], &entry->timestamps.start.plan);
	}
	if (should_ring)
		os_ring_doorbell(&planes[0]->connection);
}

/* Unique among the processes that share a plane. */
static uint64_t allocate_transaction_id(const struct transaction *transaction)
{
	static _Atomic uint32_t transaction_count;

	return transaction->part_count > 1
	               ? (uint64_t)os_get_process_id() << 32 | ++transaction_count
	               : 0;
}

/* Retains what a restart needs for a part, besides its entry. Call after commit_entry(). */
static struct present_info retain_part(struct transaction *transaction,
                                       const struct fpx_present_plane *part,
                                       uint64_t transaction_id)
{
	struct fpx_plane *plane = part->plane;
	struct present_info info = { plane->state->tokens.last_presented, transaction_id,
		                     transaction->part_count,
		                     .has_implicit_fence = has_implicit_fence(part) };

	if (part->flags & FPX_PRESENT_FENCE) {
		info.fence_pid = os_get_process_id();
		fences_retain(plane, info.token, part->fence_fd);
		/* No other process has the fence, so a forked child needs its own thread. */
		transaction->needs_reconnect_thread |= plane->fence_pid != info.fence_pid;
		plane->fence_pid = info.fence_pid;
	}
	return info;
}

static void retain_published_parts(struct transaction *transaction)
{
	uint64_t transaction_id = allocate_transaction_id(transaction);

	for (size_t i = 0; i < transaction->part_count; i++) {
		struct fpx_present_plane storage;
		const struct fpx_present_plane *part = load_part(transaction, i, &storage);
		uint32_t serial = part->plane->connection.request->ring_head - 1;

		*plane_get_present_info(part->plane, serial) =
			retain_part(transaction, part, transaction_id);
	}
}

/* Whether no daemon could accept the plane's entry now, or an earlier frame has to precede it. */
static bool must_save_entry(const struct fpx_plane *plane)
{
	uint32_t slot = plane_get_next_entry(plane)->buffer_slot;

	return plane->state->reconnection.state == CONNECTION_DISCONNECTED ||
	       saved_frames_get_count(plane) ||
	       (slot != NO_BUFFER &&
	        swapchain_get_slot(plane, slot)->registration == BUFFER_NEEDS_IMPORT);
}

/* Returns false if the entries can be published instead. */
static bool save_entries(struct transaction *transaction)
{
	struct fpx_plane *const *planes = transaction->planes;
	uint64_t transaction_id = allocate_transaction_id(transaction);
	bool must_save = false;

	for (size_t i = 0; i < transaction->part_count; i++)
		must_save |= must_save_entry(planes[i]);
	if (!must_save)
		return false;
	for (size_t i = 0; i < transaction->part_count; i++)
		commit_entry(transaction, planes[i], plane_get_next_entry(planes[i]));
	for (size_t i = 0; i < transaction->part_count; i++) {
		struct fpx_present_plane storage;
		const struct fpx_present_plane *part = load_part(transaction, i, &storage);
		struct plane_reconnection *reconnection = &part->plane->state->reconnection;
		struct present_entry *entry = plane_get_next_entry(part->plane);
		struct present_info info = retain_part(transaction, part, transaction_id);

		entry->timestamps.present_ns = transaction->now_ns;
		saved_frames_add(part->plane, entry, &info);
		if (reconnection->state == CONNECTION_CONNECTED) {
			reconnection->state = CONNECTION_RESTORING;
			transaction->needs_reconnect_thread = true;
		}
	}
	resubmit_saved_frames(planes, transaction->part_count, PLANE_SET_PARTIAL);
	return true;
}

static int present_locked(struct transaction *transaction)
{
	struct fpx_plane *const *planes = transaction->planes;
	size_t part_count = transaction->part_count;
	int error;

	for (size_t i = 0; i < part_count; i++)
		if ((error = write_part(transaction, i)))
			return error;
	if (!transaction->latest_plan)
		return fail_with(-EINVAL, "a present needs a token; get one by waiting for ORIGIN, "
		                          "or from fpx_begin_timed_frame()");
	if (transaction->is_interrupted_by_restart && save_entries(transaction))
		return 0;
	for (size_t i = 0; transaction->has_fences && i < part_count; i++)
		if ((error = send_fence(transaction, i)))
			return error;
	for (size_t begin = 0, end = 1; begin < part_count; begin = end++) {
		while (end < part_count &&
		       plane_get_output_index(planes[end]) == plane_get_output_index(planes[begin]))
			end++;
		publish_entries(transaction, planes + begin, end - begin);
	}
	if (part_count > 1 || transaction->has_fences)
		retain_published_parts(transaction);
	return 0;
}

/* `planes` is scratch space for part_count pointers. */
static int present_parts(const void *user_parts, size_t part_size, size_t part_count,
                         uint32_t tearing_threshold, struct fpx_plane **planes)
{
	struct transaction transaction = { user_parts,        part_size,        part_count,
		                           tearing_threshold, os_get_time_ns(), .planes = planes };
	int error;

	for (size_t i = 0; i < part_count; i++)
		if ((error = add_plane(&transaction, i)))
			return error;
	for (size_t i = 0; i < part_count; i++)
		plane_lock(planes[i]);
	error = present_locked(&transaction);
	for (size_t i = 0; i < part_count; i++)
		plane_unlock(planes[i]);
	for (size_t i = 0; transaction.needs_reconnect_thread && i < part_count; i++)
		reconnect_thread_wake(planes[i]->display);
	return error;
}

/* The usual case, for which the compiler removes the loops and the size conversion. */
static __attribute__((flatten)) int present_one_part(const struct fpx_present_plane *part,
                                                     uint32_t tearing_threshold)
{
	struct fpx_plane *plane;

	return present_parts(part, sizeof(*part), 1, tearing_threshold, &plane);
}

static __attribute__((noinline)) int
check_and_present(const struct fpx_present_plane *planes, size_t count,
                  const struct fpx_present_options *user_options)
{
	struct fpx_present_options options = { 0 };
	int error = user_options ? read_user_struct(&options, user_options) : 0;

	if (!planes)
		return fail_with(-EINVAL, "fpx_present: planes is NULL");
	if (error)
		return error;
	if (!count || count > MAX_IMAGE_PLANES)
		return fail_with(
			-EINVAL,
			"count is %zu; a present has 1 to %d planes. To hide a plane, present "
			"it with no buffer",
			count, MAX_IMAGE_PLANES);
	if (options.tearing_threshold > 100)
		return fail_with(-EINVAL,
		                 "options.tearing_threshold is %u; expected a percentage, 0 to 100",
		                 options.tearing_threshold);
	if (count == 1 && planes->size == sizeof(*planes))
		return present_one_part(planes, options.tearing_threshold);
	if (check_user_struct(planes))
		return -EINVAL;

	struct fpx_plane *sorted_planes[MAX_IMAGE_PLANES];

	return present_parts(planes, planes->size, count, options.tearing_threshold, sorted_planes);
}

int fpx_present(const struct fpx_present_plane *planes, size_t count,
                const struct fpx_present_options *options)
{
	if (planes && count == 1 && planes->size == sizeof(*planes) && !options)
		return present_one_part(planes, 0);
	return check_and_present(planes, count, options);
}
