/* The plane, and the steps of a frame that the serial loop and the pipeline share. */
#pragma once

#include "protocol/wire/damage.h"
#include "protocol/wire/limits.h"
#include "tools/common/workload/options.h"
#include "tools/common/workload/run_statistics.h"

#include <stdatomic.h>
#include <stdio.h>

#define MAX_PENDING_RESULTS MAX_QUEUED_PRESENTS

/* Below the daemon's priority, so that the daemon can preempt a client that spins. */
#define REALTIME_PRIORITY 40

/* Applies to this thread and those that it creates later. Sets errno on failure. */
bool enable_realtime_scheduling(void);

struct client;

/* The program-specific parts of a frame. Only draw_frame is required. */
struct client_hooks {
	/* Called for each buffer that client_open() creates. */
	void (*init_buffer)(struct client *client, struct fpx_buffer *buffer);
	/* Called on the waiting thread, after ORIGIN. It may change job->durations_ns. */
	void (*start_frame)(struct client *client, struct job *job);
	/*
	 * Called on the presenting thread. Returns the number of damage rectangles, or 0 for full
	 * damage.
	 */
	uint32_t (*draw_frame)(struct client *client, struct fpx_buffer *buffer,
	                       const struct fpx_frame *frame,
	                       struct fpx_rect damage[MAX_DAMAGE_BOXES]);
	void (*record_result)(struct client *client, const struct job *job,
	                      const struct fpx_frame_statistics *statistics);
};

struct client {
	const struct client_hooks *hooks;
	const struct options *options;
	struct fpx_display *display;
	struct fpx_plane *plane;
	struct fpx_plane_info info;
	atomic_bool failed;

	/* Owned by the thread that waits for ORIGIN. */
	uint64_t started_count, measured_count;
	int64_t measure_from_ns;

	/* Owned by the thread that presents. */
	struct job pending_jobs[MAX_PENDING_RESULTS];
	uint64_t presented_count, recorded_count;
	struct run_statistics totals;
	FILE *frame_log;
};

/*
 * *client must be zeroed, except for `hooks`. On failure, every client function prints an error and
 * sets `failed`.
 */
bool client_open(struct client *client, const struct options *options);

/* Returns whether a libframepace call succeeded. Prints only the first failure of a run. */
bool client_check_result(struct client *client, int result, const char *action);

/* Waits for ORIGIN. Returns false when the run has ended. */
bool client_start_frame(struct client *client, struct job *job);

/* Simulates CPU work until end_ns, by sleeping or spinning. */
void client_work_until(const struct client *client, int64_t end_ns);

/* Waits for a free buffer. Returns NULL if the run fails or is stopped first. */
struct fpx_buffer *client_acquire_buffer(struct client *client);

/* Draws, lets the frame's last stage run until `end_ns`, and presents. */
void client_present(struct client *client, const struct job *job, struct fpx_buffer *buffer,
                    int64_t end_ns);

/* Ends a frame of a clock-only plane. */
void client_record_tick(struct client *client, const struct job *job);

/* Waits for the pending results, and prints the run's statistics. */
void client_finish(struct client *client);

void client_close(struct client *client);
