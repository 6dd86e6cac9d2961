/*
 * What a daemon leaves for its successor in systemd's fd store: the open DRM devices, which keep
 * the framebuffers on the screen, the buffers of held images, and a memfd with struct
 * restart_state. The memfd is updated in place, so a crash leaves the same state as an orderly
 * restart.
 *
 * A state of another version or size is discarded. The DRM fds are kept even then.
 */
#pragma once

#include "daemon/backend/kms/kms.h"
#include "daemon/config/config.h"
#include "daemon/core/clock_model.h"
#include "daemon/core/deadline_calibration.h"
#include "daemon/core/plane_config.h"
#include "daemon/session/fd_store.h"
#include "daemon/session/vt.h"
#include "daemon/util/shared_memory.h"

/* A mode set over D-Bus. It applies only while the configured mode equals `configured_mode`. */
struct mode_override {
	bool is_set;
	struct mode_request mode, configured_mode;
};

struct output_restart_state {
	struct connector_spec connector;
	struct mode_override mode_override;

	/* Of the last enabled backend, for the headless one. `width` is 0 if there was none. */
	char name[MAX_NAME_BYTES + 1];
	uint32_t width, height, rotation;
	uint64_t hertz_numerator, hertz_denominator;

	uint32_t image_plane_count;
	bool has_had_image_planes, is_powered_off, has_set_gamma;
	/* Written by the frame thread while the output is enabled. */
	struct deadline_calibration deadline_calibration;
	struct saved_clock clock; /* written by the frame thread */
};

#define MAX_SAVED_PLANES 4096
/* FileDescriptorStoreMax in framepaced.service allows FPX_MAX_VIEWS files for each. */
#define MAX_SAVED_BUFFERS 1024
#define SAVED_FILE_NAME_SIZE 28

/* Set by a swap group's first plane. */
struct group_settings {
	char name[MAX_NAME_BYTES + 1];
	bool is_open, is_loose;
	uid_t owner_uid;
	uint32_t deadline_ms;
};

/* The next daemon ignores a record up to SAVED_PLANE_REMOVING. */
enum saved_plane_state {
	SAVED_PLANE_FREE,
	SAVED_PLANE_REMOVING, /* the frame thread may still write `layer` */
	SAVED_PLANE_CONNECTED,
	SAVED_PLANE_AWAITED, /* its client was connected to the previous daemon */
	SAVED_PLANE_HELD,    /* its client has exited */
};

struct saved_plane {
	_Atomic uint32_t state; /* enum saved_plane_state; set last in a new record */
	uint32_t flags;         /* FPX_PLANE_* */
	uint64_t id, order;
	uid_t uid;
	pid_t pid;
	char name[MAX_NAME_BYTES + 1], output_name[MAX_NAME_BYTES + 1];
	int32_t output_index, z;
	struct fpx_rect rectangle;   /* empty if the plane fills its output */
	struct group_settings group; /* `name` is empty if there is none */
	uint32_t stale_policy;
	int64_t exit_delay_ns, stall_timeout_ns;
	int64_t stale_deadline_ns; /* when stale_policy applies, if it is awaited or held */
	struct saved_layer layer;
};

struct saved_buffer {
	_Atomic bool is_used; /* set last */
	uint32_t plane_index; /* in restart_state.planes */
	uint32_t slot;
	struct fpx_dmabuf dmabuf;                             /* its fds are invalid */
	char file_names[FPX_MAX_VIEWS][SAVED_FILE_NAME_SIZE]; /* in the fd store */
};

struct restart_state {
	uint32_t version; /* first in every version */
	uint32_t size;
	struct vt_restart_state vt;
	struct output_restart_state outputs[MAX_OUTPUTS];
	/* Records beyond these counts have never been used, so they occupy no memory. */
	uint32_t plane_count, buffer_count;
	struct saved_plane planes[MAX_SAVED_PLANES];
	struct saved_buffer buffers[MAX_SAVED_BUFFERS];
};

/* Increment after any change to the layout or meaning of restart_state or a struct that it embeds.
 */
#define RESTART_STATE_VERSION 2

_Static_assert(sizeof(void *) != 8 ||
                       (RESTART_STATE_VERSION == 2 && sizeof(struct restart_state) == 2061592 &&
                        sizeof(struct deadline_calibration) == 96),
               "the layout of struct restart_state has changed: increment RESTART_STATE_VERSION, "
               "then update this assertion");

enum restart_origin {
	RESTART_NONE,      /* this is the first daemon */
	RESTART_RESTORED,  /* `state` is the previous daemon's */
	RESTART_DISCARDED, /* the previous daemon's state had an unknown version or size */
};

struct restart_store {
	enum restart_origin origin;
	struct shared_memory memory;
	struct restart_state *state;
	struct kms_fds devices[MAX_OUTPUTS];
	struct stored_fds inherited; /* the previous daemon's buffers, until they are imported */
};

/* Adopts the stored fds, or creates an empty state. Call restart_store_close() even on failure. */
int restart_store_open(struct restart_store *store, const struct config *config,
                       struct error *error);
void restart_store_close(struct restart_store *store);

/* Copies changed `devices` to the fd store. Returns after systemd has closed the old fds. */
void restart_store_sync_devices(struct restart_store *store);

/* Closes the device and resets the state of each output that `config` gives another connector. */
void restart_store_apply_config(struct restart_store *store, const struct config *config);

/* Lets another program become DRM master. Output `index` must be on the headless backend. */
void restart_store_close_device(struct restart_store *store, int index);
