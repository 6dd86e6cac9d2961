framepace-gdkx(7)

# NAME

framepace-gdkx - the GDKX frame pacing calls, and their counterparts here

# DESCRIPTION

Microsoft's "Frame pacing and latency with the GDKX presentation APIs" lists ten
problems with the older Present call. This is where each is solved in
*framepace*(3).

[[ *Problem*
:< *GDKX*
:< *framepace*
|  1. Several planes
:  PresentX with planes and views
:  *fpx_present* with an array; *fpx_buffer_import* with views
|  2. Planes at their own rates
:  the same resource twice
:  the same buffer twice, or an interval for each plane
|  3. Limited tearing
:  ImmediateThresholdPercent
:  *tearing_threshold*
|  4. Rates above 60
:  SetFrameIntervalX, LengthInMicroseconds
:  *fpx_set_frame_interval*, _length_us_
|  5. Finishing on any queue
:  PresentX on a command queue
:  *fpx_present* from any thread, with a sync_file
|  6. Fine throttling
:  PeriodInIntervals, IntervalOffsetInMicroseconds
:  _period_, and *fpx_schedule_frame_event*; or automatic
|  7. Input in step
:  a predictable ORIGIN
:  *FPX_EVENT_INPUT*, *follow*, *input_ns*
|  8. Notifications
:  Vblank and Flip
:  *FPX_EVENT_VBLANK*, *FPX_EVENT_FLIP*, *fpx_plane_get_fd*
|  9. Following a frame
:  the token from WaitFrameEventX, in PIX
:  the token from *fpx_wait_frame_event*, in *framepacectl trace*
|  10. Detailed times
:  GetFrameStatisticsX
:  *fpx_get_frame_statistics*

# STATISTICS

[[ *GDKX or PIX*
:< *In a frame's statistics*
:< *On D-Bus*
|  SignalTime
:  origin_ns
:  
|  GPUProcessTime
:  ready_ns
:  
|  Frames per Second
:  
:  FramesPerSecond
|  Total Frame Latency
:  flip_ns - origin_ns
:  TotalLatencyUSec
|  Frame Origin
:  offset_us
:  OriginOffsetUSec
|  Present to Flip
:  flip_ns - ready_ns
:  PresentToFlipUSec
|  Wait for Signal
:  wait_return_ns - wait_call_ns
:  WaitTimeUSec

# DIFFERENCES

The document has each title measure its latency, add a margin, and calculate the
period and offset. Here the daemon does that by default.
*fpx_calculate_schedule*() is the same arithmetic, for a manual schedule.

GDKX measures the margin to the vblank. framepace measures it to the latch, which
is earlier by *latch_margin_ns*, so a manual schedule needs that much more.

Each plane has its own schedule and tokens. Destinations are whole pixels. A
present with no planes is an error: a plane is blanked by presenting no buffer.

# SEE ALSO

*framepace*(3), *framepace-sample*(1), *framepacectl*(1)
