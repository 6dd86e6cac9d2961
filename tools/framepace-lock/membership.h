/* Tracks the range of frames for which each channel is a member of the group. */
#pragma once

#include "tools/framepace-lock/cluster.h"

/* Updates and returns the sender's channel. Returns NULL if its votes must be ignored. */
struct channel *membership_handle_message(struct cluster *cluster, const wire_message *message,
                                          struct clock_sample now);

/*
 * Joins the group when due, drops channels that timed out, and reports changes. Call it several
 * times per timeout.
 */
void membership_tick(struct cluster *cluster, struct clock_sample now);

/* Restarts discovery as a non-member, after the local frame numbers have jumped. */
void membership_restart(struct cluster *cluster, struct clock_sample now);

/* Announces the frame at which this node leaves. Does nothing if it has already. */
void membership_leave(struct cluster *cluster, struct clock_sample now);

/* After membership_leave(): whether this node's last frame has been audited. */
bool membership_has_left(const struct cluster *cluster);
