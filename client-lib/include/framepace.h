/*
 * libframepace schedules the start of each frame, presents the frame on a chosen refresh, and
 * reports its result. This header and framepace-types.h specify the whole API.
 *
 * Errors    A function that returns int returns zero or more on success, and a negative errno on
 *           failure. fpx_last_error() then returns a message with the cause.
 * Restarts  If the daemon restarts, a library thread restores the planes, buffers, schedules, and
 *           the displayed and queued frames. Meanwhile events continue and frames are not shown.
 *           Tokens stay valid, and refresh numbers continue. Calls fail with -EPIPE only while a
 *           plane has been disconnected for longer than reconnect_timeout_ns.
 * Structs   Set `size` to sizeof the struct. Zero is the default for every other member, and a NULL
 *           options pointer selects all defaults.
 * Time      Times are nanoseconds of CLOCK_MONOTONIC. Timeouts are relative: 0 polls, and
 *           FPX_FOREVER never expires. A wait that expires returns -ETIMEDOUT and issues no token.
 *           Signals do not interrupt a wait.
 * Threads   Any thread may call any function, but a handle must not be used while it is being
 *           destroyed. On each plane, only one thread at a time may wait for each kind of event.
 * fork()    A child may use the planes and buffers that existed when it was forked, and may add
 *           its own buffers. Destroying an inherited handle frees only the child's copy.
 *           When a process exits, the buffers that it had acquired become free. Those that it
 *           created are destroyed when another process needs their slots or quota.
 */
#ifndef FRAMEPACE_H
#define FRAMEPACE_H

#include "framepace-types.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define FPX_FOREVER INT64_MAX

struct fpx_display; /* a connection to the daemon */
struct fpx_plane;   /* a layer of one output, with its own schedule */
struct fpx_buffer;  /* an image that one plane can show */

/* Returns the error message of this thread's last failed call. It is valid until the next one. */
const char *fpx_last_error(void);

/* ---- Connection ---- */

struct fpx_display_options {
	uint32_t size;
	const char *bus_address;      /* default: the system bus, or DBUS_SYSTEM_BUS_ADDRESS */
	int64_t reconnect_timeout_ns; /* default: 5 s */
};

/* -ECONNREFUSED: no daemon. -EACCES: the caller is not in the group framepace. */
int fpx_display_open(const struct fpx_display_options *options, struct fpx_display **display);

/*
 * Frees the connection's planes. Their last frames stay on the screen as they would after an exit;
 * see when_stale. This function and each destroy function accept NULL.
 */
void fpx_display_close(struct fpx_display *display);

/* ---- Planes ---- */

struct fpx_plane_options {
	uint32_t size;
	uint32_t flags;
	const char *output;        /* default: the first */
	struct fpx_rect rectangle; /* default: the whole output */
	int32_t z;                 /* higher is on top; for equal z, the newer plane is */
	/* For a clock-only plane: the name of a plane whose ORIGIN and INPUT times it uses. */
	const char *follow;
	/* The name of a plane of this user, which this plane's first frame replaces. */
	const char *take_over;
	uint32_t when_stale;
	uint32_t exit_delay_ms; /* from an exit until `when_stale` applies; default 2000 */
	/* The time with no ORIGIN, present or keep-alive that counts as a stall; default: none. */
	uint32_t stall_timeout_ms;
	/* Busy-waits for this long before ORIGIN, to avoid wake-up latency; at most 2000. */
	uint32_t spin_us;
	const char *group; /* the swap group to join; created if it does not exist */
	/* How long a strict group waits for a member: by default 200, and at most 31 refreshes. */
	uint64_t group_deadline_ms;
};

/*
 * A name is 1 to 64 bytes of UTF-8 without control characters. -EEXIST: it is in use. The plane
 * runs at the display's rate, paced automatically, and is invisible until its first present.
 */
int fpx_plane_create(struct fpx_display *display, const char *name,
                     const struct fpx_plane_options *options, struct fpx_plane **plane);

/* Removes the plane from the screen and destroys its buffers. */
void fpx_plane_destroy(struct fpx_plane *plane);

/*
 * Resets the stall timeout without presenting a frame, and makes no system call. Returns 1 if a
 * stall has removed the last frame from the screen; the caller should then present again.
 */
int fpx_keep_alive(struct fpx_plane *plane);

/*
 * For programs that share input devices; none makes a system call. fpx_plane_is_topmost_at()
 * returns 1 if this plane is the topmost one that covers the point x,y of its output.
 * fpx_plane_has_keyboard() returns 1 if it is its output's topmost visible plane with
 * FPX_PLANE_KEYBOARD. fpx_plane_output_has_input() returns 1 if its output is the first that has a
 * plane with that flag, visible or not; input devices that have no output belong to that one.
 */
int fpx_plane_is_topmost_at(struct fpx_plane *plane, int32_t x, int32_t y);
int fpx_plane_has_keyboard(struct fpx_plane *plane);
int fpx_plane_output_has_input(struct fpx_plane *plane);

struct fpx_plane_info {
	uint32_t size;
	char output[68];
	uint32_t output_width, output_height; /* after rotation */
	/*
	 * The rotation that the output applies to every buffer. If the hardware cannot rotate, keep
	 * direct scanout by drawing rotated and presenting with FPX_PRESENT_PREROTATED.
	 */
	uint32_t output_rotation;
	uint32_t can_tear;
	uint32_t time_source; /* of the output's clock */
	struct fpx_rect rectangle;
	uint32_t phase;
	uint32_t caution;
	uint32_t fields;         /* refreshes per frame; 1 if there are several ticks per refresh */
	uint32_t period;         /* the current one, even if automatic */
	uint32_t offset_us;      /* the current one, even if automatic */
	uint32_t buffers_needed; /* so that this schedule never waits for a buffer */
	int64_t interval_ns;
	int64_t refresh_ns;      /* measured */
	int64_t latch_margin_ns; /* from this plane's deadline to the vblank */
	uint64_t nominal_numerator, nominal_denominator; /* the mode's rate in hertz */
};

/* Fills *info with the plane's output, rectangle and current schedule. No system call. */
int fpx_plane_get_info(struct fpx_plane *plane, struct fpx_plane_info *info);

/*
 * Returns the name of the plane's swap group, which is valid as long as the plane. Returns NULL if
 * it has no group, or has FPX_PLANE_GROUP_LOOSE.
 */
const char *fpx_plane_get_strict_group(const struct fpx_plane *plane);

/* ---- The schedule ----
 *
 * ORIGIN = target vblank - period x interval + offset. The setters make no system call and may be
 * called every frame. Changes apply together at the next wait; a started frame keeps its target.
 */

/*
 * length_us must be within 1% of a whole number of refreshes, or for a clock-only plane, of a
 * refresh divided by a whole number. Otherwise the call fails with -EINVAL, and the error message
 * gives the nearest valid lengths. A period of 1 to 16 intervals makes the schedule manual.
 */
int fpx_set_frame_interval(struct fpx_plane *plane, uint32_t length_us, uint32_t period);

/*
 * For ORIGIN, offset_us is the offset of a manual schedule, less than period x interval. For INPUT,
 * it is the time from INPUT to ORIGIN, less than one interval. The other events accept only 0.
 */
int fpx_schedule_frame_event(struct fpx_plane *plane, enum fpx_event event, uint32_t offset_us);

/*
 * Sets the pacing safety factor: 0 gives the lowest latency and 100 the fewest misses. The default
 * is 50, or as configured.
 */
int fpx_set_caution(struct fpx_plane *plane, uint32_t caution);

/*
 * Allows the daemon to lengthen an automatic plane's interval, in steps of one refresh and up to
 * longest_us, while frames take too long for the requested rate. 0, the default, disables this.
 */
int fpx_set_rate_fallback(struct fpx_plane *plane, uint32_t longest_us);

struct fpx_manual_schedule {
	uint32_t size;
	uint32_t period;
	uint32_t offset_us;
	uint32_t buffers_needed;
};

/*
 * Computes the schedule that starts a frame latency_us + margin_us before its vblank. margin_us
 * must cover fpx_plane_info.latch_margin_ns. This function needs no daemon.
 */
int fpx_calculate_schedule(uint32_t length_us, uint32_t latency_us, uint32_t margin_us,
                           struct fpx_manual_schedule *schedule);

/* Sets how the plane treats late waits and late frames. The default is FPX_PHASE_PACED. */
int fpx_set_phase(struct fpx_plane *plane, enum fpx_phase phase);

/* Sets the interval to a number of refreshes, which it keeps across mode changes. */
int fpx_set_field_rate(struct fpx_plane *plane, uint32_t fields);

/*
 * Sets the interval to the number of refreshes whose rate is nearest to `hertz`, and returns that
 * number.
 */
int fpx_set_frame_rate(struct fpx_plane *plane, double hertz);

/* Returns the requested frame rate, not a measured one: the video rate divided by `fields`. */
double fpx_get_frame_rate(struct fpx_plane *plane);

/* Returns the measured refresh rate in hertz, unless fpx_set_video_rate() has overridden it. */
double fpx_get_video_rate(struct fpx_plane *plane);

/*
 * Overrides the video rate for the three functions above; 0 ends the override. No clock is
 * affected.
 */
int fpx_set_video_rate(struct fpx_plane *plane, double hertz);

/* The video clock counts refreshes, from 0 at the plane's creation. Each process has its own. */
int64_t fpx_get_video_clock(struct fpx_plane *plane);

/* Sets the video clock of this process to `count`, from which it continues. */
int fpx_set_video_clock(struct fpx_plane *plane, int64_t count);

/*
 * Sleeps until the video clock next equals `offset` modulo `rate`, and stores its value in *count
 * unless `count` is NULL.
 */
int fpx_sync_video_clock(struct fpx_plane *plane, uint32_t rate, uint32_t offset, int64_t *count);

/* ---- Frames ---- */

struct fpx_frame {
	uint32_t size;
	uint32_t flags;
	uint64_t token;      /* ORIGIN: the new frame. FLIP: the frame shown. Otherwise 0 */
	uint64_t refresh;    /* the number of the refresh at display_ns */
	int64_t display_ns;  /* when the frame becomes visible; use as the animation time */
	int64_t origin_ns;   /* its scheduled start */
	int64_t deadline_ns; /* when it must be ready */
	int64_t interval_ns;
	uint32_t skipped;     /* events of this kind that passed unused since the last one */
	uint32_t time_source; /* of display_ns */
	/* The target's frame number in the shared epoch, and that frame's time on CLOCK_TAI. */
	int64_t frame_number, content_ns;
};

/* Waits for an event. `frame` may be NULL. */
int fpx_wait_frame_event(struct fpx_plane *plane, enum fpx_event event, int64_t timeout_ns,
                         struct fpx_frame *frame);

#define FPX_POLL_EVENT(event) (1u << (event))
/* A wait for a buffer or for statistics that timed out may succeed now. */
#define FPX_POLL_RESULT (1u << 16)

/*
 * For event loops: returns an fd that is readable while one of `events` is due, or the daemon has
 * exited. Then wait for each of them with a timeout of 0; -ETIMEDOUT is possible and can be
 * ignored. The plane owns the fd. A later call replaces `events` and returns the same fd.
 */
int fpx_plane_get_fd(struct fpx_plane *plane, uint32_t events);

struct fpx_frame_target {
	uint32_t size;
	uint32_t flags;
	uint64_t refresh;     /* a refresh number, */
	int64_t time_ns;      /* or the refresh nearest to a time, */
	int64_t frame_number; /* or a frame of the shared epoch; default: the next refresh */
};

/*
 * Issues a token for a chosen refresh, without waiting. Up to 32 presents can be queued, in the
 * order of their targets; they appear even if the caller is stopped meanwhile.
 */
int fpx_begin_timed_frame(struct fpx_plane *plane, const struct fpx_frame_target *target,
                          struct fpx_frame *frame);

/* ---- Buffers ---- */

struct fpx_buffer_options {
	uint32_t size;
	uint32_t width, height; /* default: the plane's */
	uint32_t format;        /* from drm_fourcc.h; default XRGB8888. Alpha is premultiplied */
	uint32_t color_space;
};

/*
 * Adds a zeroed, mapped buffer to the plane, which can have up to 64. Presents preserve its
 * contents.
 */
int fpx_buffer_create(struct fpx_plane *plane, const struct fpx_buffer_options *options,
                      struct fpx_buffer **buffer);

/*
 * Adds a dma-buf to the plane without copying it. A memfd sealed with F_SEAL_SHRINK is also
 * accepted, but a real device cannot scan it out, so it is composited; importing allocates its
 * missing pages. The caller keeps ownership of the fds.
 */
int fpx_buffer_import(struct fpx_plane *plane, const struct fpx_dmabuf *dmabuf,
                      struct fpx_buffer **buffer);

/* Exports any buffer, for a graphics API to import. The buffer keeps ownership of the fds. */
int fpx_buffer_describe(struct fpx_buffer *buffer, struct fpx_dmabuf *dmabuf);

struct fpx_format {
	uint32_t format;
	uint32_t direct; /* the hardware can scan it out; otherwise it is composited */
	uint64_t modifier;
};

/*
 * Stores up to `capacity` formats that the plane accepts, and returns how many there are. Only a
 * DIRECT_ONLY plane is offered modifiers other than linear.
 */
int fpx_plane_get_formats(struct fpx_plane *plane, struct fpx_format *formats, size_t capacity);

/* A buffer that is queued or on the screen stays there until it is replaced. */
void fpx_buffer_destroy(struct fpx_buffer *buffer);

/*
 * Acquires the buffer that has been free longest. The caller may write to it until it presents or
 * releases it.
 */
int fpx_buffer_acquire(struct fpx_plane *plane, int64_t timeout_ns, struct fpx_buffer **buffer);

/*
 * Acquires a specific buffer, for example one that shares its memory with a buffer of another
 * plane.
 */
int fpx_buffer_claim(struct fpx_buffer *buffer, int64_t timeout_ns);

/* Releases an acquired buffer without presenting it. */
int fpx_buffer_release(struct fpx_buffer *buffer);

void *fpx_buffer_pixels(struct fpx_buffer *buffer);    /* NULL if it was imported */
uint32_t fpx_buffer_width(struct fpx_buffer *buffer);  /* in pixels */
uint32_t fpx_buffer_height(struct fpx_buffer *buffer); /* in pixels */
uint32_t fpx_buffer_stride(struct fpx_buffer *buffer); /* bytes from one row to the next */
uint32_t fpx_buffer_index(struct fpx_buffer *buffer);  /* below 64, and unique in its plane */

/*
 * Returns the age of the contents in presents: 1 after the buffer's own present, 0 if it has had
 * none.
 */
uint32_t fpx_buffer_age(struct fpx_buffer *buffer);

/* ---- Presenting ---- */

/* Every member applies to this present only. */
struct fpx_present_plane {
	uint32_t size;
	uint32_t flags;
	struct fpx_plane *plane;
	/* May be 0 if another plane of the present has a token, whose target is then used. */
	uint64_t token;
	/* An acquired buffer, or the last presented one to repeat it. NULL hides the plane. */
	struct fpx_buffer *buffer;
	struct fpx_rect source;      /* default: the whole buffer */
	struct fpx_rect destination; /* on the output; default: the plane's rectangle */
	int32_t z;                   /* default: the plane's */
	uint32_t rotation;
	uint32_t filter;
	uint32_t color_space;
	float transparency;            /* 0 is opaque, 1 invisible */
	int fence_fd;                  /* a sync_file that signals readiness; the caller keeps it */
	const struct fpx_rect *damage; /* changes since the last present, in buffer pixels */
	uint32_t damage_count;         /* 0: the whole buffer */
	int64_t input_ns;              /* the time of the input event that this frame shows */
};

struct fpx_present_options {
	uint32_t size;
	/* A late frame tears if at most this percentage of the screen has been scanned. */
	uint32_t tearing_threshold;
};

/*
 * Queues frames for planes of one output, or of one strict swap group, to appear on the same
 * refresh or not at all. It never blocks, and a failed call changes nothing. Presenting a token
 * abandons older tokens that were not presented. If the device refuses a frame, its statistics
 * report that. -EAGAIN: 32 presents are queued.
 */
int fpx_present(const struct fpx_present_plane *planes, size_t count,
                const struct fpx_present_options *options);

/* ---- Statistics ---- */

/* A time is 0 if it is unknown, or if its event did not occur. */
struct fpx_frame_statistics {
	uint32_t size;
	uint32_t flags;
	uint64_t token;
	uint32_t result;
	uint32_t reason;
	uint32_t miss_cause;
	uint32_t placement;
	uint32_t time_source; /* of flip_ns and vblank_ns */
	uint32_t percent_scanned;
	uint32_t period;
	uint32_t offset_us;
	int64_t interval_ns;
	uint64_t target_refresh;
	uint64_t flip_refresh;
	uint32_t crtc_sequence; /* the kernel's number for flip_refresh */
	uint32_t span_count;
	int64_t input_ns;
	int64_t wait_call_ns;
	int64_t origin_ns;
	int64_t wait_return_ns;
	int64_t buffer_wait_ns; /* a duration */
	int64_t gpu_begin_ns, gpu_end_ns;
	int64_t gpu_busy_ns; /* a duration; -1 if unknown */
	int64_t present_ns;
	int64_t fence_ns;
	int64_t ready_ns; /* the later of present_ns and fence_ns */
	int64_t deadline_ns;
	int64_t margin_ns; /* deadline_ns - ready_ns */
	int64_t latch_ns;
	int64_t display_ns; /* as predicted in struct fpx_frame */
	int64_t vblank_ns;
	int64_t flip_ns; /* after vblank_ns only if torn */
	struct fpx_span spans[FPX_MAX_SPANS];
	int64_t frame_number;
	char holder[FPX_HOLDER_BYTES]; /* the truncated name of the plane that delayed its group */
};

/*
 * Waits until the frame has its result. At least the last 256 frames can be read; -ESTALE for one
 * that is too old.
 */
int fpx_get_frame_statistics(struct fpx_plane *plane, uint64_t token, int64_t timeout_ns,
                             struct fpx_frame_statistics *statistics);

/*
 * Adds the GPU's start and end times to a frame's statistics, before or after its present. They
 * reach recordings too if they are given within 30 frames and half a second of its flip.
 */
int fpx_set_gpu_times(struct fpx_plane *plane, uint64_t token, int64_t begin_ns, int64_t end_ns);

/* Likewise adds a named span. `name` has at most 15 bytes. -ENOSPC: over FPX_MAX_SPANS. */
int fpx_mark_span(struct fpx_plane *plane, uint64_t token, const char *name, int64_t begin_ns,
                  int64_t end_ns);

/* ---- Swap groups ----
 *
 * Frame N of the shared epoch belongs to the time N / rate of CLOCK_TAI, and each display shows it
 * on its nearest refresh. Planes that animate for content_ns match on all machines whose clocks
 * are synchronized by NTP or PTP. In a strict group, no member shows a frame until all have it.
 *
 * The functions below let a program such as framepace-lock extend a strict group to other machines.
 */

struct fpx_group_vote {
	uint32_t size;
	uint32_t members, lacking; /* how many vote, and how many of those have no frame */
	uint32_t reserved;
	int64_t frame_number;
	uint64_t ready;       /* bit i: every member has the frame frame_number - i */
	int64_t oldest;       /* the oldest frame that every member can still show */
	int64_t needed_by_ns; /* when the voter decides, relative to the frame's CLOCK_TAI time */
	int64_t transit_ns;   /* how long before needed_by_ns other votes must be cast */
	int64_t released;     /* the last frame that the voter released */
	/* For detecting splits: a frame that the voter showed, and the frame number at its flip. */
	int64_t shown, shown_at;
	char holder[FPX_HOLDER_BYTES];
};

/* Waits for the next vote of the link's output. FPX_POLL_RESULT covers it. */
int fpx_group_await_vote(struct fpx_plane *link, int64_t timeout_ns, struct fpx_group_vote *vote);

/* Adds another machine's vote. A vote may be repeated, and a missing vote counts as ready. */
int fpx_group_add_vote(struct fpx_plane *link, const struct fpx_group_vote *vote);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
