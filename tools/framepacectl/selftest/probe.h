/* Helpers for the checks of `selftest`, which use only the public client API. */
#pragma once

#include <framepace.h>
#include <jansson.h>
#include <stdbool.h>

enum check_status {
	CHECK_OK,
	CHECK_LIMITED, /* supported through a slower path, or with reduced accuracy */
	CHECK_FAILED,
};

struct check_result {
	enum check_status status;
	char text[320];
};

struct probe {
	struct fpx_display *display;
	const char *output_name;
	json_t *output; /* its D-Bus properties */
	unsigned created_plane_count;
};

__attribute__((format(printf, 2, 3))) struct check_result make_result(enum check_status status,
                                                                      const char *format, ...);

/* Returns CHECK_FAILED with the text of fpx_last_error(). */
struct check_result make_error_result(const char *action);

/* Creates a topmost plane with buffer_count buffers. Returns NULL on failure. */
struct fpx_plane *probe_create_plane(struct probe *probe, struct fpx_rect rectangle,
                                     uint32_t format, int buffer_count);

/* Waits for ORIGIN and sets present->token. Acquires present->buffer if it is NULL. */
int probe_begin_frame(struct fpx_present_plane *present, struct fpx_frame *frame);

int probe_wait_for_result(struct fpx_plane *plane, uint64_t token,
                          struct fpx_frame_statistics *statistics);
