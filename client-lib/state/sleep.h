/* Sleeps on a plane's futexes. Each sleep drops the plane's lock, and may return early. */
#pragma once

#include "client-lib/state/plane.h"

/* Fails with -EINVAL for a negative timeout_ns. Needs no lock. */
int deadline_from_timeout(int64_t timeout_ns, int64_t now_ns, int64_t *deadline_ns);

/* Returns -ETIMEDOUT. `subject` completes "timed out waiting for ...". */
int fail_timed_out(const char *subject);

/* Sleeps while the status page has this replan_sequence, until until_ns at the latest. */
void sleep_until_replan(struct fpx_plane *plane, uint32_t replan_sequence, int64_t until_ns);

/*
 * Sleeps while the status page has this result_sequence. Fails instead with -EPIPE, or with
 * -ETIMEDOUT if now_ns has reached deadline_ns.
 */
int sleep_until_result(struct fpx_plane *plane, uint32_t result_sequence, int64_t now_ns,
                       int64_t deadline_ns, const char *subject);

/* The same, while swapchain_get_sequence() returns `sequence`. */
int sleep_until_buffer_release(struct fpx_plane *plane, uint32_t sequence, int64_t now_ns,
                               int64_t deadline_ns);
