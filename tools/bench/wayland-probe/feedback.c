#include "tools/bench/wayland-probe/feedback.h"

#include "protocol/util/time_units.h"

#include <err.h>

/* Listeners must take every argument of their event. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static unsigned results;

static void on_output(void *data, struct wp_presentation_feedback *feedback,
                      struct wl_output *output)
{
}

static void on_result(void *data, struct wp_presentation_feedback *feedback)
{
	wp_presentation_feedback_destroy(feedback);
	results++;
}

static void on_presented(void *data, struct wp_presentation_feedback *feedback,
                         uint32_t seconds_high, uint32_t seconds_low, uint32_t nanoseconds,
                         uint32_t period, uint32_t refresh_high, uint32_t refresh_low,
                         uint32_t flags)
{
	int64_t *flip = data;

	if (!(flags & WP_PRESENTATION_FEEDBACK_KIND_HW_CLOCK))
		errx(1, "the compositor's flip times are not the display's; use its DRM backend.");
	*flip = ((int64_t)seconds_high << 32 | seconds_low) * SECOND + nanoseconds;
	on_result(data, feedback);
}

void feedback_request(struct wp_presentation *presentation, struct wl_surface *surface,
                      int64_t *flip)
{
	static const struct wp_presentation_feedback_listener listener = {
		.sync_output = on_output, .presented = on_presented, .discarded = on_result
	};

	wp_presentation_feedback_add_listener(wp_presentation_feedback(presentation, surface),
	                                      &listener, flip);
}

unsigned feedback_get_result_count(void)
{
	return results;
}
