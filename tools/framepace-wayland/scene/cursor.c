#include "tools/framepace-wayland/scene/cursor.h"

#include "tools/framepace-wayland/util/region.h"

#define ARROW_SIZE 18
#define WHITE 0xffffffff
#define BLACK 0xff000000

static struct {
	bool is_visible;
	bool is_set_by_client; /* if false, the arrow is shown */
	int32_t x, y;          /* in plane coordinates */
	int32_t hotspot_x, hotspot_y;
	struct weak_surface image;
} cursor;

static struct buffer arrow_buffer = { .width = ARROW_SIZE, .height = ARROW_SIZE };

void cursor_set_position(bool visible, int32_t x, int32_t y)
{
	bool is_drawn = visible && (!cursor.is_set_by_client || cursor.image.surface);

	if (visible != cursor.is_visible || (is_drawn && (x != cursor.x || y != cursor.y)))
		compositor_schedule_repaint();
	cursor.is_visible = visible;
	cursor.x = x;
	cursor.y = y;
}

static void set_image(bool is_set_by_client, struct surface *surface)
{
	if (cursor.is_visible &&
	    (is_set_by_client != cursor.is_set_by_client || surface != cursor.image.surface))
		compositor_schedule_repaint();
	if (cursor.image.surface)
		cursor.image.surface->role_object = NULL;
	cursor.is_set_by_client = is_set_by_client;
	weak_surface_set(&cursor.image, surface);
}

void cursor_set_default_image(void)
{
	set_image(false, NULL);
}

static void handle_surface_commit(struct surface *surface)
{
	cursor.hotspot_x = clamp_coordinate((int64_t)cursor.hotspot_x - surface->current.dx);
	cursor.hotspot_y = clamp_coordinate((int64_t)cursor.hotspot_y - surface->current.dy);
}

void cursor_set_surface(struct wl_resource *pointer, struct surface *surface, int32_t hotspot_x,
                        int32_t hotspot_y)
{
	static const struct surface_role role = { .name = "cursor",
		                                  .commit = handle_surface_commit };

	set_image(true, NULL);
	if (!surface || !surface_set_role(surface, &role, &cursor, pointer, WL_POINTER_ERROR_ROLE))
		return;
	set_image(true, surface);
	cursor.hotspot_x = clamp_coordinate(hotspot_x);
	cursor.hotspot_y = clamp_coordinate(hotspot_y);
}

struct surface *cursor_get_surface(int32_t *x, int32_t *y)
{
	*x = cursor.x - cursor.hotspot_x;
	*y = cursor.y - cursor.hotspot_y;
	return cursor.is_visible ? cursor.image.surface : NULL;
}

static bool is_in_arrow(int x, int y)
{
	return x >= 0 && x <= y && x + 2 * y < 2 * ARROW_SIZE;
}

static pixman_image_t *draw_arrow(void)
{
	static uint32_t pixels[ARROW_SIZE][ARROW_SIZE];

	for (int y = 0; y < ARROW_SIZE; y++)
		for (int x = 0; is_in_arrow(x, y); x++) {
			bool is_interior = is_in_arrow(x - 1, y) && is_in_arrow(x + 1, y) &&
			                   is_in_arrow(x, y + 1);

			pixels[y][x] = is_interior ? WHITE : BLACK;
		}
	return pixman_image_create_bits(PIXMAN_a8r8g8b8, ARROW_SIZE, ARROW_SIZE, pixels[0],
	                                sizeof(pixels[0]));
}

void cursor_init(void)
{
	if (!arrow_buffer.shm_copy)
		arrow_buffer.shm_copy = draw_arrow();
}

const struct surface_content *cursor_get_default_image(int32_t *x, int32_t *y)
{
	static const struct surface_content arrow = { .buffer = &arrow_buffer,
		                                      .source = { 0, 0, ARROW_SIZE, ARROW_SIZE },
		                                      .width = ARROW_SIZE,
		                                      .height = ARROW_SIZE };

	if (!cursor.is_visible || cursor.is_set_by_client)
		return NULL;
	*x = cursor.x;
	*y = cursor.y;
	return &arrow;
}
