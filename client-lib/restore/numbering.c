#include "client-lib/restore/numbering.h"

#include "client-lib/restore/saved_frames.h"
#include "client-lib/transport/os.h"

#include <stdlib.h>

/* A daemon that continues the numbering may differ by this much, from a change of phase or rate. */
#define MAX_CONTINUED_DIFFERENCE 1

struct refresh_numbering numbering_get(const struct fpx_plane *plane)
{
	return (struct refresh_numbering){ plane->state->output_page_id,
		                           plane->state->refresh_offset,
		                           plane_get_output_state(plane).clock };
}

struct refresh_numbering numbering_find(struct fpx_display *display, uint32_t output_index,
                                        uint64_t output_page_id)
{
	struct refresh_numbering numbering = display->numberings[output_index % MAX_OUTPUTS];
	struct fpx_plane *plane;

	TAILQ_FOREACH(plane, &display->planes, link) {
		if (numbering.output_page_id == output_page_id)
			break;
		plane_lock(plane);
		if (plane_has_current_pages(plane) && plane_get_output_index(plane) == output_index)
			numbering = numbering_get(plane);
		plane_unlock(plane);
	}
	return numbering;
}

static int64_t get_continued_offset(const struct fpx_plane *plane,
                                    const struct refresh_numbering *previous)
{
	if (!previous->output_page_id || previous->output_page_id == plane->state->output_page_id)
		return previous->refresh_offset;

	struct output_state output = plane_get_output_state(plane);
	int64_t refresh = get_nearest_refresh(&previous->clock, os_get_time_ns());
	int64_t difference =
		refresh -
		get_nearest_refresh(&output.clock, get_vblank_time(&previous->clock, refresh));

	return previous->refresh_offset +
	       (llabs(difference) > MAX_CONTINUED_DIFFERENCE ? difference : 0);
}

void numbering_add_plane(struct fpx_plane *plane)
{
	struct refresh_numbering numbering = numbering_find(
		plane->display, plane_get_output_index(plane), plane->state->output_page_id);

	plane->state->refresh_offset = get_continued_offset(plane, &numbering);
}

void numbering_remove_plane(struct fpx_plane *plane)
{
	plane_lock(plane);
	if (plane_has_current_pages(plane))
		plane->display->numberings[plane_get_output_index(plane) % MAX_OUTPUTS] =
			numbering_get(plane);
	plane_unlock(plane);
}

/* `shift` is added to a refresh number of the old daemon to get the new daemon's. */
static void shift_plan(struct frame_plan *plan, int64_t shift)
{
	if (plan->display_ns)
		plan->refresh += shift;
}

static void convert_frames(struct fpx_plane *plane, int64_t shift)
{
	struct frame_history *frames = &plane->state->frames;
	struct output_state output = plane_get_output_state(plane);

	for (int i = 0; i < FRAME_HISTORY; i++) {
		struct token_state *token = &frames->tokens[i];
		struct frame_record *record = &frames->cached_results[i];

		shift_plan(&token->start.plan, shift);
		token->replan_sequence = plane->connection.status->replan_sequence - 1;
		if (!token->has_cached_result)
			continue;
		shift_plan(&record->timestamps.start.plan, shift);
		if (record->outcome.flip_refresh)
			record->outcome.flip_refresh += shift;
	}
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++) {
		struct frame_plan *plan = &saved_frames_get(plane, i)->entry.timestamps.start.plan;

		shift_plan(plan, shift);
		plan_retarget(plan, &output.clock, &output.epoch);
	}
}

void numbering_continue(struct fpx_plane *plane, const struct refresh_numbering *previous)
{
	struct plane_state *state = plane->state;
	int64_t offset = get_continued_offset(plane, previous);
	int64_t shift = state->refresh_offset - offset;

	state->refresh_offset = offset;
	shift_plan(&state->tokens.history.last, shift);
	shift_plan(&state->events.last_input, shift);
	if (!plane_is_clock_only(plane))
		convert_frames(plane, shift);
}
