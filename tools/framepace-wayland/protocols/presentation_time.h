/* presentation-time. */
#pragma once

#include <framepace.h>
#include <stdbool.h>
#include <wayland-server-core.h>

int presentation_time_init(struct wl_display *display);

/*
 * Sends `presented`, or `discarded` if statistics->flip_ns is 0, to each wp_presentation_feedback
 * in the list, and destroys it. is_dmabuf is true if the frame's buffer was the client's own.
 */
void feedback_list_send_result(struct wl_list *feedbacks,
                               const struct fpx_frame_statistics *statistics, int64_t refresh_ns,
                               bool is_dmabuf);
