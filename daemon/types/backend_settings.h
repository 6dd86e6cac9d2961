/* The settings that the configuration gives to the backends. */
#pragma once

#include "daemon/types/mode.h"

struct backend_settings {
	struct mode_request mode;
	uint32_t rotation;
	bool exact;
	double gamma[3]; /* red, green, blue; 0 leaves the gamma LUT unchanged */
	int64_t delay_ns;
};

enum crtc_capability {
	CRTC_CAP_SCALING = 1 << 0,
	CRTC_CAP_ROTATION = 1 << 1, /* 90 and 270 degrees; 180 is always supported */
	CRTC_CAP_ALPHA = 1 << 2,
	CRTC_CAP_YUV = 1 << 3,
	CRTC_CAP_TEARING = 1 << 4,
	CRTC_CAP_ALL = (1 << 5) - 1,
};

enum fault_kind {
	FAULT_NONE,
	FAULT_BUSY,
	FAULT_INVALID,
	FAULT_NOT_MASTER,
	FAULT_LATE_FLIP,
	FAULT_LOST_FLIP,
	FAULT_ZERO_TIMESTAMP,
	FAULT_REPEATED_TIMESTAMP,
	FAULT_BACKWARD_TIMESTAMP,
	FAULT_HANG,
};

#define MAX_FAULTS 16

/* Affects commits `first` to `last` inclusive, counted from 1. */
struct fault {
	enum fault_kind kind;
	uint64_t first, last;
};

struct simulated_crtc_settings {
	int plane_count;
	uint32_t capabilities;
	int32_t drift_ppm;
	int64_t blanking_ns;
	int64_t commit_ns;     /* from the call until the device has the commit */
	uint64_t pixel_budget; /* source pixels of all planes; 0 is unlimited */
	/* If not NULL, shared by CRTCs on which a commit waits for the previous commit's flip. */
	_Atomic int64_t *device_busy_until_ns;
	uint32_t first_sequence;
	struct fault faults[MAX_FAULTS];
};

#define DEFAULT_SIMULATED_CRTC_SETTINGS                                                            \
	((struct simulated_crtc_settings){ .plane_count = 8, .capabilities = CRTC_CAP_ALL })

struct virtual_settings {
	struct simulated_crtc_settings crtc;
	bool has_phase, is_coupled;
	int64_t phase_ns; /* from a frame of the shared epoch to the first vblank */
	char log_path[256];
};
