#include "client-lib/state/sleep.h"

#include "client-lib/state/liveness.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <inttypes.h>

/* A futex waiter is not woken when the daemon dies, so it must poll the connection this often. */
#define MAX_SLEEP_NS (SECOND / 2)

int deadline_from_timeout(int64_t timeout_ns, int64_t now_ns, int64_t *deadline_ns)
{
	if (timeout_ns < 0)
		return fail_with(-EINVAL,
		                 "timeout_ns is %" PRId64
		                 ", and must not be negative; FPX_FOREVER disables the timeout",
		                 timeout_ns);
	*deadline_ns = timeout_ns > NEVER - now_ns ? NEVER : now_ns + timeout_ns;
	return 0;
}

int fail_timed_out(const char *subject)
{
	return fail_with(-ETIMEDOUT, "timed out waiting for %s", subject);
}

static void sleep_on_futex(struct fpx_plane *plane, const _Atomic uint32_t *word, uint32_t expected,
                           int64_t until_ns)
{
	plane_unlock(plane);
	os_futex_wait(word, expected, min64(until_ns, os_get_time_ns() + MAX_SLEEP_NS));
	plane_lock(plane);
}

void sleep_until_replan(struct fpx_plane *plane, uint32_t replan_sequence, int64_t until_ns)
{
	sleep_on_futex(plane, &plane->connection.status->replan_sequence, replan_sequence,
	               until_ns);
}

static int check_can_sleep(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                           const char *subject)
{
	int error = plane_poll_connection_locked(plane, now_ns);

	return error || now_ns < deadline_ns ? error : fail_timed_out(subject);
}

int sleep_until_result(struct fpx_plane *plane, uint32_t result_sequence, int64_t now_ns,
                       int64_t deadline_ns, const char *subject)
{
	int error = check_can_sleep(plane, now_ns, deadline_ns, subject);

	if (error)
		return error;
	plane->connection.request->result_waiter_count++;
	sleep_on_futex(plane, &plane->connection.status->result_sequence, result_sequence,
	               deadline_ns);
	plane->connection.request->result_waiter_count--;
	return 0;
}

/*
 * The library cannot change result_sequence, because the status page is read-only. So it announces
 * the buffers that it frees on a second futex, and a waiter sleeps on both if the daemon has any.
 */
int sleep_until_buffer_release(struct fpx_plane *plane, uint32_t sequence, int64_t now_ns,
                               int64_t deadline_ns)
{
	struct plane_swapchain *swapchain = &plane->state->swapchain;
	uint32_t library_sequence = swapchain->sequence;

	swapchain_reclaim_buffers(plane, now_ns);
	if (library_sequence != swapchain->sequence)
		return 0;

	int error = check_can_sleep(plane, now_ns, deadline_ns, "a free buffer");

	if (error || sequence != swapchain_get_sequence(plane))
		return error;

	const _Atomic uint32_t *words[] = { &plane->connection.status->result_sequence,
		                            &swapchain->sequence };
	const uint32_t expected[] = { sequence - swapchain->sequence, swapchain->sequence };

	swapchain->has_waiter = true;
	if (swapchain_count_library_buffers(plane) == swapchain_count_buffers(plane)) {
		swapchain->needs_wake_on_present = true;
		sleep_on_futex(plane, words[1], expected[1], deadline_ns);
		return 0;
	}
	plane->connection.request->result_waiter_count++;
	plane_unlock(plane);
	os_futex_wait_either(words, expected, min64(deadline_ns, now_ns + MAX_SLEEP_NS));
	plane_lock(plane);
	plane->connection.request->result_waiter_count--;
	return 0;
}
