/* A pipe: one plane, with its buffers, its channels and its chain of workers. */
#pragma once

#include "client-lib/pipeline/channel.h"
#include "client-lib/pipeline/error.h"

struct pipe_slot {
	struct fpx_frame frame;
	struct span spans[CHAIN_LENGTH];
};

/* In shared memory. */
struct pipe_state {
	struct pipe_slot slots[SLOT_COUNT];
	_Atomic int64_t drawn_frame, presented_frame;
	_Atomic bool is_replacing_tokens; /* the last new frame needed a replacement token */
	/* Why a frame was dropped. DRAW sets it if it is clear, and the application clears it. */
	struct shared_error frame_error;
};

/* Valid only in the thread or process that runs DRAW. */
struct draw_state {
	struct fpx_frame frame;
	struct fpx_present_plane present;
	struct fpx_present_options options;
	struct span span;
	bool is_dropped; /* a libframepace call failed for this frame */
	uint64_t last_token;
	int64_t last_display_ns;
	int64_t idle_since_ns;
};

struct fpx_pipe {
	struct fpx_pipeline *pipeline;
	uint32_t index;
	struct fpx_plane *plane;
	bool has_image;
	/* It is in a strict swap group with a pipe on another output. */
	bool spans_outputs;
	/* An earlier pipe of that group, whose frame numbers this one targets; or NULL. */
	struct fpx_pipe *group_peer;
	uint32_t buffer_count;
	struct fpx_buffer **buffers;
	uint32_t channel_count;
	TAILQ_HEAD(, fpx_channel) channels;
	struct pipe_state *state;
	struct worker *first_worker; /* always inline; it may have no stages */
	struct draw_state draw;
};

void pipe_destroy_buffers(struct fpx_pipe *pipe);
