/*
 * Several schedulers on simulated CRTCs, in simulated time, each with one member of a swap group.
 * They are outputs of one daemon, or machines whose links exchange votes over a lossy network.
 */
#pragma once

#include "daemon/backend/virtual/simulated_crtc.h"
#include "daemon/core/scheduler.h"
#include "daemon/core/swap_group.h"
#include "protocol/timing/schedule.h"

#define NODES 3
#define BUFFERS 4
#define SHOWN_HISTORY 4096

struct node {
	/* Set these before cluster_start(). */
	int64_t phase_ns;
	int32_t drift_ppm;
	uint32_t phase; /* of its client's schedule */
	/* These may be changed at any time. */
	int64_t clock_error_ns; /* of its CLOCK_TAI */
	bool is_stopped;        /* its client */
	bool is_partitioned, drops_sent_votes;

	struct scheduler scheduler;
	struct simulated_crtc crtc;
	struct plane member, link;
	int64_t last_latency_ns;
	struct vote last_vote;
	int64_t incorrect_vote_count; /* that misreport or omit a flip */
	char last_blocking_plane[FPX_HOLDER_BYTES];

	/* The frame number that the CRTC scanned out, at each frame of the true epoch. */
	int64_t shown[SHOWN_HISTORY];
	int64_t logged_to;
	int64_t flipped_ns, repeats, skips; /* of frames, from one flip to the next */

	struct plan_history history;
	struct frame_start frame;
	enum {
		WAITING,
		WAITING_FOR_BUFFER,
		WORKING
	} activity;
	int64_t due_ns, doorbell_ns, buffer_wait_ns;
	uint32_t slot, uses[BUFFERS];
	int64_t numbers[BUFFERS];
	struct buffer buffers[BUFFERS], backend_buffers[1 + COMPOSITION_BUFFER_COUNT];
	struct swap_group own_group;
	struct plane_storage storage;
	struct output_page page;
	struct trace_page trace_page;
	struct status_page status, link_status;
	struct request_page request, link_request;
};

struct cluster {
	enum {
		ONE_MACHINE,
		NETWORK,
		LOOSE
	} kind;
	double loss;
	bool has_fourth_buffer;
	int64_t transit_ns; /* requested by the links; 300 us by default */
	int64_t (*work_ns)(int node, int64_t frame_number);

	int64_t now_ns;
	struct node nodes[NODES];
};

extern struct cluster cluster;

void cluster_start(void);

/* The last frame of the true epoch that every CRTC has passed. */
int64_t cluster_get_frame(void);

/* Runs one refresh, and returns cluster_get_frame(). */
int64_t cluster_step(void);

int64_t get_shown_frame(int node, int64_t frame_number);
