/* The KMS backend on a fake device, which has the features that vkms lacks. */
#include "daemon/backend/kms/kms.h"
#include "daemon/backend/kms/request.h"
#include "tests/support/suite.h"
#include "tests/unit/fake_kernel.h"

#include <drm_fourcc.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define TILED I915_FORMAT_MOD_Y_TILED
#define INHERITED_BLOB_ID 77

static struct backend_output *backend;
static struct backend_settings settings;
static uint32_t primary;
static uint32_t overlay;
static struct scanout scanout;
static struct mapped_buffer *buffers[8];
static int buffer_count;

static void get_settings(const void *context, const char *connector,
                         struct backend_settings *out_settings)
{
	(void)context;
	(void)connector;
	*out_settings = settings;
}

static void enable_output(void)
{
	struct kms_output_config config = { .device = "",
		                            .connector = "",
		                            .get_settings = get_settings };
	struct error error = { 0 };

	ck_assert_msg(!kms_backend_create_from_fd(fake_open(), "", &config, &backend, &error), "%s",
	              error.message);
}

static void set_up(void)
{
	primary = fake_add_plane(DRM_PLANE_TYPE_PRIMARY);
	overlay = fake_add_plane(DRM_PLANE_TYPE_OVERLAY);
}

static void tear_down(void)
{
	ck_assert_int_eq(fake.open_handle_count, 0);
	while (buffer_count)
		backend_destroy_buffer(backend, buffers[--buffer_count]);
	backend_destroy(backend);
	ck_assert_int_eq(fake.open_framebuffer_count, 0);
	ck_assert_int_eq(fake.invalid_close_count, 0);
}

/* NV12's two views are in one dma-buf, or in two. */
static struct buffer *import_buffer(uint32_t format, uint64_t modifier, int fd_count)
{
	const uint32_t view_bytes = FAKE_WIDTH * 4 * FAKE_HEIGHT;
	int fds[] = { fake_create_dmabuf(2 * view_bytes), fake_create_dmabuf(2 * view_bytes) };
	struct fpx_dmabuf dmabuf = {
		.width = FAKE_WIDTH,
		.height = FAKE_HEIGHT,
		.format = format,
		.modifier = modifier,
		.view_count = format == DRM_FORMAT_NV12 ? 2 : 1,
		.views = { { fds[0], 0, FAKE_WIDTH * 4 },
		           { fds[fd_count - 1], view_bytes, FAKE_WIDTH * 4 } },
	};
	struct error error;

	ck_assert_int_eq(
		backend_import_buffer(backend, &dmabuf, false, &buffers[buffer_count], &error), 0);
	close(fds[0]);
	close(fds[1]);
	return &buffers[buffer_count++]->buffer;
}

static struct layer_state make_layer(void)
{
	return make_fullscreen_layer(import_buffer(DRM_FORMAT_XRGB8888, DRM_FORMAT_MOD_LINEAR, 1));
}

static int commit_scanout(kms_plane_mask changed_mask, enum commit_kind kind)
{
	scanout.changed_mask = changed_mask;
	fake.ioctl_count = 0;

	int result = backend->impl->commit(backend, &scanout, kind);
	ck_assert_int_eq(fake.ioctl_count, 1);
	return result;
}

static void expect_flip(void)
{
	struct vblank_timestamp timestamp;

	ck_assert(backend->impl->read_flip(backend, &timestamp));
	ck_assert_uint_eq(timestamp.sequence, fake.sequence);
	ck_assert_int_eq(timestamp.time_ns, fake.sequence * 20 * MILLISECOND);
}

static void commit_and_flip(kms_plane_mask changed_mask)
{
	ck_assert_int_eq(commit_scanout(changed_mask, COMMIT_AT_VBLANK), 0);
	ck_assert_uint_eq(fake.last_atomic.flags,
	                  DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT);
	expect_flip();
}

START_TEST(an_unchanged_layout_commits_only_fb_id_and_fences)
{
	enable_output();
	scanout.planes[0] = make_layer();
	scanout.planes[1] = make_layer();
	commit_and_flip(3);
	scanout.planes[0] = make_layer();
	commit_and_flip(1);
	ck_assert_uint_eq(fake_get_value(primary, "FB_ID"), scanout.planes[0].buffer->framebuffer);
	ck_assert(fake_was_committed(primary, "IN_FENCE_FD"));
	ck_assert(fake_was_committed(overlay, "IN_FENCE_FD"));
	ck_assert_int_eq(fake.last_atomic.count, 3);

	scanout.planes[1] = (struct layer_state){ 0 };
	commit_and_flip(2);
	ck_assert_uint_eq(fake_get_value(overlay, "FB_ID") | fake_get_value(overlay, "CRTC_ID"), 0);
	ck_assert(!fake_was_committed(overlay, "IN_FENCE_FD"));
}
END_TEST

START_TEST(only_an_accepted_commit_is_recorded)
{
	enable_output();
	scanout.planes[1] = make_layer();
	scanout.planes[1].destination.x = -1;
	ck_assert_int_eq(commit_scanout(2, COMMIT_TEST), 0);
	ck_assert_uint_eq(fake.last_atomic.flags, DRM_MODE_ATOMIC_TEST_ONLY);
	fake.injected_errno = ENOSPC;
	ck_assert_int_eq(commit_scanout(2, COMMIT_AT_VBLANK), -ENOSPC);
	fake.injected_errno = 0;
	commit_and_flip(2);
	ck_assert_int_eq((int64_t)fake_get_value(overlay, "CRTC_X"), -1);
	ck_assert_uint_eq(fake_get_value(overlay, "CRTC_ID"), FAKE_CRTC);
}
END_TEST

static void enable_output_for_tearing(bool is_atomic)
{
	fake.supports_legacy_async_flip = true;
	fake.supports_atomic_async_flip = is_atomic;
	enable_output();
	ck_assert(backend->info.can_tear);
	scanout.planes[0] = make_layer();
	commit_and_flip(1);
	scanout.planes[0] = make_layer();
}

START_TEST(an_atomic_tearing_flip_has_only_the_framebuffer)
{
	enable_output_for_tearing(true);
	ck_assert_int_eq(commit_scanout(1, COMMIT_TEARING), 0);
	ck_assert_uint_eq(fake.last_atomic.flags, DRM_MODE_ATOMIC_NONBLOCK |
	                                                  DRM_MODE_PAGE_FLIP_EVENT |
	                                                  DRM_MODE_PAGE_FLIP_ASYNC);
	ck_assert_int_eq(fake.last_atomic.count, 1);
	ck_assert_uint_eq(fake_get_value(primary, "FB_ID"), scanout.planes[0].buffer->framebuffer);
	expect_flip();
}
END_TEST

START_TEST(an_older_kernel_uses_the_legacy_async_flip)
{
	enable_output_for_tearing(false);
	ck_assert_int_eq(commit_scanout(1, COMMIT_TEARING), 0);
	ck_assert_uint_eq(fake.last_legacy_flip.crtc_id, FAKE_CRTC);
	ck_assert_uint_eq(fake.last_legacy_flip.fb_id, scanout.planes[0].buffer->framebuffer);
	ck_assert_uint_eq(fake.last_legacy_flip.flags,
	                  DRM_MODE_PAGE_FLIP_EVENT | DRM_MODE_PAGE_FLIP_ASYNC);
	expect_flip();
}
END_TEST

START_TEST(a_rejected_async_flip_can_be_committed_at_vblank)
{
	enable_output_for_tearing(_i);
	fake.injected_errno = EINVAL;
	ck_assert_int_eq(commit_scanout(1, COMMIT_TEARING), -EINVAL);
	ck_assert(!backend->impl->read_flip(backend, &(struct vblank_timestamp){ 0 }));
	fake.injected_errno = 0;
	commit_and_flip(1);
	ck_assert_uint_eq(fake_get_value(primary, "FB_ID"), scanout.planes[0].buffer->framebuffer);
}
END_TEST

static uint32_t add_zpos(uint32_t plane, uint64_t min_zpos, uint64_t max_zpos)
{
	uint32_t flags = DRM_MODE_PROP_RANGE | (min_zpos == max_zpos ? DRM_MODE_PROP_IMMUTABLE : 0);

	fake_add_property((struct fake_property){ plane, "zpos", flags, min_zpos,
	                                          .range = { min_zpos, max_zpos } });
	return plane;
}

START_TEST(planes_stack_by_zpos)
{
	uint32_t underlay = add_zpos(fake_add_plane(DRM_PLANE_TYPE_OVERLAY), 0, 0);
	uint32_t cursor = add_zpos(fake_add_plane(DRM_PLANE_TYPE_CURSOR), 9, 9);
	uint32_t planes_by_zpos[] = {
		add_zpos(primary, 1, 1),
		add_zpos(fake_add_plane(DRM_PLANE_TYPE_OVERLAY), 3, 3),
		add_zpos(overlay, 0, 7),
		add_zpos(fake_add_plane(DRM_PLANE_TYPE_OVERLAY), 0, 7),
	};

	enable_output();
	ck_assert_int_eq(backend->info.plane_count, COUNT(planes_by_zpos));
	for (int i = 0; i < COUNT(planes_by_zpos); i++)
		scanout.planes[i] = make_layer();
	commit_and_flip(15);
	for (int i = 0; i < COUNT(planes_by_zpos); i++) {
		ck_assert_uint_eq(fake_get_value(planes_by_zpos[i], "FB_ID"),
		                  scanout.planes[i].buffer->framebuffer);
		ck_assert(!i || fake_get_value(planes_by_zpos[i], "zpos") >
		                        fake_get_value(planes_by_zpos[i - 1], "zpos"));
	}
	ck_assert_uint_eq(fake_get_value(underlay, "FB_ID") | fake_get_value(cursor, "FB_ID"), 0);
}
END_TEST

START_TEST(the_primary_plane_on_the_crtc_is_preferred)
{
	uint32_t second = fake_add_plane(DRM_PLANE_TYPE_PRIMARY);

	fake_set_value(second, "CRTC_ID", FAKE_CRTC);
	enable_output();
	ck_assert_uint_ne(fake_get_value(second, "FB_ID"), 0);
	ck_assert_uint_eq(fake_get_value(primary, "FB_ID"), 0);
}
END_TEST

/* Linear XRGB8888 and NV12, and tiled NV12. */
static void add_in_formats(uint32_t plane)
{
	static const struct list {
		struct drm_format_modifier_blob header;
		uint32_t formats[2];
		struct drm_format_modifier modifiers[2];
	} list = {
		{ FORMAT_BLOB_CURRENT, 0, 2, offsetof(struct list, formats), 2,
		  offsetof(struct list, modifiers) },
		{ DRM_FORMAT_XRGB8888, DRM_FORMAT_NV12 },
		{ { .formats = 3, .modifier = DRM_FORMAT_MOD_LINEAR },
		  { .formats = 2, .modifier = TILED } },
	};

	fake_add_property((struct fake_property){ plane, "IN_FORMATS",
	                                          DRM_MODE_PROP_BLOB | DRM_MODE_PROP_IMMUTABLE,
	                                          .value = fake_add_blob(&list, sizeof(list)) });
}

START_TEST(modifiers_come_from_in_formats)
{
	fake.supports_modifiers = true;
	add_in_formats(overlay);
	enable_output();
	ck_assert_uint_eq(backend_get_format_plane_mask(backend, DRM_FORMAT_XRGB8888, 0), 3);
	ck_assert_uint_eq(backend_get_format_plane_mask(backend, DRM_FORMAT_ARGB8888, 0), 1);
	ck_assert(!import_buffer(DRM_FORMAT_XRGB8888, TILED, 1)->can_scan_out);

	const struct buffer *tiled = import_buffer(DRM_FORMAT_NV12, TILED, 1);
	ck_assert(tiled->can_scan_out);
	ck_assert_uint_eq(tiled->format_plane_mask, 2);
	ck_assert_ptr_null(tiled->pixels[0]);
	ck_assert_uint_eq(fake.framebuffers[tiled->framebuffer].modifier[1], TILED);

	const struct buffer *implicit =
		import_buffer(DRM_FORMAT_XRGB8888, DRM_FORMAT_MOD_INVALID, 1);
	ck_assert(implicit->can_scan_out);
	ck_assert_uint_eq(fake.framebuffers[implicit->framebuffer].flags, 0);
}
END_TEST

START_TEST(a_driver_without_modifiers_gets_none)
{
	add_in_formats(overlay);
	enable_output();
	ck_assert(import_buffer(DRM_FORMAT_NV12, DRM_FORMAT_MOD_LINEAR, 1)->can_scan_out);
	ck_assert(!import_buffer(DRM_FORMAT_NV12, TILED, 1)->can_scan_out);
}
END_TEST

/* tear_down() checks the handle counts. */
START_TEST(each_handle_is_closed_once)
{
	struct buffer_attributes attributes = { .width = 33,
		                                .height = 21,
		                                .format = DRM_FORMAT_NV12 };
	struct error error;

	enable_output();

	const struct drm_mode_fb_cmd2 *added =
		&fake.framebuffers[import_buffer(DRM_FORMAT_NV12, 0, _i)->framebuffer];
	ck_assert_uint_eq(added->offsets[1], FAKE_WIDTH * 4 * FAKE_HEIGHT);
	ck_assert_int_eq(added->handles[0] == added->handles[1], _i == 1);
	ck_assert_int_eq(
		backend_allocate_buffer(backend, &attributes, true, &buffers[buffer_count], &error),
		0);
	ck_assert(buffers[buffer_count++]->buffer.can_scan_out);
	fake.injected_errno = EINVAL;
	ck_assert(!import_buffer(DRM_FORMAT_NV12, 0, _i)->can_scan_out);
}
END_TEST

#define ENUM_PROPERTY(object, name, initial_value, ...)                                            \
	(struct fake_property)                                                                     \
	{                                                                                          \
		object, name, DRM_MODE_PROP_ENUM, initial_value, .enums = { __VA_ARGS__ }          \
	}

/* The enum values differ from the kernel's, because only the names are ABI. */
static void add_optional_properties(uint32_t plane)
{
	fake_add_property((struct fake_property){ plane, "alpha", DRM_MODE_PROP_RANGE,
	                                          .range = { 0, 0xffff } });
	fake_add_property(
		(struct fake_property){ plane, "rotation", DRM_MODE_PROP_BITMASK,
	                                .enums = { { 0, "rotate-0" }, { 2, "rotate-180" } } });
	fake_add_property(ENUM_PROPERTY(plane, "pixel blend mode", 5, { 5, "None" },
	                                { 6, "Pre-multiplied" }));
	fake_add_property(ENUM_PROPERTY(plane, "COLOR_ENCODING", 3, { 3, "ITU-R BT.709 YCbCr" },
	                                { 4, "ITU-R BT.601 YCbCr" }));
	fake_add_property(ENUM_PROPERTY(plane, "COLOR_RANGE", 8, { 8, "YCbCr limited range" },
	                                { 7, "YCbCr full range" }));
	fake_add_property(ENUM_PROPERTY(plane, "SCALING_FILTER", 2, { 2, "Default" },
	                                { 9, "Nearest Neighbor" }));
}

START_TEST(capabilities_are_detected_for_each_plane)
{
	const struct backend_info *info;

	add_optional_properties(overlay);
	enable_output();
	info = &backend->info;
	ck_assert(!info->can_tear);
	ck_assert_uint_eq(info->alpha_plane_mask, 2);
	ck_assert_uint_eq(info->rotation_plane_masks[FPX_ROTATE_180], 2);
	ck_assert_uint_eq(info->rotation_plane_masks[FPX_ROTATE_90], 0);
	ck_assert_uint_eq(info->yuv_plane_masks[FPX_COLOR_BT601_FULL], 2);
	ck_assert_uint_eq(info->yuv_plane_masks[FPX_COLOR_BT2020_LIMITED], 0);
	ck_assert_uint_eq(info->scaling_plane_masks[FPX_FILTER_LINEAR], 3);
	ck_assert_uint_eq(info->scaling_plane_masks[FPX_FILTER_NEAREST], 2);
	ck_assert_int_eq(info->blanking_ns, 4 * MILLISECOND);
}
END_TEST

struct expected_value {
	const char *name;
	uint64_t value;
};

static void expect_values(uint32_t object, const struct expected_value *list)
{
	for (; list->name; list++)
		ck_assert_msg(fake_get_value(object, list->name) == list->value, "%s is wrong",
		              list->name);
}

START_TEST(a_layer_is_converted_to_properties)
{
	add_optional_properties(overlay);
	enable_output();
	scanout.planes[1] = (struct layer_state){ import_buffer(DRM_FORMAT_NV12, 0, 1),
		                                  { 2, 4, 60, 80 },
		                                  { -5, 7, 120, 90 },
		                                  FPX_ROTATE_180,
		                                  FPX_FILTER_NEAREST,
		                                  FPX_COLOR_BT601_FULL,
		                                  0x1234 };
	commit_and_flip(2);
	expect_values(overlay, (struct expected_value[]){ { "SRC_X", 2 << 16 },
	                                                  { "SRC_Y", 4 << 16 },
	                                                  { "SRC_W", 60 << 16 },
	                                                  { "SRC_H", 80 << 16 },
	                                                  { "CRTC_X", -5 },
	                                                  { "CRTC_Y", 7 },
	                                                  { "CRTC_W", 120 },
	                                                  { "CRTC_H", 90 },
	                                                  { "rotation", DRM_MODE_ROTATE_180 },
	                                                  { "alpha", 0x1234 },
	                                                  { "pixel blend mode", 6 },
	                                                  { "COLOR_ENCODING", 4 },
	                                                  { "COLOR_RANGE", 7 },
	                                                  { "SCALING_FILTER", 9 },
	                                                  { 0 } });

	scanout.planes[1] = make_fullscreen_layer(scanout.planes[1].buffer);
	commit_and_flip(2);
	expect_values(overlay, (struct expected_value[]){ { "rotation", DRM_MODE_ROTATE_0 },
	                                                  { "alpha", 0xffff },
	                                                  { "COLOR_ENCODING", 3 },
	                                                  { "COLOR_RANGE", 8 },
	                                                  { "SCALING_FILTER", 2 },
	                                                  { 0 } });
}
END_TEST

static bool is_uncontrolled(const char *stage)
{
	for (const char **name = backend->uncontrolled; *name; name++)
		if (!strcmp(*name, stage))
			return true;
	return false;
}

START_TEST(only_exact_mode_disables_color_processing)
{
	const char *const tables[] = { "GAMMA_LUT", "DEGAMMA_LUT", "CTM" };

	for (int i = 0; i < COUNT(tables); i++)
		fake_add_property(
			(struct fake_property){ FAKE_CRTC, tables[i], .value = INHERITED_BLOB_ID });
	fake_add_property(ENUM_PROPERTY(FAKE_CONNECTOR, "dither", 1, { 1, "on" }, { 2, "off" }));
	fake_add_property(ENUM_PROPERTY(FAKE_CONNECTOR, "Broadcast RGB", 1, { 1, "Automatic" },
	                                { 2, "Full" }));
	fake.gamma_size = 256;
	settings.exact = _i;
	enable_output();
	for (int i = 0; i < COUNT(tables); i++)
		ck_assert_uint_eq(fake_get_value(FAKE_CRTC, tables[i]),
		                  settings.exact ? 0 : INHERITED_BLOB_ID);
	ck_assert_uint_eq(fake_get_value(FAKE_CONNECTOR, "dither"), settings.exact ? 2 : 1);
	ck_assert_uint_eq(fake_get_value(FAKE_CONNECTOR, "Broadcast RGB"), settings.exact ? 2 : 1);
	ck_assert(!is_uncontrolled("gamma table") && !is_uncontrolled("dithering") &&
	          !is_uncontrolled("RGB range"));
}
END_TEST

START_TEST(exact_mode_lists_stages_without_a_property)
{
	fake.gamma_size = 256;
	settings.exact = true;
	enable_output();
	ck_assert(is_uncontrolled("gamma table") && is_uncontrolled("dithering") &&
	          is_uncontrolled("RGB range"));
}
END_TEST

/* Fills a request with values of one object, or with objects if _i is 1. */
START_TEST(an_overflowed_request_is_not_committed)
{
	const int capacity = _i ? MAX_REQUEST_OBJECTS : MAX_REQUEST_VALUES;
	struct kms_request request;

	enable_output();
	kms_request_init(&request);
	for (int i = 0; i < capacity; i++)
		kms_request_add(&request, _i ? i + 1 : 1, 1, 0);
	ck_assert(!request.has_overflowed);
	kms_request_add(&request, _i ? capacity + 1 : 1, 1, 0);
	fake.ioctl_count = 0;
	ck_assert_int_eq(kms_request_commit(&request, backend->event_fd, 0), -E2BIG);
	ck_assert_int_eq(fake.ioctl_count, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, an_unchanged_layout_commits_only_fb_id_and_fences);
	tcase_add_test(tests, only_an_accepted_commit_is_recorded);
	tcase_add_test(tests, an_atomic_tearing_flip_has_only_the_framebuffer);
	tcase_add_test(tests, an_older_kernel_uses_the_legacy_async_flip);
	tcase_add_loop_test(tests, a_rejected_async_flip_can_be_committed_at_vblank, 0, 2);
	tcase_add_test(tests, planes_stack_by_zpos);
	tcase_add_test(tests, the_primary_plane_on_the_crtc_is_preferred);
	tcase_add_test(tests, modifiers_come_from_in_formats);
	tcase_add_test(tests, a_driver_without_modifiers_gets_none);
	tcase_add_loop_test(tests, each_handle_is_closed_once, 1, 3);
	tcase_add_test(tests, capabilities_are_detected_for_each_plane);
	tcase_add_test(tests, a_layer_is_converted_to_properties);
	tcase_add_loop_test(tests, only_exact_mode_disables_color_processing, 0, 2);
	tcase_add_test(tests, exact_mode_lists_stages_without_a_property);
	tcase_add_loop_test(tests, an_overflowed_request_is_not_committed, 0, 2);
}
