/*
 * A backend drives one output, and makes buffers ready for scanout on it. There are three: kms/,
 * virtual/, and headless/ for an output that is disabled or absent.
 */
#pragma once

#include "daemon/buffer/mapped_buffer.h"
#include "daemon/types/backend_settings.h"
#include "daemon/types/mode.h"
#include "daemon/types/scanout.h"

struct backend_output;

struct backend_output_impl {
	/* The frame thread calls these. They do not allocate, and block at most until the flip. */
	int (*commit)(struct backend_output *backend, const struct scanout *scanout,
	              enum commit_kind kind);
	bool (*read_flip)(struct backend_output *backend, struct vblank_timestamp *timestamp);
	int (*sample_vblank)(struct backend_output *backend, struct vblank_timestamp *timestamp);

	/* Optional. Gives the buffer zeroed device memory, and an fd if `is_shared`. */
	int (*allocate)(struct backend_output *backend, struct mapped_buffer *mapped,
	                bool is_shared);
	/* Prepares the buffer for scanout if the device supports it, and sets `can_scan_out`. */
	void (*attach)(struct backend_output *backend, struct mapped_buffer *mapped);
	void (*detach)(struct backend_output *backend, struct mapped_buffer *mapped);

	/* Optional. Probes; false if the monitor is unplugged or replaced, or the link failed. */
	bool (*is_usable)(struct backend_output *backend);
	/* Optional. Disables all planes so that buffers can be detached. No commit may follow. */
	void (*blank)(struct backend_output *backend, bool should_disable_crtc);
	/* Optional. Fails if no mode of the connector matches `request`. */
	int (*check_mode)(struct backend_output *backend, const struct mode_request *request,
	                  struct error *error);
	/* Optional. Closes those that are no longer scanned out; returns whether any remain. */
	bool (*release_inherited_framebuffers)(struct backend_output *backend);
	void (*destroy)(struct backend_output *backend);
};

struct scanout_format {
	uint32_t format;
	uint64_t modifier;
	kms_plane_mask planes;
};

#define MAX_UNCONTROLLED 8

struct backend_output {
	const struct backend_output_impl *impl;
	struct backend_info info;
	int event_fd; /* readable when read_flip() has an event */
	char driver[32];
	const char *clock_source;
	/* The color stages that exact mode cannot disable. NULL-terminated. */
	const char *uncontrolled[MAX_UNCONTROLLED + 1];

	bool has_inherited_framebuffer; /* the modeset kept the previous screen contents */
	/*
	 * A nonblocking commit completes in a SCHED_OTHER kernel worker, which any busy process can
	 * delay past the vblank. A blocking commit completes on the frame thread and returns at the
	 * flip. It holds modeset locks until then, so it is used only if no other output is on the
	 * device. Either thread may clear this while the frame thread runs.
	 */
	_Atomic bool uses_blocking_commit;

	struct latch_costs costs; /* an initial estimate if info.deadline_calibration is set */

	struct scanout_format *formats;
	size_t format_count;
};

/* Commits, and measures the duration of the call. */
struct commit_result backend_commit(struct backend_output *backend, const struct scanout *scanout,
                                    enum commit_kind kind);

kms_plane_mask backend_get_format_plane_mask(const struct backend_output *backend, uint32_t format,
                                             uint64_t modifier);

/*
 * Allocates device memory, or a memfd if that fails. A dma-buf is left with `is_map_deferred`, for
 * backend_map_deferred_buffer() to map and attach; any other buffer is mapped and attached.
 */
int backend_reserve_buffer(struct backend_output *backend,
                           const struct buffer_attributes *attributes, bool is_shared,
                           struct mapped_buffer **out_buffer, struct error *error);
int backend_map_deferred_buffer(struct backend_output *backend, struct mapped_buffer *mapped,
                                struct error *error);

/* Does both steps, for a buffer that the daemon writes. */
int backend_allocate_buffer(struct backend_output *backend,
                            const struct buffer_attributes *attributes, bool is_shared,
                            struct mapped_buffer **out_buffer, struct error *error);

/* Calls buffer_import(), and attaches the buffer. */
int backend_import_buffer(struct backend_output *backend, const struct fpx_dmabuf *dmabuf,
                          bool remove_on_exit, struct mapped_buffer **out_buffer,
                          struct error *error);

/* Does nothing if the buffer has `is_map_deferred`. */
void backend_attach_buffer(struct backend_output *backend, struct mapped_buffer *mapped);

/* Detaches and frees the buffer, which may be NULL. */
void backend_destroy_buffer(struct backend_output *backend, struct mapped_buffer *mapped);

static inline void backend_destroy(struct backend_output *backend)
{
	if (backend)
		backend->impl->destroy(backend);
}

/* The remaining declarations are for backend implementations. */

/* costs.lateness_ns of a timer-driven backend, until the scheduler has measured it. */
#define INITIAL_TIMER_LATENESS_NS MILLISECOND

/* settings->mode must have a size and a rate. */
static inline void backend_info_apply_settings(struct backend_info *info,
                                               const struct backend_settings *settings)
{
	info->width = settings->mode.width;
	info->height = settings->mode.height;
	info->hertz_numerator = settings->mode.hertz.numerator;
	info->hertz_denominator = settings->mode.hertz.denominator;
	info->rotation = settings->rotation;
	info->exact = settings->exact;
	info->delay_ns = settings->delay_ns;
}

int backend_add_format(struct backend_output *backend, uint32_t format, uint64_t modifier,
                       kms_plane_mask plane_mask);

/* Creates info.background and info.composition_buffers. */
int backend_create_internal_buffers(struct backend_output *backend, struct error *error);

/* Frees the format list and the internal buffers. */
void backend_finish(struct backend_output *backend);

/* attach() and detach() for a backend that accepts every buffer. */
void backend_attach_without_device(struct backend_output *backend, struct mapped_buffer *mapped);
void backend_detach_without_device(struct backend_output *backend, struct mapped_buffer *mapped);
