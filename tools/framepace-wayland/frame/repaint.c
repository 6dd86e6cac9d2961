/*
 * Frame callbacks are sent at ORIGIN. The next commit of a surface that received one is its
 * "response". The response is presented with that ORIGIN's token after composition, so the pacer
 * measures the client's work and the bridge's together.
 *
 * Any other commit uses a timed token for the next open refresh, which the pacer ignores. A timed
 * token would abandon a started ORIGIN token and occupy its refresh. So while a response is
 * expected, other changes, such as cursor motion, are deferred to the response's present.
 *
 * A response that takes interval_ns or more also uses a timed token. Its cause is slow rendering,
 * a video player with its own clock, or the end of an idle period. Pacing helps none of these, and
 * the last two would distort the pacer's estimate. After MAX_SLOW_RESPONSES in a row, callbacks are
 * sent immediately, until a response is fast again.
 *
 * In a swap group, callbacks carry content_ns, so that all members draw the same instant. In a
 * strict group a slow response keeps its token, because the other members wait for that frame.
 */
#include "tools/framepace-wayland/frame/repaint.h"

#include "protocol/util/timerfd.h"
#include "protocol/wire/limits.h"
#include "tools/common/tool.h"
#include "tools/framepace-wayland/frame/layer_assignment.h"
#include "tools/framepace-wayland/frame/watchdog.h"
#include "tools/framepace-wayland/protocols/presentation_time.h"
#include "tools/framepace-wayland/util/list.h"
#include "tools/framepace-wayland/util/wakeup.h"

#include <errno.h>
#include <unistd.h>

/* Input older than this is not reported as the cause of a frame. */
#define MAX_INPUT_AGE_NS (250 * MILLISECOND)
#define MAX_SLOW_RESPONSES 2
#define UNPACED_TOKEN UINT64_MAX /* marks a frame that was started without waiting for ORIGIN */
#define MAX_PENDING_PRESENTS (MAX_QUEUED_PRESENTS / 2)
#define MAX_PRESENTS_WITHOUT_CALLBACK 4
#define MAX_GROUP_HOLD_REFRESHES 31

/* Each successful present resets the state to REPAINT_IDLE. */
enum repaint_state {
	REPAINT_IDLE,              /* no frame is started */
	REPAINT_UNPACED_COMMIT,    /* no frame is started, and a commit must not wait for one */
	REPAINT_AWAITING_RESPONSE, /* the callbacks of `started` were sent */
	REPAINT_RESPONDED,
};

/* A present whose results have not all been reported to clients. */
struct pending_present {
	struct layer_frame frames[MAX_LAYERS];
	int count, reported_count;
};

static struct wl_display *display;
static const struct base_plane *base_plane;

static struct repaint {
	int timer_fd;
	int64_t timer_ns;
	struct wl_event_source *timer_source;

	enum repaint_state state;
	bool needs_repaint;       /* the scene has changed since last_presented */
	struct fpx_frame started; /* its token is 0 unless is_frame_started() */
	struct fpx_frame last_presented;
	struct wl_list frame_callbacks;  /* to be sent at the next ORIGIN */
	uint64_t callback_present_count; /* present_count when frame_callbacks was last empty */
	int slow_response_count;         /* consecutive */
	int64_t input_ns;
	int64_t composition_ns;    /* the duration of the last composition */
	int64_t content_offset_ns; /* content time minus CLOCK_MONOTONIC; 0 outside a swap group */

	struct pending_present pending_presents[MAX_PENDING_PRESENTS];
	uint64_t present_count, completed_count;
} repaint;

static bool is_frame_started(void)
{
	return repaint.state == REPAINT_AWAITING_RESPONSE || repaint.state == REPAINT_RESPONDED;
}

void repaint_record_input(int64_t time_ns)
{
	if (!repaint.input_ns || time_ns - repaint.input_ns > MAX_INPUT_AGE_NS)
		repaint.input_ns = time_ns;
}

static void handle_repaint_request(struct wl_listener *listener, void *data)
{
	repaint.needs_repaint = true;
}

static void update_state_for_commit(const struct surface *surface, bool has_attach)
{
	if (is_frame_started()) {
		if (surface->callback_token == repaint.started.token)
			repaint.state = REPAINT_RESPONDED;
	} else if (surface->has_pending_callback ? has_attach
	                                         : wl_list_empty(&repaint.frame_callbacks)) {
		/* The client did not wait for its callback, or no callback will start a frame. */
		repaint.state = REPAINT_UNPACED_COMMIT;
	}
}

static void handle_commit(struct wl_listener *listener, void *data)
{
	const struct surface_commit_event *event = data;
	struct surface *surface = event->surface;

	if (surface->is_visible || (surface->content.buffer && surface->role_object)) {
		update_state_for_commit(surface, event->has_attach);
		repaint.needs_repaint = true;
	} else {
		feedback_list_discard(&surface->current.feedbacks);
	}
	surface->has_pending_callback |= !wl_list_empty(&surface->current.frame_callbacks);
	if (wl_list_empty(&repaint.frame_callbacks))
		repaint.callback_present_count = repaint.present_count;
	list_append_all(&repaint.frame_callbacks, &surface->current.frame_callbacks);
}

static void handle_surface_destroy(struct wl_listener *listener, void *data)
{
	const struct surface *surface = data;
	struct wl_resource *callback, *next;

	wl_resource_for_each_safe(callback, next, &repaint.frame_callbacks)
		if (wl_resource_get_user_data(callback) == surface)
			wl_resource_destroy(callback);
	repaint.needs_repaint |= surface->is_visible;
}

static void send_frame_callbacks(int64_t time_ns)
{
	struct wl_resource *callback, *next;

	wl_resource_for_each_safe(callback, next, &repaint.frame_callbacks) {
		struct surface *surface = wl_resource_get_user_data(callback);

		surface->callback_token = repaint.started.token;
		surface->has_pending_callback = false;
		wl_callback_send_done(callback,
		                      (time_ns + repaint.content_offset_ns) / MILLISECOND);
		wl_resource_destroy(callback);
	}
}

/* Returns the time until which other changes wait for the response, or 0 if none is expected. */
static int64_t get_response_deadline_ns(void)
{
	const struct fpx_frame *started = &repaint.started;

	if (!is_frame_started())
		return 0;
	if (base_plane_is_in_strict_group(base_plane))
		return started->deadline_ns +
		       MAX_GROUP_HOLD_REFRESHES * base_plane->info.refresh_ns;
	return max64(started->deadline_ns, started->origin_ns + started->interval_ns);
}

static bool needs_origin(int64_t time_ns)
{
	return !wl_list_empty(&repaint.frame_callbacks) && repaint.state != REPAINT_RESPONDED &&
	       time_ns >= get_response_deadline_ns();
}

static int start_frame(void)
{
	struct fpx_frame frame = { .size = sizeof(frame),
		                   .token = UNPACED_TOKEN,
		                   .origin_ns = get_time_ns(),
		                   .interval_ns = base_plane->info.interval_ns };
	int error = repaint.slow_response_count < MAX_SLOW_RESPONSES
	                    ? fpx_wait_frame_event(base_plane->handle, FPX_EVENT_ORIGIN, 0, &frame)
	                    : 0;

	if (error == -ETIMEDOUT)
		return 0;
	if (error) {
		print_error("cannot wait for the next frame: %s", fpx_last_error());
		return error;
	}
	repaint.state = REPAINT_AWAITING_RESPONSE;
	repaint.started = frame;
	if (base_plane->options.group && frame.token != UNPACED_TOKEN)
		repaint.content_offset_ns = frame.content_ns - frame.origin_ns;
	send_frame_callbacks(frame.origin_ns);
	return 0;
}

static int64_t get_present_time_ns(void)
{
	if (!repaint.needs_repaint || watchdog_is_client_unresponsive())
		return NEVER;
	if (repaint.state == REPAINT_RESPONDED)
		return 0;
	if (repaint.state == REPAINT_AWAITING_RESPONSE)
		return get_response_deadline_ns();
	if (repaint.state == REPAINT_IDLE && !wl_list_empty(&repaint.frame_callbacks))
		return NEVER;
	/* Of several commits for one refresh, only the first and the last are composited. */
	return repaint.last_presented.deadline_ns - 2 * repaint.composition_ns - MILLISECOND;
}

static bool is_response_slow(int64_t time_ns)
{
	return time_ns - repaint.started.origin_ns >= repaint.started.interval_ns;
}

static void update_slow_response_count(int64_t time_ns)
{
	if (repaint.state != REPAINT_RESPONDED || base_plane_is_in_strict_group(base_plane))
		return;
	repaint.slow_response_count =
		is_response_slow(time_ns)
			? min64(repaint.slow_response_count + 1, MAX_SLOW_RESPONSES)
			: 0;
}

static bool can_use_started_token(int64_t time_ns)
{
	if (repaint.state != REPAINT_RESPONDED)
		return false;
	if (base_plane_is_in_strict_group(base_plane))
		return time_ns < get_response_deadline_ns();
	return !is_response_slow(time_ns) && repaint.started.token != UNPACED_TOKEN;
}

static int select_frame(bool may_tear, struct fpx_frame *frame)
{
	struct fpx_frame_target target = { .size = sizeof(target) };
	int64_t time_ns = get_time_ns();

	*frame = repaint.started;
	update_slow_response_count(time_ns);
	if (can_use_started_token(time_ns))
		return 0;
	if (may_tear) /* only a late frame tears, so target the refresh that is being scanned out */
		target.time_ns = time_ns - base_plane->info.refresh_ns / 2;
	else if (time_ns < repaint.last_presented.deadline_ns)
		target.refresh = repaint.last_presented.refresh;
	frame->size = sizeof(*frame);
	return fpx_begin_timed_frame(base_plane->handle, &target, frame);
}

static int submit_present(struct layer_assignment *assignment, struct fpx_frame *frame)
{
	bool may_tear = assignment->allows_tearing && base_plane->info.can_tear;
	struct fpx_present_options options = { sizeof(options), may_tear ? 100 : 0 };
	int error = select_frame(may_tear, frame);

	assignment->presents[0].token = frame->token;
	if (get_time_ns() - repaint.input_ns < MAX_INPUT_AGE_NS)
		assignment->presents[0].input_ns = repaint.input_ns;
	/* Each layer needs a token of its own, because placement is reported for each token. */
	for (int i = 1; i < assignment->count && !error; i++) {
		struct fpx_frame_target target = { .size = sizeof(target),
			                           .refresh = frame->refresh };
		struct fpx_frame layer_frame = { .size = sizeof(layer_frame) };

		error = fpx_begin_timed_frame(assignment->presents[i].plane, &target, &layer_frame);
		assignment->presents[i].token = layer_frame.token;
	}
	return error ? error : fpx_present(assignment->presents, assignment->count, &options);
}

/* If no buffer or pending_presents entry is free, needs_repaint stays set for a later retry. */
static int present_scene(void)
{
	struct pending_present *pending =
		&repaint.pending_presents[repaint.present_count % MAX_PENDING_PRESENTS];
	int64_t start_ns = get_time_ns();
	struct fpx_frame frame;
	struct layer_assignment assignment;

	if (repaint.present_count - repaint.completed_count == MAX_PENDING_PRESENTS)
		return 0;

	int error = layer_assignment_prepare(&assignment);
	int64_t composited_ns = get_time_ns();

	if (!error)
		error = submit_present(&assignment, &frame);
	if (error == -EAGAIN)
		return 0;
	if (error) {
		print_error("cannot show a frame: %s", fpx_last_error());
		return error;
	}
	fpx_mark_span(base_plane->handle, frame.token, "copy", start_ns, composited_ns);
	layer_assignment_apply(&assignment, ++repaint.present_count, pending->frames);
	pending->count = assignment.count;
	pending->reported_count = 0;
	repaint.last_presented = frame;
	repaint.composition_ns = composited_ns - start_ns;
	repaint.started.token = 0;
	repaint.input_ns = 0;
	repaint.needs_repaint = false;
	repaint.state = REPAINT_IDLE;
	return 0;
}

/* Returns true once the results of all layers have been reported. */
static bool report_results(struct pending_present *pending)
{
	for (; pending->reported_count < pending->count; pending->reported_count++) {
		struct layer_frame *frame = &pending->frames[pending->reported_count];
		struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };
		int error = fpx_get_frame_statistics(
			layer_get_plane(layers_get_layer(pending->reported_count)), frame->token, 0,
			&statistics);

		if (error == -ETIMEDOUT)
			return false;
		feedback_list_send_result(&frame->feedbacks, &statistics,
		                          base_plane->info.refresh_ns, frame->is_dmabuf);
	}
	return true;
}

static void collect_results(void)
{
	while (repaint.completed_count < repaint.present_count &&
	       report_results(
		       &repaint.pending_presents[repaint.completed_count % MAX_PENDING_PRESENTS]))
		repaint.completed_count++;
	layers_reclaim_buffers(repaint.completed_count);
	/* If unpaced commits occupy every refresh, no ORIGIN occurs to send the callbacks at. */
	if (repaint.completed_count >
	            repaint.callback_present_count + MAX_PRESENTS_WITHOUT_CALLBACK &&
	    !is_frame_started())
		send_frame_callbacks(get_time_ns());
}

static void arm_wakeup(int64_t time_ns)
{
	int64_t due_ns = get_present_time_ns();
	uint32_t origin_mask = needs_origin(time_ns) ? FPX_POLL_EVENT(FPX_EVENT_ORIGIN) : 0;

	if (due_ns <= time_ns) /* the present is blocked until a frame result wakes the loop */
		due_ns = NEVER;
	if (!wl_list_empty(&repaint.frame_callbacks) && time_ns < get_response_deadline_ns())
		due_ns = min64(due_ns, get_response_deadline_ns());
	if (due_ns != repaint.timer_ns)
		timer_fd_set(repaint.timer_fd, repaint.timer_ns = due_ns);
	for (int i = 0; i < layers_get_count(); i++)
		fpx_plane_get_fd(layer_get_plane(layers_get_layer(i)),
		                 FPX_POLL_RESULT | (i ? 0 : origin_mask));
}

int repaint_dispatch(void)
{
	int64_t time_ns = get_time_ns();
	int error = 0;

	collect_results();
	if (time_ns >= get_present_time_ns()) {
		error = present_scene();
		collect_results();
	}
	if (!error && needs_origin(time_ns))
		error = start_frame();
	wl_display_flush_clients(display);
	arm_wakeup(time_ns);
	return error;
}

int repaint_init(struct wl_display *wayland_display, const struct base_plane *plane)
{
	static struct wl_listener commit = { .notify = handle_commit };
	static struct wl_listener surface_destroy = { .notify = handle_surface_destroy };
	static struct wl_listener repaint_request = { .notify = handle_repaint_request };
	struct wl_event_loop *loop = wl_display_get_event_loop(wayland_display);

	display = wayland_display;
	base_plane = plane;
	repaint = (struct repaint){ .timer_fd = timer_fd_create(), .timer_ns = NEVER };
	wl_list_init(&repaint.frame_callbacks);
	compositor_add_commit_listener(&commit);
	compositor_add_surface_destroy_listener(&surface_destroy);
	compositor_add_repaint_listener(&repaint_request);
	layer_assignment_init(plane);
	repaint.timer_source = wakeup_source_create(loop, repaint.timer_fd);
	return repaint.timer_source ? layers_init(loop, plane) : -ENOMEM;
}

void repaint_finish(void)
{
	if (repaint.timer_source) {
		wl_event_source_remove(repaint.timer_source);
		close(repaint.timer_fd);
	}
	repaint.timer_source = NULL;
	layer_assignment_finish();
	layers_finish();
}
