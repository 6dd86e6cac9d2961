/* Access to the library's private state, for tests that check or preset it. */
#pragma once

#include "client-lib/state/plane.h"

static inline uint64_t library_get_plane_id(const struct fpx_plane *plane)
{
	return plane->connection.plane_id;
}

static inline const struct status_page *library_get_status_page(const struct fpx_plane *plane)
{
	return plane->connection.status;
}

static inline struct request_page *library_get_request_page(const struct fpx_plane *plane)
{
	return plane->connection.request;
}

static inline bool library_has_stall_timeout(const struct fpx_plane *plane)
{
	return plane->options.stall_timeout_ms;
}

static inline uint64_t library_get_presented_token(const struct fpx_plane *plane)
{
	return plane->state->tokens.last_presented;
}

/* Makes `token` the last one that was issued and presented. */
static inline void library_set_last_token(struct fpx_plane *plane, uint64_t token)
{
	plane->state->tokens.history.token = plane->state->tokens.last_presented = token;
}

static inline bool library_has_buffer(const struct fpx_plane *plane, uint32_t slot)
{
	return plane->state->swapchain.slots[slot].serial;
}

static inline uint32_t library_get_buffer_use_count(const struct fpx_plane *plane, uint32_t slot)
{
	return plane->state->swapchain.slots[slot].use_count;
}
