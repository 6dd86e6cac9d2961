/* Queries of the output's stacking order, for programs that share input devices. */
#include "client-lib/api/arguments.h"
#include "client-lib/state/plane.h"

/* Tests the planes that cover `point`, or those that accept the keyboard if `point` is NULL. */
static int is_topmost(struct fpx_plane *plane, const struct fpx_rect *point)
{
	struct plane_stack stack;
	int error = plane_check_has_image(plane, "position in the stacking order");

	if (error)
		return error;
	plane_lock(plane);
	while (!seqcount_latch_read(&plane->connection.output->stack, &stack))
		continue;

	uint32_t index = plane->connection.status->index;
	plane_unlock(plane);
	for (uint64_t i = 0; i < stack.count; i++)
		if (point ? rect_contains(stack.planes[i].area, *point)
		          : stack.planes[i].accepts_keyboard)
			return stack.planes[i].index == index;
	return 0;
}

int fpx_plane_is_topmost_at(struct fpx_plane *plane, int32_t x, int32_t y)
{
	return plane ? is_topmost(plane, &(struct fpx_rect){ x, y, 1, 1 }) : fail_null("plane");
}

int fpx_plane_has_keyboard(struct fpx_plane *plane)
{
	return plane ? is_topmost(plane, NULL) : fail_null("plane");
}

int fpx_plane_output_has_input(struct fpx_plane *plane)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	bool has_input = plane->connection.output->has_input;
	plane_unlock(plane);
	return has_input;
}
