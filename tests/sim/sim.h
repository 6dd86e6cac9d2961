/*
 * The real library and scheduler on a simulated CRTC, in simulated time. Tests call the library as
 * a client does. Time advances only while every thread sleeps, so results are deterministic.
 */
#pragma once

#include "daemon/backend/virtual/simulated_crtc.h"
#include "daemon/core/scheduler.h"
#include "tests/support/calls.h"

#define MS MILLISECOND
#define US MICROSECOND

#define assert_near(value, expected, tolerance)                                                    \
	ck_assert_msg(llabs((int64_t)(value) - (int64_t)(expected)) <= (tolerance),                \
	              "%s is %lld, not %lld", #value, (long long)(value), (long long)(expected))

#define SIM_PLANES 64

/* What the CRTC scanned out from one flip to the next, recorded independently of the statistics. */
struct sim_flip {
	int64_t refresh; /* in the scheduler's numbering */
	int64_t time_ns;
	bool torn;
	uint32_t marks[SIM_PLANES]; /* each plane's first pixel, by index; 0 if hidden */
};

struct sim {
	/* Change these before sim_start(). */
	struct backend_settings display;
	int inherited_plane_count; /* in an inherited framebuffer, kept for up to 2 s */
	bool needs_calibration;    /* so that the scheduler must calibrate it */
	/* These may be changed at any time. */
	struct simulated_crtc crtc;
	int64_t daemon_lateness_ns, client_lateness_ns;
	int64_t commit_call_ns; /* spent inside the commit */
	int64_t fence_send_ns;  /* spent inside a present */
	int64_t compose_ns;
	int64_t shared_clock_offset_ns;

	struct fpx_display *connection;
	struct scheduler scheduler;
	struct trace_page trace_page;
	int64_t now_ns;
	struct sim_flip *flips;
	size_t flip_count;
	uint64_t daemon_wakeups, client_calls, test_commits, compositions;
	int open_fences, live_planes, live_buffers;
};

extern struct sim sim;

/* A fixture: a 640x480 display at 60 Hz with every capability. */
void sim_setup(void);
void sim_teardown(void);
void sim_start(void);

/* Switches to the backend that sim.display and sim.crtc.settings describe, or to a headless one. */
void sim_change_display(bool is_enabled);

void sim_sleep(int64_t duration_ns);
void sim_sleep_until(int64_t time_ns);
void sim_spawn(void (*run)(void *), void *argument);
void sim_join(void);

/* A fence that signals, or fails, at a time. */
int sim_create_fence(int64_t time_ns, bool fails);

/* What a plane showed at the end of a refresh. */
uint32_t sim_get_mark(struct fpx_plane *plane, int64_t refresh);

struct plane *sim_core_plane(struct fpx_plane *plane);
void sim_reserve_next_plane(void);

/* ---- clients.c: helpers for client code ---- */

struct fpx_plane *make_plane(const struct fpx_plane_options *options, int buffers);
struct fpx_plane *make_tile(int column, int buffers); /* 64x64, apart from the other columns */
struct fpx_frame wait_for_origin(struct fpx_plane *plane);
struct fpx_frame begin_timed_frame(struct fpx_plane *plane, int64_t refresh, uint32_t flags);

/* Acquires a buffer and marks it with the token. */
struct fpx_present_plane draw_frame(struct fpx_plane *plane, uint64_t token);
void present_frame(struct fpx_present_plane entry);

/* Waits, works, draws and presents. */
struct fpx_frame run_frame(struct fpx_plane *plane, int64_t work_ns);
struct fpx_frame run_frames(struct fpx_plane *plane, int count, int64_t work_ns);

/* Waits for the result, and checks it against sim.flips. */
struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token);
uint64_t count_misses(struct fpx_plane *plane);

/* A serial client on a thread of its own, until `stop`. */
struct steady_client {
	struct fpx_plane *plane;
	int64_t work_ns;
	bool stop;
	struct fpx_frame last;
};

void steady_client_start(struct steady_client *client);
void steady_client_stop(struct steady_client *client);
