/*
 * How long before a vblank the frame thread must act.
 *
 *     prepare phase      latch             commit returns        device latches        vblank
 *       |-- prepare time --|- lateness + cost -|- unmeasured delay -|- hardware latch lead -|
 *
 * The prepare phase is skipped if no plane needs composition or a test commit.
 */
#pragma once

#include "daemon/core/peak.h"
#include "daemon/types/backend_info.h"

/*
 * An increase is published to clients immediately. The frame thread uses previous_ns for refreshes
 * before from_refresh, whose deadlines are already issued.
 */
struct margin {
	int64_t published_ns;
	int64_t previous_ns;
	int64_t from_refresh;
};

struct margins {
	struct latch_costs costs;
	int64_t refresh_ns;
	int plane_count; /* of the last margins_update() */
	struct peak lateness, unmeasured_delay, prepare_time;
	struct margin latch, prepare;
};

struct commit_timing {
	int64_t planned_ns, started_ns, finished_ns;
	int64_t vblank_ns; /* of its target refresh */
	int changed_planes;
};

void margins_init(struct margins *margins, const struct latch_costs *costs, int64_t refresh_ns,
                  int64_t pixel_count, int64_t now_ns);

/* The minimum time from the start of a one-plane commit to a vblank that it can reach. */
int64_t margins_get_min_lead_ns(const struct margins *margins);

/* Whether the commit returned at least hardware_latch_lead_ns before its vblank. */
bool margins_commit_was_timely(const struct margins *margins, const struct commit_timing *timing);

/* Whether missed commits have increased the latch margin to its maximum. */
bool margins_are_at_maximum(const struct margins *margins);
void margins_reset_unmeasured_delay(struct margins *margins, int64_t now_ns);

void margins_observe_commit(struct margins *margins, const struct commit_timing *timing,
                            bool missed, int64_t now_ns);
void margins_observe_lateness(struct margins *margins, int64_t lateness_ns, int64_t now_ns);
void margins_observe_prepare(struct margins *margins, int64_t duration_ns, int64_t now_ns);

/* Whether a measured peak has used up its margin, including the guard time. */
bool margins_are_exceeded(const struct margins *margins);
bool margins_can_decrease(const struct margins *margins);

/* Sizes the margins for a commit of plane_count KMS planes. Increases apply from from_refresh. */
void margins_update(struct margins *margins, int plane_count, int64_t from_refresh);

void margin_update(struct margin *margin, int64_t required_ns, int64_t max_ns,
                   int64_t from_refresh);

static inline int64_t margin_get_ns(const struct margin *margin, int64_t refresh)
{
	return refresh >= margin->from_refresh ? margin->published_ns
	                                       : min64(margin->previous_ns, margin->published_ns);
}
