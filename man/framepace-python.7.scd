framepace-python(7)

# NAME

framepace-python - show frames on time from Python

# SYNOPSIS

```
import framepace, numpy

with framepace.Display() as display, framepace.Plane(display, "demo") as plane:
    for level in range(256):
        frame = plane.wait()
        buffer = plane.acquire()
        numpy.asarray(buffer)[:] = level
        plane.present(frame, buffer)
    print(plane.statistics(frame).result.name)
```

# DESCRIPTION

A typed binding over libframepace, for Python 3.10 or later. It needs no other
module. Methods, fields and enums have the names of _framepace.h_ without their
prefixes, and that header is their contract. Times are nanoseconds of
*time.monotonic_ns*(). A _timeout_ is in seconds: 0 polls, and None waits for
ever. Other threads run during a wait, and Ctrl+C ends any but
*sync_video_clock*() within 0.2 s.

*Display*, *Plane* and *Buffer* are context managers. *close*() on one closes
what it owns, and using it afterwards raises ValueError. Nothing is closed by the
garbage collector. A plane can join a swap group, but carrying a group's votes
between machines, as *framepace-lock*(1) does, is in C only. So is
*framepace-pipeline*(3).

The enums are *ColorSpace*, *Event*, *FrameFlag*, *MissCause*, *Phase*,
*Placement*, *PlaneFlag*, *Reason*, *Result*, *Stale* and *TimeSource*.

To use it from a checkout, set *PYTHONPATH=client-lib/python* and
*LD_LIBRARY_PATH=build/lib*.

# PLANES

*Display*(_bus_address_=None, _reconnect_timeout_=5)
	A connection to the daemon.

*Plane*(_display_, _name_, _buffers_=3, ...)
	The other keywords are _flags_, _output_, _rectangle_, _z_, _follow_,
	_take_over_, _when_stale_, _exit_delay_ms_, _stall_timeout_ms_, _spin_us_,
	_group_ and _group_deadline_ms_. A rectangle is a *Rect*, or any tuple of
	x, y, width and height.

*info*(), *keep_alive*(), *poll_fd*(_event_..., _results_=False)
	Return its *PlaneInfo*; reset the stall timer; return an fd for an event
	loop.

*is_topmost_at*(_x_, _y_), *has_keyboard*(), *output_has_input*()
	Whether a touch at that point of the output, or a key, is for this plane;
	whether devices that belong to no particular output are for this plane's.

*set_frame_interval*(), *schedule_frame_event*(), *set_phase*(), *set_caution*(),
*set_rate_fallback*(), *set_field_rate*(), *set_frame_rate*()
	The schedule. *framepace.calculate_schedule*(_length_us_, _latency_us_,
	_margin_us_) calculates a *ManualSchedule*.

*get_frame_rate*(), *get_video_rate*(), *set_video_rate*(_hertz_)
	The requested rate, and the display's.

*get_video_clock*(), *set_video_clock*(_count_), *sync_video_clock*(_rate_, _offset_=0)
	The count of refreshes. The last sleeps until it is _offset_ modulo _rate_,
	and returns it.

*wait*(_event_=Event.ORIGIN, _timeout_=None)
	Returns a *Frame*.

*begin_timed_frame*(_refresh_=, _time_ns_=, _frame_number_=, _drop_if_late_=False)
	Returns a *Frame* for a chosen refresh, without waiting.

*acquire*(_timeout_=None), *present*(_frame_, _buffer_)
	Acquire a free buffer, and show all of it. None hides the plane.

*statistics*(_frame_, _timeout_=None)
	Waits for the frame's *FrameStatistics*.

*mark_span*(_frame_, _name_, _begin_ns_, _end_ns_), *set_gpu_times*(_frame_, _begin_ns_, _end_ns_)
	Add to a frame's statistics.

*framepace.present*(_layer_..., _tearing_threshold_=0)
	Shows several planes on one refresh. Each is a *Layer*(_plane_, _frame_,
	_buffer_) with any of the keywords _source_, _destination_, _z_,
	_rotation_degrees_, _prerotated_, _nearest_, _color_space_, _transparency_,
	_fence_fd_, _damage_ and _input_ns_.

# BUFFERS

*Buffer*(_plane_, _width_=0, _height_=0, _format_="XR24", _color_space_=) adds one
more. It has *width*, *height*, *stride*, *format*, *index* and *age*, and its
bytes as *pixels*. *claim*(_timeout_=None) acquires this specific buffer, and
*release*() releases it without presenting it.
*numpy.asarray*(_buffer_) is a view, not a copy, and stays valid memory after
the buffer is closed.

[[ *format*
:[ *array*
|  XR24, AR24
:  rows x columns x (blue, green, red, alpha), uint8
|  XB24, AB24
:  rows x columns x (red, green, blue, alpha), uint8
|  RG16, XR30
:  rows x columns, uint16 or uint32
|  NV12
:  the luma rows, then the chroma rows, uint8

A plane's *formats*() lists each *Format* that it accepts.

# SHARING BUFFERS

*ImportedBuffer*(_plane_, _dmabuf_) adds a dma-buf, or a memfd sealed with
F_SEAL_SHRINK, with no copy. It is a *Buffer* without *pixels*, and the caller
keeps ownership of the fds. Any buffer's *describe*() gives its *Dmabuf*, for a
GPU or another plane to import.

```
view = framepace.View(fd, offset=0, stride=1920 * 4)
camera = framepace.ImportedBuffer(plane, framepace.Dmabuf(1920, 1080, [view]))
camera.claim()
plane.present(plane.wait(), camera)
```

A *Dmabuf* has a *View* for each memory plane, and also takes _format_, _modifier_
and _color_space_. Give such a plane _buffers_=0 if it is to have no others.

# ERRORS

A call that fails raises *framepace.Error*, an OSError with the library's errno
and error message. Its subclass *Timeout* is also a TimeoutError, and *DaemonGone* a
ConnectionError.

# EXAMPLE

_flashes.py_, in _share/doc/python3-framepace/examples_, flashes a stimulus for
exact numbers of refreshes and writes each true onset as CSV. It needs NumPy.

```
framepace-run -- ./flashes.py 1 2 3 >onsets.csv
```

# SEE ALSO

*framepace-run*(1)
