framepacectl-record(1)

# NAME

framepacectl-record - save every frame as CSV or a timeline, and report on it

# SYNOPSIS

*framepacectl record* [_OPTIONS_] _FILE.csv_

*framepacectl trace* [_OPTIONS_] _FILE.json_

*framepacectl report* [*--plane* _NAME_] _FILE.csv_ _OUT.html_

# DESCRIPTION

The daemon keeps each output's last 8192 presented frames in a ring buffer:
over two minutes of one plane at 60 Hz. *record* and *trace* read it from shared
memory, so they cannot delay a frame. If the ring overflows before it is read,
they report the number of lost frames. Both continue across a daemon restart.
They are for root and the daemon's own user.

An existing file is replaced only once the new one is complete, and not at all
if no frame was captured. SIGINT and SIGTERM end a capture and save it. A file
name of *-* is standard input or output.

# OPTIONS

*--duration* _SECONDS_
	Capture for this long. The default is until interrupted.

*--last* _SECONDS_
	Begin this far in the past. Without *--duration*, stop at the present.

*--plane* _NAME_, *--output* _NAME_
	Only this one. The plane need not exist yet, or any more.

# THE TRACE

It is in the Trace Event format, for Perfetto, with times of CLOCK_MONOTONIC.
Each plane is a process. A frame is a slice on a track named *frames*, divided
at ORIGIN, wake, present, fence and latch, with its exact times as arguments. A
flow connects it to the client's spans and to its flip. Spans come from
*fpx_mark_span*() and *fpx_set_gpu_times*(), called at the latest 30 frames and
half a second after the frame's flip; a running capture waits that long before it
writes a frame. Misses have a track of their own, and frame time, latency and margin are
counters.

# THE CSV

Times are in milliseconds, and *NA* if the event did not occur. A name that a
spreadsheet would evaluate as a formula is prefixed with an apostrophe. These
columns have PresentMon's names:

[[ *Application*, *ProcessID*
:[ The plane's name, and its process
|  *SyncInterval*
:  Refreshes a frame
|  *MsBetweenPresents*
:  Since the plane's last present
|  *MsBetweenDisplayChange*
:  Since its last flip
|  *MsRenderPresentLatency*
:  From present to ready
|  *MsUntilDisplayed*
:  From present to flip
|  *MsGPUTime*
:  As reported by the client
|  *MsAllInputToPhotonLatency*
:  From input to flip

The rest are framepace's own:

[[ *Output*, *Token*
:[ The frame's identity
|  *Result*, *Reason*, *MissCause*
:  Its outcome
|  *Schedule*
:  automatic, manual, timed, free-run or limit
|  *Period*, *MsInterval*, *Buffers*
:  Its schedule, and the plane's buffers
|  *TargetRefresh*, *FlipRefresh*
:  The scheduled refresh, and the actual one
|  *OriginSeconds*
:  ORIGIN, on CLOCK_MONOTONIC
|  *MsOriginToWake*, *MsOriginToPresent*, *MsOriginToFlip*
:  From ORIGIN
|  *MsBufferWait*
:  Time spent waiting for a buffer
|  *MsWork*
:  From wake to ready, minus that wait
|  *MsMargin*
:  From ready to the latch deadline
|  *MsPresentToWait*
:  From the last present to this wait
|  *MsEarlyStart*
:  How long before ORIGIN its spans begin

*framepacectl replay* runs *MsWork* through the pacer.

# THE REPORT

*report* needs no daemon. It writes one page with no scripts or external
resources, on which the first 32 planes are plotted, and prints recommendations
for every plane. It reads up to 1 GiB, which is about six million frames.

*The chain of buffers is too short*
	Frames waited for a buffer, and the plane has fewer than period + 1.

*The schedule is too tight*
	At least 1% of 60 or more frames missed because of their own work.

*The schedule is too loose*
	99% of them had a margin above a quarter of an interval plus 1 ms.

*Work begins before ORIGIN*
	The client's spans start earlier. With no spans it *may begin* there, if the
	client spends far longer between present and wait than between wait and
	present.

*Frames were presented late*
	Some missed because of the client's CPU, its fence or a late wake-up.

*Frames that were ready in time appeared late*
	The daemon, the driver, composition or another plane was the cause.

# EXAMPLES

Save the last 10 seconds, after a stutter:

	sudo framepacectl trace --last 10 glitch.json

Get recommendations for a minute of frames:

	sudo framepacectl record --duration 60 frames.csv

	framepacectl report frames.csv frames.html

# SEE ALSO

*framepacectl*(1), *framepacectl-replay*(1)
