#include "client-lib/api/present_entry.h"

#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define KNOWN_FLAGS (FPX_PRESENT_FENCE | FPX_PRESENT_Z | FPX_PRESENT_PREROTATED)

/* Starts the message with the path of a member of the caller's array. */
#define fail_member(code, index, format, ...)                                                      \
	fail_with(code, "planes[%zu]." format, index, __VA_ARGS__)

static int check_token(const struct fpx_present_plane *part, size_t index)
{
	const struct plane_tokens *tokens = &part->plane->state->tokens;

	if (part->token > tokens->history.token)
		return fail_member(-EINVAL, index,
		                   "token %" PRIu64 " was not issued for the plane \"%s\"; use the "
		                   "token from its wait for ORIGIN",
		                   part->token, part->plane->name);
	if (part->token <= tokens->last_presented)
		return fail_member(-EINVAL, index,
		                   "token %" PRIu64 " is spent, because token %" PRIu64
		                   " has been presented; wait for ORIGIN to get a new one",
		                   part->token, tokens->last_presented);
	if (tokens->history.token - part->token >= MAX_OPEN_TOKENS)
		return fail_member(-ESTALE, index,
		                   "token %" PRIu64 " is over %d frames old; present a newer one",
		                   part->token, MAX_OPEN_TOKENS);
	return 0;
}

static int check_buffer(const struct fpx_present_plane *part, size_t index)
{
	const struct fpx_buffer *buffer = part->buffer;

	if (buffer->plane != part->plane)
		return fail_member(-EINVAL, index, "buffer belongs to the plane \"%s\", not \"%s\"",
		                   buffer->plane->name, part->plane->name);
	if (buffer_is_stale(buffer))
		return fail_member(-EINVAL, index,
		                   "buffer (index %u) was destroyed by the process that created it",
		                   buffer->slot);

	const struct buffer_slot *slot = swapchain_get_slot(part->plane, buffer->slot);

	if (!slot->is_acquired &&
	    (!slot->present_index ||
	     slot->present_index != part->plane->state->swapchain.present_count))
		return fail_member(-EINVAL, index,
		                   "buffer (index %u) was not acquired, and is not the one last "
		                   "presented; get it from fpx_buffer_acquire()",
		                   buffer->slot);
	return 0;
}

static int fail_rect(size_t index, const char *member, struct fpx_rect rect,
                     const char *requirement)
{
	return fail_member(-EINVAL, index, "%s is %ux%u at %d,%d; it must %s", member, rect.width,
	                   rect.height, rect.x, rect.y, requirement);
}

static bool is_rect_set(const struct fpx_rect *rect)
{
	return memcmp(rect, &(struct fpx_rect){ 0 }, sizeof(*rect)) != 0;
}

/* entry->source and entry->destination hold the defaults. */
static int write_rectangles(const struct fpx_present_plane *part, size_t index,
                            struct present_entry *entry)
{
	const struct status_page *status = part->plane->connection.status;
	struct fpx_rect source = is_rect_set(&part->source) ? part->source : entry->source;
	struct fpx_rect destination =
		is_rect_set(&part->destination) ? part->destination : entry->destination;

	if (rect_is_empty(source) || !rect_contains(entry->source, source))
		return fail_rect(index, "source", source,
		                 "lie inside the buffer, and not be empty");
	if (!rect_is_valid(destination))
		return fail_rect(index, "destination", destination,
		                 "have sides of 1 to 16384 pixels and lie near the screen");
	if (status->is_confined && !rect_contains(status_page_get_rectangle(status), destination))
		return fail_rect(index, "destination", destination,
		                 "lie inside the reserved rectangle");
	entry->source = source;
	entry->destination = destination;
	return 0;
}

/* The daemon clips each box, so clipping is needed here only before boxes are merged. */
static void write_damage(const struct fpx_present_plane *part, struct fpx_rect buffer_rect,
                         struct damage *damage)
{
	damage->is_full = !part->damage_count;
	if (part->damage_count <= MAX_DAMAGE_BOXES)
		for (uint32_t i = 0; i < part->damage_count; i++)
			damage->boxes[damage->count++] = part->damage[i];
	else
		for (uint32_t i = 0; i < part->damage_count; i++)
			damage_add(damage, rect_intersect(part->damage[i], buffer_rect));
}

static int check_layer_state(const struct fpx_present_plane *part, size_t index)
{
	if (part->rotation > FPX_ROTATE_270)
		return fail_member(-EINVAL, index,
		                   "rotation is %u; expected FPX_ROTATE_0 to FPX_ROTATE_270",
		                   part->rotation);
	if (part->filter > FPX_FILTER_NEAREST)
		return fail_member(-EINVAL, index,
		                   "filter is %u; expected FPX_FILTER_LINEAR or FPX_FILTER_NEAREST",
		                   part->filter);
	if (part->color_space > FPX_COLOR_BT2020_FULL)
		return fail_member(
			-EINVAL, index,
			"color_space is %u; expected FPX_COLOR_DEFAULT to FPX_COLOR_BT2020_FULL",
			part->color_space);
	if (!(part->transparency >= 0 && part->transparency <= 1))
		return fail_member(-EINVAL, index, "transparency is %g; expected 0 to 1",
		                   part->transparency);
	if (part->damage_count && !part->damage)
		return fail_member(-EINVAL, index, "damage is NULL, but damage_count is %u",
		                   part->damage_count);
	return 0;
}

static int write_layer_state(const struct fpx_present_plane *part, size_t index,
                             struct present_entry *entry)
{
	const struct fpx_dmabuf *dmabuf = &part->buffer->dmabuf;
	struct fpx_rect buffer_rect = { 0, 0, dmabuf->width, dmabuf->height };

	entry->source = buffer_rect;
	entry->destination = status_page_get_rectangle(part->plane->connection.status);
	if (((is_rect_set(&part->source) || is_rect_set(&part->destination)) &&
	     write_rectangles(part, index, entry)) ||
	    check_layer_state(part, index))
		return -EINVAL;
	entry->buffer_slot = part->buffer->slot;
	entry->rotation = part->rotation;
	entry->filter = part->filter;
	entry->color_space = part->color_space ? part->color_space : dmabuf->color_space;
	entry->alpha = (uint32_t)((1 - part->transparency) * OPAQUE + 0.5F);
	write_damage(part, buffer_rect, &entry->damage);
	return 0;
}

static void write_frame_start(const struct fpx_plane *plane, uint64_t token,
                              struct frame_start *start)
{
	const struct token_state *state = token_get_state(plane, token);

	*start = state->start;
	/* The token was held across a mode change or a restart. */
	if (state->replan_sequence != plane->connection.status->replan_sequence)
		plane_retarget_plan(plane, &start->plan);
}

int write_present_entry(const struct fpx_present_plane *part, size_t index,
                        struct present_entry *entry)
{
	const struct fpx_plane *plane = part->plane;
	const struct plane_connection *connection = &plane->connection;
	int error = part->token ? check_token(part, index) : 0;

	if (error || (part->buffer && (error = check_buffer(part, index))))
		return error;
	if (part->flags & ~KNOWN_FLAGS)
		return fail_member(-EINVAL, index, "flags has the unknown bits %#x",
		                   part->flags & ~KNOWN_FLAGS);
	if (part->flags & FPX_PRESENT_FENCE && !os_is_fence(part->fence_fd))
		return fail_member(-EBADF, index, "fence_fd %d is not a sync_file", part->fence_fd);
	if ((plane_count_ring_entries(plane) >= LONG_QUEUE_LENGTH ||
	     plane->state->reconnection.state != CONNECTION_CONNECTED) &&
	    (error = saved_frames_reserve_entry(part->plane)))
		return error;

	/* Assigned member by member: most of an entry is damage boxes, which need no clearing. */
	if (part->token)
		write_frame_start(plane, part->token, &entry->timestamps.start);
	entry->timestamps.start.token = part->token;
	entry->timestamps.buffer_wait_ns = 0;
	entry->timestamps.input_ns = part->input_ns;
	entry->buffer_slot = NO_BUFFER;
	entry->flags = part->flags;
	entry->z = part->flags & FPX_PRESENT_Z ? part->z : connection->status->z;
	entry->damage.count = 0;
	return part->buffer ? write_layer_state(part, index, entry) : 0;
}
