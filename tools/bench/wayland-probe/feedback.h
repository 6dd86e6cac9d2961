/* Collects presentation-time feedback. */
#pragma once

#include <presentation-time.h>

/* Two seconds, for the compositor's opening animation to end. */
#define WARM_UP_FRAMES 120

/* Stores the presentation time of the next commit in *flip. A discard leaves it unchanged. */
void feedback_request(struct wp_presentation *presentation, struct wl_surface *surface,
                      int64_t *flip);

/* How many of those commits have been shown or discarded. */
unsigned feedback_get_result_count(void);
