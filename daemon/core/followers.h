/*
 * A follower is a clock-only plane that takes its interval and lead from the active image plane
 * called config.leader_name. While there is no such plane, its own schedule applies.
 */
#pragma once

#include "daemon/core/state.h"

/* Both do nothing for a plane whose config.leader_name is empty. */
void follower_add(struct scheduler *scheduler, struct plane *follower);
void follower_remove(struct plane *follower);

/* Call these when an image plane becomes active, and when it stops being active. */
void leader_attach_followers(struct scheduler *scheduler, struct plane *leader);
void leader_detach_followers(struct scheduler *scheduler, struct plane *leader);

/* Stores the leader's interval and lead for other users' followers. */
void leader_sample_schedule(struct scheduler *scheduler, const struct plane *leader);

/*
 * Publishes the leader's interval and lead to each follower that has other values. The lead can
 * change with every frame, so only followers of the same user or of root get the live values.
 */
void leader_update_followers(const struct scheduler *scheduler, const struct plane *leader);
