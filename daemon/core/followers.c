#include "daemon/core/followers.h"

#include "protocol/timing/schedule.h"

#include <stdlib.h>
#include <string.h>

#define LEAD_TOLERANCE_NS (20 * MICROSECOND)

static void publish_params(const struct scheduler *scheduler, const struct plane *follower,
                           const struct pacing_params *params)
{
	struct status_page *status = follower->config.status;
	struct pacing_params published;

	seqcount_latch_read(&status->pacing_params, &published);
	if (params->followed_fields == published.followed_fields &&
	    llabs(params->followed_lead_ns - published.followed_lead_ns) < LEAD_TOLERANCE_NS)
		return;
	seqcount_latch_write(&status->pacing_params, params);
	status->replan_sequence++;
	scheduler->ops->wake_futex(scheduler->user_data, &status->replan_sequence);
}

static bool is_leader_of(const struct plane *plane, const struct plane *follower)
{
	return plane_is_active(plane) && !strcmp(plane->config.name, follower->config.leader_name);
}

void follower_add(struct scheduler *scheduler, struct plane *follower)
{
	if (!*follower->config.leader_name)
		return;
	for_each_plane(plane, &scheduler->planes) {
		if (is_leader_of(plane, follower)) {
			LIST_INSERT_HEAD(&plane->followers, follower, follower_link);
			return;
		}
	}
	LIST_INSERT_HEAD(&scheduler->leaderless_followers, follower, follower_link);
}

void follower_remove(struct plane *follower)
{
	if (*follower->config.leader_name)
		LIST_REMOVE(follower, follower_link);
}

static struct leader_schedule read_leader_schedule(const struct scheduler *scheduler,
                                                   const struct plane *leader)
{
	struct schedule_request request = plane_read_schedule_request(leader);
	struct frame_interval interval =
		get_requested_interval(&request, scheduler->timing.model.clock.period_ns, false);

	return (struct leader_schedule){
		.lead_ns = clamp64(leader->config.request->awaited_lead_ns, 0, 4 * MAX_LEAD_NS),
		.fields = max64(interval.fields, leader->pacing->params.fallback_fields),
	};
}

void leader_sample_schedule(struct scheduler *scheduler, const struct plane *leader)
{
	scheduler->publication.leaders[leader->config.index] =
		read_leader_schedule(scheduler, leader);
}

void leader_attach_followers(struct scheduler *scheduler, struct plane *leader)
{
	struct plane *follower = LIST_FIRST(&scheduler->leaderless_followers);

	leader_sample_schedule(scheduler, leader);
	for (struct plane *next; follower; follower = next) {
		next = LIST_NEXT(follower, follower_link);
		if (is_leader_of(leader, follower)) {
			LIST_REMOVE(follower, follower_link);
			LIST_INSERT_HEAD(&leader->followers, follower, follower_link);
		}
	}
}

void leader_detach_followers(struct scheduler *scheduler, struct plane *leader)
{
	struct plane *follower;

	while ((follower = LIST_FIRST(&leader->followers))) {
		LIST_REMOVE(follower, follower_link);
		LIST_INSERT_HEAD(&scheduler->leaderless_followers, follower, follower_link);
		publish_params(scheduler, follower, &(struct pacing_params){ 0 });
	}
}

void leader_update_followers(const struct scheduler *scheduler, const struct plane *leader)
{
	struct leader_schedule live = read_leader_schedule(scheduler, leader);
	const struct plane *follower;

	LIST_FOREACH(follower, &leader->followers, follower_link) {
		uint32_t uid = follower->config.owner_uid;
		struct leader_schedule schedule =
			uid == leader->config.owner_uid || uid == 0
				? live
				: scheduler->publication.leaders[leader->config.index];

		publish_params(scheduler, follower,
		               &(struct pacing_params){ .followed_fields = schedule.fields,
		                                        .followed_lead_ns = schedule.lead_ns });
	}
}
