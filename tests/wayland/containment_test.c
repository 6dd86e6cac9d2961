/* A protocol error or an exceeded limit disconnects only the client that caused it. */
#include "protocol/wire/formats.h"
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#include <poll.h>
#include <unistd.h>

static struct image *create_small_image(struct client *client)
{
	return create_shm_image(client, 64, 48, WL_SHM_FORMAT_XRGB8888, RED);
}

/* Returns false once the bridge has disconnected the client. */
static bool try_roundtrip(struct client *client)
{
	return wl_display_roundtrip(client->display) >= 0;
}

static void truncate_pool(struct client *client)
{
	struct image *image = create_small_image(client);

	client_roundtrip(client);
	ck_assert_int_eq(ftruncate(image->fd, 0), 0);
	attach_image(client->surface, image);
	wl_surface_commit(client->surface);
}

static void attach_with_short_stride(struct client *client)
{
	struct wl_shm_pool *pool =
		wl_shm_create_pool(client->shm, create_small_image(client)->fd, 4096);

	wl_surface_attach(client->surface,
	                  wl_shm_pool_create_buffer(pool, 0, 64, 64, 64, WL_SHM_FORMAT_XRGB8888), 0,
	                  0);
}

static void crop_outside_buffer(struct client *client)
{
	wp_viewport_set_source(wp_viewporter_get_viewport(client->viewporter, client->surface), 0,
	                       0, wl_fixed_from_int(65), wl_fixed_from_int(1));
	attach_image(client->surface, create_small_image(client));
	wl_surface_commit(client->surface);
}

static void create_subsurface_cycle(struct client *client)
{
	struct wl_surface *a = wl_compositor_create_surface(client->compositor);
	struct wl_surface *b = wl_compositor_create_surface(client->compositor);

	wl_subcompositor_get_subsurface(client->subcompositor, a, b);
	wl_subcompositor_get_subsurface(client->subcompositor, b, a);
}

static void pass_plain_file_as_dmabuf(struct client *client)
{
	struct zwp_linux_buffer_params_v1 *params =
		zwp_linux_dmabuf_v1_create_params(client->dmabuf);

	zwp_linux_buffer_params_v1_add(params, create_small_image(client)->fd, 0, 0, 256, 0, 0);
	zwp_linux_buffer_params_v1_create_immed(params, 64, 48, FORMAT_XRGB8888, 0);
}

static void exceed_surface_limit(struct client *client)
{
	for (int i = 0; i < 256; i++)
		wl_compositor_create_surface(client->compositor);
}

static void exceed_object_limit(struct client *client)
{
	for (int i = 0; i < 2000 && try_roundtrip(client); i++)
		wl_surface_frame(client->surface);
}

static void exceed_region_limit(struct client *client)
{
	struct wl_region *region = wl_compositor_create_region(client->compositor);

	for (int i = 0; i < 70 && try_roundtrip(client); i++) {
		wl_region_add(region, 2 * i, 0, 1, 1000);
		for (int row = 0; row < 70; row++)
			wl_region_subtract(region, 0, 2 * row, 1000, 1);
	}
}

static void exceed_fd_limit(struct client *client)
{
	int fd = create_small_image(client)->fd;

	for (int i = 0; i <= 256 && try_roundtrip(client); i++)
		zwp_linux_buffer_params_v1_add(zwp_linux_dmabuf_v1_create_params(client->dmabuf),
		                               fd, 0, 0, 256, 0, 0);
}

static void exceed_shm_copy_limit(struct client *client)
{
	struct image *image = create_shm_image(client, 16384, 4097, WL_SHM_FORMAT_XRGB8888, 0);

	attach_image(client->surface, image);
	wl_buffer_destroy(image->buffer);
}

static void exceed_surface_size_limit(struct client *client)
{
	wp_viewport_set_destination(wp_viewporter_get_viewport(client->viewporter, client->surface),
	                            INT32_MAX, 1);
}

#define LIMIT_ERROR &wl_display_interface, WL_DISPLAY_ERROR_IMPLEMENTATION

static const struct {
	void (*send_requests)(struct client *client);
	const struct wl_interface *interface;
	uint32_t code;
} error_cases[] = {
	{ truncate_pool, &wl_buffer_interface, WL_SHM_ERROR_INVALID_FD },
	{ attach_with_short_stride, &wl_buffer_interface, WL_SHM_ERROR_INVALID_STRIDE },
	{ crop_outside_buffer, &wp_viewport_interface, WP_VIEWPORT_ERROR_OUT_OF_BUFFER },
	{ create_subsurface_cycle, &wl_subcompositor_interface,
	  WL_SUBCOMPOSITOR_ERROR_BAD_SURFACE },
	{ pass_plain_file_as_dmabuf, &zwp_linux_buffer_params_v1_interface,
	  ZWP_LINUX_BUFFER_PARAMS_V1_ERROR_INVALID_WL_BUFFER },
	{ exceed_surface_limit, LIMIT_ERROR },
	{ exceed_object_limit, LIMIT_ERROR },
	{ exceed_region_limit, LIMIT_ERROR },
	{ exceed_fd_limit, LIMIT_ERROR },
	{ exceed_shm_copy_limit, LIMIT_ERROR },
	{ exceed_surface_size_limit, LIMIT_ERROR },
};

static struct client *start_valid_client(void)
{
	struct client *client = client_connect(NULL);

	attach_image(client->surface,
	             create_shm_image(client, 64, 48, WL_SHM_FORMAT_XRGB8888, GREEN));
	commit_until_presented(client, client->surface);
	return client;
}

static void expect_client_on_screen(struct client *valid_client)
{
	commit_until_presented(valid_client, valid_client->surface);
	capture_screen();
	ck_assert_uint_eq(get_pixel(40, 30), GREEN);
}

START_TEST(an_error_disconnects_only_its_client)
{
	struct client *valid_client = start_valid_client(), *failing_client = client_connect(NULL);
	struct pollfd hangup = { .fd = wl_display_get_fd(failing_client->display) };

	error_cases[_i].send_requests(failing_client);
	expect_protocol_error(failing_client, error_cases[_i].interface, error_cases[_i].code);
	ck_assert_int_eq(poll(&hangup, 1, -1), 1);
	expect_client_on_screen(valid_client);
}
END_TEST

START_TEST(extreme_coordinates_do_not_affect_other_clients)
{
	struct client *valid_client = start_valid_client(), *client = client_connect(NULL);

	attach_image(client->surface, create_small_image(client));
	add_subsurface(client, create_small_image(client), INT32_MAX, INT32_MIN);
	wl_surface_damage_buffer(client->surface, INT32_MAX, INT32_MIN, INT32_MAX, -1);
	xdg_surface_set_window_geometry(client->xdg_surface, 1000000, INT32_MIN + 1, INT32_MAX,
	                                INT32_MAX);
	wl_surface_commit(client->surface);
	client_roundtrip(client);
	wl_surface_destroy(client->surface);
	client_roundtrip(client);
	expect_client_on_screen(valid_client);
}
END_TEST

START_TEST(clients_beyond_the_limit_are_rejected)
{
	struct client *valid_client = start_valid_client();

	for (int i = 1; i < 32; i++)
		client_connect(NULL);

	struct client extra = { .display = wl_display_connect(NULL) };
	expect_protocol_error(&extra, LIMIT_ERROR);
	expect_client_on_screen(valid_client);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_error_disconnects_only_its_client, 0, COUNT(error_cases));
	tcase_add_test(tests, extreme_coordinates_do_not_affect_other_clients);
	tcase_add_test(tests, clients_beyond_the_limit_are_rejected);
}
