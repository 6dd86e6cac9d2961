framepace(3)

# NAME

framepace - schedule and present frames, and read their results

# SYNOPSIS

```
#include <framepace.h>

cc client.c $(pkg-config --cflags --libs framepace)
```

# DESCRIPTION

The header specifies each function's arguments, ownership rules and errors. This
page is an overview.

A program opens a _display_, which is a connection to the daemon, and creates a
_plane_, which is a layer of one output. It adds buffers to the plane's
swapchain. For each frame it waits for _ORIGIN_, the time to start rendering,
and gets a _token_ that identifies the frame. It draws for the time *display_ns*
and presents the buffer with that token. The token then has exactly one result:
shown, late, torn, replaced, or not shown with a reason.

```
fpx_display_open(NULL, &display);
fpx_plane_create(display, "clock", NULL, &plane);
for (int i = 0; i < 3; i++)
	fpx_buffer_create(plane, NULL, &buffer);

for (;;) {
	struct fpx_frame frame = { .size = sizeof frame };
	struct fpx_present_plane part = { .size = sizeof part, .plane = plane };

	fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame);
	fpx_buffer_acquire(plane, FPX_FOREVER, &part.buffer);
	draw(fpx_buffer_pixels(part.buffer), frame.display_ns);
	part.token = frame.token;
	fpx_present(&part, 1, NULL);
}
```

A steady frame makes one system call, the sleep. A call that fails returns a
negative errno, and *fpx_last_error*() returns a message with the cause. The
caller must be in the group *framepace*, or run under *framepace-run*(1).

# THE SCHEDULE

	ORIGIN = target vblank - period × interval + offset

The _interval_ is a whole number of refreshes. By default the daemon chooses
period and offset for each frame from the measured rendering time, padded
according to _caution_, the pacing safety factor. Setting a period makes the
schedule manual.

A frame's _deadline_ is the latch, a little before the vblank; for a composited
plane, or a member of a swap group, it is earlier. _Margin_ is the deadline
minus the time at which the frame was ready. A _miss_ is a negative margin, or a
flip after the target, and names its cause:

[[ *client woke late*
:< the thread ran too long after ORIGIN: raise its priority
|  *client cpu*
:  it presented after the deadline
|  *fence*
:  it presented in time, but its fence signalled late
|  *no free buffer*
:  it waited for a buffer: add some, up to *buffers_needed*
|  *daemon*
:  the frame thread woke late
|  *driver*
:  the commit was refused, was slow, or did not complete
|  *group*
:  another plane of its present or swap group was late
|  *composition*
:  composition took longer than its margin

# CALLS

Connection
	*fpx_display_open*, *fpx_display_close*, *fpx_last_error*

Planes
	*fpx_plane_create*, *fpx_plane_destroy*, *fpx_plane_get_info*, *fpx_plane_get_strict_group*,
	*fpx_plane_get_formats*, *fpx_keep_alive*, *fpx_plane_is_topmost_at*,
	*fpx_plane_has_keyboard*, *fpx_plane_output_has_input*

Schedule
	*fpx_set_frame_interval*, *fpx_schedule_frame_event*, *fpx_set_caution*,
	*fpx_set_rate_fallback*, *fpx_set_phase*, *fpx_calculate_schedule*

Rates in hertz, and the video clock
	*fpx_set_frame_rate*, *fpx_get_frame_rate*, *fpx_set_field_rate*,
	*fpx_get_video_rate*, *fpx_set_video_rate*, *fpx_get_video_clock*,
	*fpx_set_video_clock*, *fpx_sync_video_clock*

Frames
	*fpx_wait_frame_event*, *fpx_plane_get_fd*, *fpx_begin_timed_frame*,
	*fpx_present*

Buffers
	*fpx_buffer_create*, *fpx_buffer_import*, *fpx_buffer_describe*,
	*fpx_buffer_destroy*, *fpx_buffer_acquire*, *fpx_buffer_claim*,
	*fpx_buffer_release*, *fpx_buffer_pixels*, *fpx_buffer_width*,
	*fpx_buffer_height*, *fpx_buffer_stride*, *fpx_buffer_index*,
	*fpx_buffer_age*

Statistics
	*fpx_get_frame_statistics*, *fpx_set_gpu_times*, *fpx_mark_span*,
	*fpx_frame_result_name*, *fpx_reason_name*, *fpx_miss_cause_name*,
	*fpx_placement_name*, *fpx_time_source_name*, *fpx_phase_name*

Carrying a swap group between machines
	*fpx_group_await_vote*, *fpx_group_add_vote*

# DAEMON RESTARTS

A library thread waits for the daemon to exit, then creates each plane again
with its current output and stacking, imports its buffers, and presents the
frame that it showed and those queued after it. No frame call waits for this
thread's requests. A buffer cannot be acquired until it has been imported, and a
failed import is retried. Creating a plane or a buffer waits for the daemon, and
destroying a plane does so for up to 2 s.

A frame whose deadline is still ahead keeps its target, its fence and the other
planes of its present, and gets its true result. A frame whose deadline passes
meanwhile gets the reason "daemon restarted", and the newest of those is shown.

Refresh numbers continue, and the planes of one display on one output agree on
them. If the daemon has no fd store, it numbers refreshes afresh; its numbers,
and those of displays opened later, then differ from the program's by a
constant.

A forked child starts its own thread when it creates a plane or a buffer,
presents with a fence, or finds the daemon gone. If the plane's creator has
exited or does not respond for a second, the child restores the plane itself.

# MODE CHANGES

A target that is a refresh number keeps that number. Every other target keeps
its time, whether its frame is queued or its token is still held.

# RECIPES

An event loop
	Poll the fd from *fpx_plane_get_fd*(). When it is readable, wait for each
	chosen event with a timeout of 0.

A GPU
	Import its dma-bufs, or export the plane's with *fpx_buffer_describe*().
	Present with a sync_file, or with none for implicit sync. Tiled buffers need
	*FPX_PLANE_DIRECT_ONLY*.

Video and stimuli
	Take tokens from *fpx_begin_timed_frame*() and present ahead. A present with
	no buffer hides the plane. *FPX_PLANE_STRICT_TIME* fails a trial whose flip
	has no true timestamp.

A simulation step
	Create a plane with *FPX_PLANE_CLOCK_ONLY*; its interval may be a fraction of
	a refresh. With *follow*, it has the ORIGIN and INPUT of another program's
	plane, or its own schedule while no plane has that name. Another user's plane
	is sampled once a second.

Replacing a program
	Create the new plane with *take_over*, and time its first frame. The old
	plane is removed on that same refresh.

A video wall
	Put a plane on each output into one *group*. Import one wide buffer into each,
	acquire the matching buffers with *fpx_buffer_claim*(), and present them together with
	their own source rectangles.

# LIMITS

[[ Planes with images, on one output
:> 256
|  Buffers of a plane
:  64
|  Side of a buffer, in pixels
:  16384
|  Presents of a plane that await a result
:  32
|  Tokens issued and not yet presented
:  256
|  Interval
:  10 s
|  Ticks in a refresh
:  32
|  Wait for a fence, after its frame's target
:  5 s

Each user also has the quotas in *framepaced.conf*(5). A plane takes three fds
in its program, *fpx_plane_get_fd*() three more, and a buffer one for each
_view_ (a memory plane of a dma-buf), until it is destroyed and off the screen. A
plane also keeps one fd for each fence that it has had queued at the same time.

A colour space selects the YCbCr encoding and range. There is no HDR and no
colour management. A frame tears only when its plane is the only one visible and
fills the output.

# SEE ALSO

*framepace-gdkx*(7), *framepace-performer*(7), *framepace-pipeline*(3),
*framepace-python*(7), *framepaced*(8), *org.framepace.Scheduler1*(5)
