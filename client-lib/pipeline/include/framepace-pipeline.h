/*
 * libframepace-pipeline: a simulator's frame loop, with stages that run inline, on threads or in
 * processes. This header is the whole contract; framepace-performer(7) maps Performer's calls.
 *
 * Errors    As in framepace.h, but fpx_pipeline_last_error() has the message. That includes the
 *           errors of libframepace that a call here propagates.
 * Structs   Set `size` to sizeof the struct. Zero is the default for every other field, and a NULL
 *           options pointer means all defaults.
 * Set-up    Stages, pipes, channels, fluxes, sync groups and cycle buffers are added before
 *           fpx_pipeline_start(), so that every process has them; afterwards that is -EBUSY. The
 *           pipeline owns them all.
 * Threads   One thread, "the application", sets a pipeline up, starts it, runs its frames and
 *           destroys it. Calls marked [any] may be made by any thread or stage.
 * fork()    A forked stage has the application's memory as it was at the start. From then on only
 *           passed data, fluxes and cycle buffers are shared.
 */
#ifndef FRAMEPACE_PIPELINE_H
#define FRAMEPACE_PIPELINE_H

#include <framepace.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define FPX_MAX_PIPES 16
#define FPX_MAX_DATA_BYTES (1u << 28) /* of passed data, a flux or a cycle buffer */

struct fpx_pipeline;     /* a frame loop and its stages */
struct fpx_pipe;         /* a plane, with its own CULL, LPOINT and DRAW */
struct fpx_channel;      /* one view on a pipe */
struct fpx_flux;         /* a value that each stage sees as of its own frame */
struct fpx_sync_group;   /* fluxes whose writes appear together */
struct fpx_cycle_buffer; /* the application's data, with a copy for each frame in flight */

/* The error message of this thread's last failed call. Valid until its next failure. */
const char *fpx_pipeline_last_error(void);

/* ---- Stages ----
 *
 *     APP -+-> CULL -> LPOINT -> DRAW -> present     for each pipe, and every frame
 *          +-> ISECT
 *          +-> DBASE
 *
 * A stage that is inline runs where the one before it does. A separate ISECT or DBASE skips the
 * frames that begin while it is busy, so it never delays one. A separate APP runs the app
 * traversal while the application waits.
 */

enum fpx_stage {
	FPX_STAGE_APP,
	FPX_STAGE_CULL,
	FPX_STAGE_LPOINT,
	FPX_STAGE_DRAW,
	FPX_STAGE_ISECT,
	FPX_STAGE_DBASE,
};

/* "APP", "CULL" and so on, as in a frame's spans, or "unknown". */
const char *fpx_stage_name(uint32_t stage);

enum fpx_call_flags {
	FPX_CALL_REDRAW = 1 << 0, /* FPX_SPIN_DRAW is drawing the previous frame again */
};

/* The argument of a callback. Members that do not apply to its stage are zero. */
struct fpx_stage_call {
	uint32_t size;
	uint32_t flags;
	uint32_t stage;
	uint32_t pipe_index; /* in the order added */
	struct fpx_pipeline *pipeline;
	struct fpx_plane *plane;
	struct fpx_channel *channel;
	void *context; /* from the options that named the callback */
	void *local;   /* init may set it, for the later calls of this stage and pipe */
	void *data;    /* this stage's own copy of the passed data */

	int64_t number; /* of the frame, from 1 */
	int64_t time_stamp_ns;
	const struct fpx_frame *frame; /* the token and the frame's deadlines */

	/* Of the channel; the same for CULL, LPOINT and DRAW of one frame. */
	double stress;           /* 1 or more: divide the level of detail by it */
	double resolution_scale; /* 1 or less: multiply the width and height drawn by it */

	/*
	 * DRAW only. The present has its plane, token and buffer; set anything else, such as a
	 * source rectangle or a fence. The pipeline closes fence_fd after the present.
	 */
	struct fpx_present_plane *present;
	struct fpx_present_options *present_options;
	/* A channel's DRAW may set the time that counts as load. The default is how long it ran. */
	int64_t draw_ns;
};

/* Returns 0, or a negative errno, which stops the pipeline and is returned to the application. */
typedef int fpx_stage_callback(struct fpx_stage_call *call);

/* ---- The pipeline ---- */

struct fpx_pipeline_options {
	uint32_t size;
	/*
	 * Where stages run, such as "cull=process,draw=process,dbase=thread". The execution modes
	 * are inline, which is the default, thread and process.
	 */
	const char *layout;
};

/* Creates a pipeline with no pipes. -EINVAL: options->layout is invalid. */
int fpx_pipeline_create(const struct fpx_pipeline_options *options, struct fpx_pipeline **pipeline);

/*
 * Waits for running callbacks, calls the cleanup callbacks, and frees everything. Frames in flight
 * are dropped. A process that takes over 2 s is killed. A thread that exceeds its timeout is
 * detached, and runs no further callbacks. Call this before destroying the planes. NULL is allowed.
 */
void fpx_pipeline_destroy(struct fpx_pipeline *pipeline);

struct fpx_stage_options {
	uint32_t size;
	/*
	 * Both are called where the stage runs, once for each pipe if it is CULL, LPOINT or DRAW.
	 * Create a GPU context in init: it cannot cross a fork.
	 */
	fpx_stage_callback *init;
	fpx_stage_callback *cleanup; /* if init succeeded; its result is ignored */
	/* The work of ISECT or DBASE. The other stages call it each frame, after their channels. */
	fpx_stage_callback *run;
	void *context;
	size_t data_size; /* of passed data; ISECT and DBASE only */
	/*
	 * A callback that runs this long off the application's thread has hung. At least 250 ms; by
	 * default 5 s, or 60 s for ISECT and DBASE. FPX_FOREVER suits a debugger.
	 */
	int64_t timeout_ns;
};

/* Sets a stage's callbacks and timeout. Valid only before fpx_pipeline_start(). */
int fpx_pipeline_set_stage(struct fpx_pipeline *pipeline, enum fpx_stage stage,
                           const struct fpx_stage_options *options);

enum fpx_pipe_flags {
	/* The caller adds the plane's buffers, before the start or in DRAW's init. */
	FPX_PIPE_OWN_BUFFERS = 1 << 0,
};

struct fpx_pipe_options {
	uint32_t size;
	uint32_t flags;
	uint32_t buffers; /* how many to create: 2 to 64, by default 3 */
};

/*
 * The first pipe's plane paces the pipeline: set rates and schedules on that. The others target the
 * same time, and none presents until all have drawn. The first plane may be clock-only, for a
 * loop with no image. `pipe` may be NULL.
 *
 * Pipes on several outputs show each frame together if their planes were created with the same
 * `group`, and the outputs have the same refresh rate. FPX_SPIN_DRAW does nothing on those pipes.
 */
int fpx_pipeline_add_pipe(struct fpx_pipeline *pipeline, struct fpx_plane *plane,
                          const struct fpx_pipe_options *options, struct fpx_pipe **pipe);

/*
 * Zeroes the video clock, starts the processes and then the threads, and returns once every init
 * callback has returned. If the layout has processes, call this before creating any thread or GPU
 * context.
 */
int fpx_pipeline_start(struct fpx_pipeline *pipeline);

/* ---- Rate and phase ---- */

/* Returns the rate in use, rounded to fields, or -1 on failure or before the first pipe. */
double fpx_pipeline_set_frame_rate(struct fpx_pipeline *pipeline, double hertz);

/* Returns the rate in use, or -1 on failure or before the first pipe. */
double fpx_pipeline_get_frame_rate(struct fpx_pipeline *pipeline);

/*
 * A flag to combine with a phase. Under LOCK and FLOAT, a separate DRAW whose next frame has missed
 * its boundary draws and presents the previous one again. That invalidates the tokens upstream, so
 * DRAW temporarily has different tokens from the stages before it.
 */
#define FPX_SPIN_DRAW (1u << 8)

/*
 * Sets the phase of every pipe, from the next sync. The default is FPX_PHASE_FREE_RUN. Under LOCK a
 * separate DRAW starts only a whole number of intervals after ORIGIN, and at least one for each
 * hand-off before it.
 */
int fpx_pipeline_set_phase(struct fpx_pipeline *pipeline, uint32_t phase);

/* Returns the first pipe's phase, with FPX_SPIN_DRAW if that was set. */
int fpx_pipeline_get_phase(struct fpx_pipeline *pipeline);

/* ---- Frames ----
 *
 * A stage that fails stops the pipeline, and these calls then always return the cause: a callback's
 * own error, -EOWNERDEAD for a process that died, or -ETIME for a stage that hung. A call that is
 * waiting returns within half a second of the death or the timeout. An error from libframepace, in
 * any stage, drops that frame and is returned once.
 */

/*
 * Waits until the chain can accept a frame, and then for ORIGIN; sets the time stamp; runs the app
 * traversal unless it has run. Further calls do nothing until the next frame call. Returns the
 * frame count.
 */
int64_t fpx_pipeline_sync(struct fpx_pipeline *pipeline);

/*
 * Runs the app traversal, which is the APP callbacks, unless it has run for the next frame. Before
 * sync it has no token, and sees the current time stamp.
 */
int fpx_pipeline_app_frame(struct fpx_pipeline *pipeline);

/*
 * Syncs if the caller has not, publishes the sync groups that are ready, copies what was passed,
 * starts the separate stages and runs the inline ones. Returns the frame count: this frame's
 * number.
 */
int64_t fpx_pipeline_frame(struct fpx_pipeline *pipeline);

/* Waits until every frame has been presented, and ISECT and DBASE are idle. */
int fpx_pipeline_finish(struct fpx_pipeline *pipeline);

/* [any] The number of frame calls so far. */
int64_t fpx_pipeline_get_frame_count(struct fpx_pipeline *pipeline);

/*
 * The time to animate for. Sync makes it the time at which the frame will be seen, unless it has
 * been set since the last frame call. It cannot be negative.
 */
int fpx_pipeline_set_time_stamp(struct fpx_pipeline *pipeline, int64_t time_ns);

/* [any] In a callback, returns the time stamp of that callback's frame. */
int64_t fpx_pipeline_get_time_stamp(struct fpx_pipeline *pipeline);

/* [any] An int64_t that is written whenever the time stamp is. It starts in push mode. */
struct fpx_flux *fpx_pipeline_get_time_flux(struct fpx_pipeline *pipeline);

/* ---- Channels and passed data ----
 *
 * Each stage has its own copy of the data, zeroed at first, which keeps what the stage writes until
 * a new one is passed to it. Nothing flows upstream. What the application passes is copied at the
 * next frame call, and flows downstream with the edits of CULL and LPOINT. On other frames those
 * edits flow downstream only if the stage passes them itself. The APP callback works on the
 * application's copy.
 */

struct fpx_channel_options {
	uint32_t size;
	fpx_stage_callback *app, *cull, *lpoint, *draw;
	void *context;
	size_t data_size;
};

/* Each stage takes a pipe's channels in the order added. `channel` may be NULL. */
int fpx_pipe_add_channel(struct fpx_pipe *pipe, const struct fpx_channel_options *options,
                         struct fpx_channel **channel);

/* [any] From the next frame call, an inactive channel's callbacks are skipped. */
int fpx_channel_set_active(struct fpx_channel *channel, int active);

/* The application's copy; NULL if data_size was 0. */
void *fpx_channel_data(struct fpx_channel *channel);

/* For the application, an APP callback, or this channel's CULL or LPOINT callback. */
int fpx_channel_pass_data(struct fpx_channel *channel);

/* The same for ISECT and DBASE. One that is busy gets the newest data passed when it next runs. */
void *fpx_pipeline_stage_data(struct fpx_pipeline *pipeline, enum fpx_stage stage);

/* As fpx_channel_pass_data(), for the data of ISECT or DBASE. */
int fpx_pipeline_pass_stage_data(struct fpx_pipeline *pipeline, enum fpx_stage stage);

/* ---- Load and stress ----
 *
 * After each DRAW of a channel, load = draw time x frame rate / share. Stress rises by scale x load
 * while load is above `high`, falls by as much while it is below `low`, and stays from 1 to
 * max_stress. When load leaves the resolution band, the area to draw is divided by it. Both are
 * advisory: the callbacks must apply them.
 */

struct fpx_stress_filter {
	uint32_t size;
	double share;                  /* of a frame that this channel may use; default 1 */
	double low, high;              /* default 0.7 and 0.9 */
	double scale;                  /* default 0.25 */
	double max_stress;             /* default 16; 1 turns stress off */
	double resolution_low;         /* at most 1; default 0.85 */
	double resolution_high;        /* at least 1, the default */
	double least_resolution_scale; /* default 0.5; 1 turns it off */
};

struct fpx_channel_load {
	uint32_t size;
	int64_t number; /* of the frame last drawn */
	int64_t draw_ns;
	double load, stress, resolution_scale;
};

/* [any] Sets the filter that computes the channel's stress from its load. */
int fpx_channel_set_stress_filter(struct fpx_channel *channel,
                                  const struct fpx_stress_filter *filter);

/* [any] Sets the channel's stress. The filter continues from that value. */
int fpx_channel_set_stress(struct fpx_channel *channel, double stress);

/* [any] Copies the channel's latest load, stress and resolution scale. */
int fpx_channel_get_load(struct fpx_channel *channel, struct fpx_channel_load *load);

/* ---- Flux ----
 *
 * A write is stamped with a frame, and a reader gets the newest complete one that is not later than
 * its own frame. A stage reads as of the frame that it is working on. CULL, LPOINT and DRAW stamp
 * with that frame too. Other writers stamp with the next frame, so all of a frame's stages see
 * the same value. Readers and writers never block each other.
 */

enum fpx_flux_flags {
	FPX_FLUX_PUSH = 1 << 0, /* start in push mode */
};

struct fpx_flux_options {
	uint32_t size;
	uint32_t flags;
	const void *initial; /* default: zeros */
	struct fpx_sync_group *group;
};

/* Creates a value of data_size bytes that every stage can write and read. */
int fpx_flux_create(struct fpx_pipeline *pipeline, size_t data_size,
                    const struct fpx_flux_options *options, struct fpx_flux **flux);

/* [any] Copies data_size bytes from `data`, as the new value. */
int fpx_flux_write(struct fpx_flux *flux, const void *data);

/* [any] Copies the current value, of data_size bytes, to `data`. */
int fpx_flux_read(struct fpx_flux *flux, void *data);

/*
 * [any] Stores a pointer to a buffer for the new value, which fpx_flux_end_write() takes. It
 * contains stale data, so fill all of it. -ENOBUFS: over 16 reads and writes are unfinished.
 */
int fpx_flux_begin_write(struct fpx_flux *flux, void **data);

/* [any] Completes a write. `data` is the pointer from fpx_flux_begin_write(). */
int fpx_flux_end_write(struct fpx_flux *flux, void *data);

/* [any] Stores a pointer to the current value, valid until fpx_flux_end_read(). -ENOBUFS as above.
 */
int fpx_flux_begin_read(struct fpx_flux *flux, const void **data);

/* [any] Ends a read. `data` is the pointer from fpx_flux_begin_read(). */
int fpx_flux_end_read(struct fpx_flux *flux, const void *data);

/* Returns 0 or a negative errno, which the call that ran it returns. It may write fluxes. */
typedef int fpx_flux_dependant(struct fpx_flux *flux, void *context);

/* Adds a callback that depends on the flux. Valid only before fpx_pipeline_start(). */
int fpx_flux_add_dependant(struct fpx_flux *flux, fpx_flux_dependant *run, void *context);

/*
 * [any] In push mode the dependants run, in the order added, wherever a write completes. Otherwise
 * they run only on request. -ELOOP: they recursed 32 levels deep.
 */
int fpx_flux_set_push(struct fpx_flux *flux, int push);

/* [any] Runs the dependants in the order added, until one fails. Returns that failure. */
int fpx_flux_run_dependants(struct fpx_flux *flux);

/* An enabled group defers the writes to its fluxes. A new group is enabled. */
int fpx_sync_group_create(struct fpx_pipeline *pipeline, struct fpx_sync_group **group);

/* [any] The next frame call completes the deferred writes together. */
int fpx_sync_group_ready(struct fpx_sync_group *group);

/* [any] Enables or disables the group. Disabling also makes it ready. */
int fpx_sync_group_enable(struct fpx_sync_group *group, int enable);

/* ---- Cycle buffers ---- */

/* Creates data_size bytes of data, of which each frame in flight has its own copy. */
int fpx_cycle_buffer_create(struct fpx_pipeline *pipeline, size_t data_size,
                            struct fpx_cycle_buffer **buffer);

/*
 * In a callback, returns the copy of that frame, to read. For the application and APP, returns the
 * copy of the next frame, to write: no other stage is using it. The pointer changes at each frame
 * call. The data is initially zero.
 */
void *fpx_cycle_buffer_data(struct fpx_cycle_buffer *buffer);

/* Marks the data as written by the application or APP, so that it is copied to later frames. */
int fpx_cycle_buffer_changed(struct fpx_cycle_buffer *buffer);

/* Returns the index of the caller's copy. Each frame call changes the application's. */
int fpx_pipeline_get_cycle_index(struct fpx_pipeline *pipeline);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
