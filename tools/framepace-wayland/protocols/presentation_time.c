#include "tools/framepace-wayland/protocols/presentation_time.h"

#include "protocol/util/time_units.h"
#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/protocols/output.h"

#include <presentation-time-server.h>
#include <time.h>

static uint32_t get_feedback_flags(const struct fpx_frame_statistics *statistics, bool is_dmabuf)
{
	bool torn = statistics->result == FPX_FRAME_TORN;
	uint32_t flags = 0;

	if (!torn && statistics->time_source != FPX_TIME_STAND_IN)
		flags |= WP_PRESENTATION_FEEDBACK_KIND_VSYNC;
	if (statistics->time_source == FPX_TIME_HARDWARE)
		flags |= WP_PRESENTATION_FEEDBACK_KIND_HW_COMPLETION |
		         (torn ? 0 : WP_PRESENTATION_FEEDBACK_KIND_HW_CLOCK);
	if (is_dmabuf && statistics->placement == FPX_PLACEMENT_DIRECT)
		flags |= WP_PRESENTATION_FEEDBACK_KIND_ZERO_COPY;
	return flags;
}

void feedback_list_send_result(struct wl_list *feedbacks,
                               const struct fpx_frame_statistics *statistics, int64_t refresh_ns,
                               bool is_dmabuf)
{
	uint64_t seconds = statistics->flip_ns / SECOND;
	struct wl_resource *feedback, *next, *output;

	if (!statistics->flip_ns)
		feedback_list_discard(feedbacks);
	wl_resource_for_each_safe(feedback, next, feedbacks) {
		for_each_client_resource(output, output_get_resources(),
		                         wl_resource_get_client(feedback))
			wp_presentation_feedback_send_sync_output(feedback, output);
		wp_presentation_feedback_send_presented(
			feedback, seconds >> 32, seconds, statistics->flip_ns % SECOND, refresh_ns,
			statistics->flip_refresh >> 32, statistics->flip_refresh,
			get_feedback_flags(statistics, is_dmabuf));
		wl_resource_destroy(feedback);
	}
}

static void create_feedback(struct wl_client *client, struct wl_resource *presentation,
                            struct wl_resource *surface_resource, uint32_t id)
{
	static const struct resource_descriptor descriptor = { &wp_presentation_feedback_interface,
		                                               NULL, resource_unlink, 0 };
	struct surface *surface = wl_resource_get_user_data(surface_resource);
	struct wl_resource *feedback = resource_create(presentation, &descriptor, id);

	if (feedback)
		wl_list_insert(surface->pending.feedbacks.prev, wl_resource_get_link(feedback));
}

static void bind_presentation(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
	static const struct wp_presentation_interface implementation = { resource_handle_destroy,
		                                                         create_feedback };
	static const struct resource_descriptor descriptor = { &wp_presentation_interface,
		                                               &implementation, NULL, 0 };
	struct wl_resource *resource = resource_bind(client, &descriptor, version, id);

	if (resource)
		wp_presentation_send_clock_id(resource, CLOCK_MONOTONIC);
}

int presentation_time_init(struct wl_display *display)
{
	return global_create_with_bind(display, &wp_presentation_interface, 1, bind_presentation);
}
