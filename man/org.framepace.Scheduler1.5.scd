org.framepace.Scheduler1(5)

# NAME

org.framepace.Scheduler1 - the D-Bus interface of framepaced

# DESCRIPTION

The daemon has this name on the system bus. In a path, NAME is escaped as by
*sd_bus_path_encode*(3), so Virtual-1 is Virtual\_2d1. Properties ending in USec
are in microseconds. They change too often to send signals, except *Planes*.

```
busctl tree org.framepace.Scheduler1
busctl introspect org.framepace.Scheduler1 /org/framepace/Scheduler1/plane/bar
```

Anyone may read. A plane's owner may change it. Root and the daemon's own user
may do everything.

Live values would reveal the times of another user's keystrokes. So, except for
a plane's owner, root and the daemon's user, measured values come from a
snapshot that is taken at each whole second, with FramesPerSecond and
FrameTimeSumUSec rounded. The clock and margins that clients see are published
on the same grid. See *PRIVACY* in *framepaced*(8) for what remains visible.

The interface org.framepace.Scheduler1.Client is private to the library.

# /org/framepace/Scheduler1

This is also an org.freedesktop.DBus.ObjectManager.

*Version*, *Outputs*, *Planes*
	The names are in creation order.

*RecentMisses*
	The last 256, oldest first, including those of clients that have exited. Users
	other than root see their own. Each has the wall time of its target in
	microseconds, the plane, the token, the cause and the result; then the times of
	wake, present, ready, deadline and flip in microseconds from ORIGIN, or 0.

*Reload*()
	Reads the configuration again. A bad one is refused and the old one stays.

*HeldImages*
	The images of exited clients, oldest first. Each is a dictionary with
	*Name*, *Output*, *OwnerUid* and *WhenStale*, which is hold, fallback, or
	hide during the exit delay.

*RemoveHeldImage*(name)
	Removes the held images of that name that the caller may change.

# /org/framepace/Scheduler1/output/NAME

The interface is org.framepace.Scheduler1.Output.

*Name*, *Driver*, *HardwarePlanes*, *CanTear*
	The connector, its driver, its KMS plane count, and whether it can tear.

*State*, *Healthy*, *LastFlipAgeUSec*
	"on", or why nothing is shown. It is healthy if frames can reach the
	connector, or it was powered off. The age is -1 before the first flip.

*Powered*
	Writable. While it is off, planes run on a headless clock.

*Width*, *Height*, *RotationDegrees*, *TouchMatrix*
	The logical size, after rotation. The matrix is a libinput calibration matrix.

*Position*, *PhaseUSec*
	The configured top left corner among the outputs, and the time from the first output's
	nearest vblank to this one's next.

*CoupledOutputs*
	The outputs whose commits the driver has been seen to serialize with this
	one's. They commit in the order of their deadlines. While two vblanks are
	closer than a commit takes, each output flips on every second refresh, and
	the misses are the driver's.

*NominalHertz*, *MeasuredHertz*, *MeasuredPeriodNSec*, *Refresh*
	The mode's rate as a fraction, the fitted rate, and the refresh counter.

*ClockSource*
	"hardware", "software" for a driver without vblank, "virtual", or "stand-in"
	for the headless clock.

*LatchMarginUSec*, *Realtime*
	How long before the vblank frames must be ready, and whether the frame thread
	got SCHED_FIFO.

*EpochState*, *EpochClockErrorUSec*
	"locked" while NTP or PTP keeps CLOCK_TAI, else "free"; and the kernel's
	estimate of the error, or -1.

*EpochFrame*, *EpochPhaseUSec*, *EpochSlips*, *EpochSteps*
	The current frame of the shared epoch, and how long after its time it was
	seen; frames repeated or skipped for drift; and steps of the clock.

*Exact*, *Uncontrolled*
	In exact mode, what may still alter pixels.

*Commits*, *MissedCommits*, *Wakeups*, *RejectedTimestamps*
	Totals of the frame thread.

*ComposedPixels*, *CompositionUSec*
	The total of repainted pixels, and the mean duration of one composition.

*SetMode*(mode)
	As the key *mode* of *framepaced.conf*(5), until a reload.

*Screenshot*()
	A memfd of unrotated XRGB8888 pixels, with width, height, stride and refresh.
	A tiled buffer appears gray.

*OpenJournal*(protocol)
	The trace ring of recent frames, for *framepacectl*(1). Its layout is not stable.

# /org/framepace/Scheduler1/plane/NAME

The interface is org.framepace.Scheduler1.Plane.

*Name*, *Output*, *OwnerUid*, *OwnerPid*, *ClockOnly*, *Rectangle*
	The plane's identity, owner, type and rectangle.

*IntervalUSec*, *Period*, *OriginOffsetUSec*, *Phase*
	The schedule in use. Writing one overrides the client's choice until
	*ResetSchedule*(), also across a restart. A period of 0 is automatic.
	The phases are paced, float, lock, free-run and limit.

*Caution*
	Writable, from 0 to 100. The later of this and the client's setting counts.

*Automatic*, *RateFallback*, *Stalled*
	Whether the daemon paces it, has lengthened its interval, and finds its
	keep-alive overdue.

*Buffers*, *BuffersNeeded*, *ShortChainStalls*
	The last counts frames that waited for a buffer while there were too few.

*Placement*
	"direct", "hidden", or why it is composited.

*FramesPerSecond*, *TotalLatencyUSec*, *InputToFlipUSec*, *WorkUSec*, *PresentToFlipUSec*, *WaitTimeUSec*, *MarginUSec*
	Means over the last second. Latency is from ORIGIN to flip, and work from the
	wait's return until the frame is ready.

*Frames*, *FramesByResult*, *Misses*, *MissesByCause*
	Totals. The causes are in *framepace*(3).

*LatencyBuckets*, *LatencySumUSec*, *FrameTimeBuckets*, *FrameTimeSumUSec*
	Histograms: each bucket's upper bound in microseconds, or -1, and its count.

*Ticks*, *Overruns*
	The counts of ORIGINs that were delivered and that were skipped.

*Group*, *GroupHeldBy*, *GroupHolds*, *SplitFrames*
	Its swap group; the last plane that blocked the group; the refreshes for which
	this plane blocked it; and its frames that did not appear on the agreed refresh.

# SEE ALSO

*framepaced*(8), *framepacectl*(1), *busctl*(1)
