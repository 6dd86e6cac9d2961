/* Checks which buffers are scanned out directly, and which the daemon composites. */
#include "tools/common/json.h"
#include "tools/framepacectl/selftest/checks.h"

#include <drm_fourcc.h>
#include <errno.h>

#define PLANE_SIZE 64
#define MAX_TEST_PLANES 8
#define WARM_UP_FRAMES 4 /* a new layout is composited until a test commit accepts it */

static const struct fpx_rect test_rect = { 0, 0, PLANE_SIZE, PLANE_SIZE };

/* Presents each plane WARM_UP_FRAMES times, and stores the statistics of its last frame. */
static int present_until_stable(struct fpx_present_plane *presents, int count,
                                struct fpx_frame_statistics *statistics)
{
	struct fpx_frame frame;
	int result = 0;

	for (int iteration = 0; iteration < WARM_UP_FRAMES; iteration++) {
		for (int i = 0; i < count && result >= 0; i++) {
			result = probe_begin_frame(&presents[i], &frame);
			if (result >= 0)
				result = fpx_present(&presents[i], 1, NULL);
		}
		for (int i = 0; i < count && result >= 0; i++)
			result = probe_wait_for_result(presents[i].plane, presents[i].token,
			                               &statistics[i]);
	}
	return result;
}

/* Reports whether the buffer is scanned out directly. Destroys present.plane. */
static struct check_result check_placement(struct fpx_present_plane present,
                                           const char *description)
{
	struct fpx_frame_statistics frame;
	struct check_result outcome;

	if (!present.plane || present_until_stable(&present, 1, &frame) < 0)
		outcome = make_error_result("present");
	else if (!frame.flip_ns)
		outcome = make_result(CHECK_FAILED, "%s was not shown: %s", description,
		                      fpx_reason_name(frame.reason));
	else if (frame.placement == FPX_PLACEMENT_DIRECT)
		outcome = make_result(CHECK_OK, "%s is scanned out directly", description);
	else
		outcome = make_result(CHECK_LIMITED, "%s is composed: %s", description,
		                      fpx_placement_name(frame.placement));
	fpx_plane_destroy(present.plane);
	return outcome;
}

struct check_result check_planes(struct probe *probe)
{
	struct fpx_present_plane presents[MAX_TEST_PLANES] = { 0 };
	struct fpx_frame_statistics frames[MAX_TEST_PLANES];
	int kms_plane_count = (int)json_get_number(probe->output, "HardwarePlanes");
	/* The lowest KMS plane is reserved for the background. */
	int count = kms_plane_count > MAX_TEST_PLANES ? MAX_TEST_PLANES
	            : kms_plane_count > 1             ? kms_plane_count - 1
	                                              : 1;
	int result = 0, direct_count = 0;

	for (int i = 0; i < count && result >= 0; i++) {
		presents[i].plane = probe_create_plane(
			probe, (struct fpx_rect){ 4 * i, 4 * i, PLANE_SIZE, PLANE_SIZE }, 0, 1);
		result = presents[i].plane ? 0 : -EIO;
	}
	if (result >= 0)
		result = present_until_stable(presents, count, frames);
	for (int i = 0; i < count && result >= 0; i++)
		direct_count += frames[i].placement == FPX_PLACEMENT_DIRECT;

	struct check_result outcome =
		result < 0 ? make_error_result("present")
			   : make_result(direct_count == count ? CHECK_OK : CHECK_LIMITED,
	                                 "the output has %d; %d of %d small planes were scanned "
	                                 "out directly at once",
	                                 kms_plane_count, direct_count, count);

	for (int i = 0; i < count; i++)
		fpx_plane_destroy(presents[i].plane);
	return outcome;
}

struct check_result check_rotation(struct probe *probe)
{
	return check_placement(
		(struct fpx_present_plane){ .plane = probe_create_plane(probe, test_rect, 0, 1),
	                                    .rotation = FPX_ROTATE_90 },
		"a buffer rotated by 90 degrees");
}

struct check_result check_scaling(struct probe *probe)
{
	return check_placement(
		(struct fpx_present_plane){ .plane = probe_create_plane(probe, test_rect, 0, 1),
	                                    .source = { 0, 0, PLANE_SIZE / 2, PLANE_SIZE / 2 } },
		"a buffer scaled by 2");
}

struct check_result check_alpha(struct probe *probe)
{
	return check_placement(
		(struct fpx_present_plane){ .plane = probe_create_plane(probe, test_rect, 0, 1),
	                                    .transparency = 0.5f },
		"a half-transparent buffer");
}

struct check_result check_video(struct probe *probe)
{
	struct fpx_plane *plane = probe_create_plane(probe, test_rect, DRM_FORMAT_NV12, 1);

	return check_placement((struct fpx_present_plane){ .plane = plane }, "an NV12 buffer");
}

/*
 * Exports a buffer from one plane and imports it into another, in place of a decoder's or a GPU's
 * dma-buf.
 */
struct check_result check_import(struct probe *probe)
{
	struct fpx_plane *source = probe_create_plane(probe, test_rect, 0, 1);
	struct fpx_plane *plane = source ? probe_create_plane(probe, test_rect, 0, 0) : NULL;
	struct fpx_dmabuf dmabuf = { .size = sizeof dmabuf };
	struct fpx_buffer *exported, *imported;
	struct check_result outcome;

	if (plane && fpx_buffer_acquire(source, 0, &exported) >= 0 &&
	    fpx_buffer_describe(exported, &dmabuf) >= 0 &&
	    fpx_buffer_import(plane, &dmabuf, &imported) >= 0) {
		outcome = check_placement((struct fpx_present_plane){ .plane = plane },
		                          "a buffer imported from another plane");
	} else {
		outcome = make_error_result("import a buffer");
		fpx_plane_destroy(plane);
	}
	fpx_plane_destroy(source);
	return outcome;
}
