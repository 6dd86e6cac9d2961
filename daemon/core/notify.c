#include "daemon/core/notify.h"

#include "daemon/core/followers.h"

void plane_notify_results(const struct scheduler *scheduler, struct plane *plane)
{
	struct request_page *request = plane->config.request;

	plane->config.status->result_sequence++;
	if (request->result_waiter_count)
		scheduler->ops->wake_futex(scheduler->user_data,
		                           &plane->config.status->result_sequence);
	if (request->notify_requested && atomic_exchange(&request->notify_requested, 0))
		scheduler->ops->notify_client(scheduler->user_data, plane);
}

void notify_clients(const struct scheduler *scheduler, int64_t now_ns)
{
	for_each_plane(plane, &scheduler->planes) {
		if (plane->needs_notify) {
			plane->needs_notify = false;
			plane_publish_pacing_params(plane, now_ns);
			plane_notify_results(scheduler, plane);
		}
		if (!LIST_EMPTY(&plane->followers))
			leader_update_followers(scheduler, plane);
	}
}
