framepace-load(1)

# NAME

framepace-load - a synthetic client that measures its own frames

# SYNOPSIS

*framepace-load* [_OPTIONS_]

# DESCRIPTION

Creates a plane, does a set amount of work for each frame, and at the end prints
the frames' statistics. It shows its name, its rate and a moving marker. Only
the marker is repainted, inside the work time, so the plane's size does not
affect the results. It runs until *--frames* or *--duration* is reached, or
until SIGINT or SIGTERM, in constant memory.

A _TIME_ is a number and a unit: *ns*, *us*, *ms*, *s*, *min* or *h*. A
_PATTERN_ is a list of up to 1024 times of at most 10 s, each with an optional
count of frames, such as *2ms\*300,8ms\*300*. It repeats from the first frame of
the warm-up. Quote it for the shell.

# PLANE

*--name* _NAME_
	The default is load-_PID_.

*--output* _NAME_
	The default is the first.

*--rect* _WIDTH_x_HEIGHT_+_X_+_Y_
	Also written _X_,_Y_,_WIDTH_,_HEIGHT_. The default is the whole output.

*--z* _N_
	The z-order: higher is in front. The default is 0.

*--buffers* _N_
	From 2 to 64. The default is 3.

*--clock-only*
	No image, only ticks, which may come several times a refresh. The
	schedule is manual, with period 1 by default.

# SCHEDULE

The default is the display's rate, paced automatically.

*--fps* _RATE_, *--interval* _TIME_
	Must name a whole number of refreshes, within 1%.

*--period* _N_, *--offset* _TIME_
	A manual schedule: a frame starts _N_ intervals before its refresh, plus
	the offset.

*--phase* *paced*|*float*|*lock*|*free-run*|*limit*
	What happens when a frame runs late. The default is *paced*.

*--caution* _N_
	From 0 for the least latency to 100 for the fewest misses.

*--fallback* _TIME_
	Lets the interval grow up to this while the work cannot sustain the rate.

# WORK

*--work* _PATTERN_
	One thread waits, acquires a buffer, works for this long and presents.
	The default is no work.

*--load* _NAME_
	A pipeline instead, with up to four frames in flight. The waiting
	thread updates. A second renders, and the frame's graphics work may
	begin _lag_ after its rendering does. A third simulates the GPU's
	graphics and compute queues, each of which runs one frame at a time: it
	acquires the buffer when the graphics work ends, and presents when the
	compute work does. Without queueing, a frame takes update + lag +
	graphics + compute. Each stage is a span in *framepacectl trace*.

*--update*, *--render*, *--lag*, *--graphics*, *--compute* _PATTERN_
	Replace one stage of the load, which is *default* if none is named.

*--spin*
	Busy-wait for the work, update and render times, instead of sleeping.

*--realtime*
	Run under SCHED_FIFO at priority 40, or fail if that is not allowed.

The loads are those of the FramePacing sample in Microsoft's GDK, in
milliseconds. At 60 Hz, *sawtooth* overloads the GPU.

[[ *load*
:[ *update*
:[ *render*
:[ *lag*
:[ *graphics*
:[ *compute*
|  default
:  10
:  12
:  2
:  15
:  3
|  glitch
:  14
:  13
:  2
:  20, 15\*59
:  1
|  jitter
:  10
:  13
:  2
:  15, 17
:  1
|  spike
:  14
:  13
:  2
:  20\*10, 15\*110
:  1
|  sawtooth
:  10
:  10
:  2
:  16 to 19 and back, 10 frames each
:  1

# RUN

*--warmup* _SECONDS_
	Run this long first, and leave those frames out of the statistics.

*--frames* _N_, *--duration* _SECONDS_
	Stop after this much, counted from the end of the warm-up.

*--json*
	Print the statistics as one JSON object.

*--frame-log* _FILE_
	Write a CSV row for each frame, under a row of column names. Warm-up
	frames have 1 in the column *warmup*. Times are nanoseconds of
	CLOCK_MONOTONIC, and 0 if the event did not occur.

*--help*, *--version*
	Print that and exit.

# STATISTICS

These are the JSON names. The object also has the plane's *name* and *output*,
*clock_only*, *realtime*, and its schedule at the end: *automatic*, *phase*,
*interval_us*, *period*, *offset_us* and *buffers_needed*.

*frames*, *results*
	Frames presented, and their number by result.

*fps*
	The rate at which frames appeared, or a clock-only plane ticked.

*on_promised_refresh*
	Frames that appeared on the refresh that their wait returned.

*misses*, *misses_by_cause*
	Frames with a negative margin, or a flip after their target.

*skipped_origins*, *waited_late*, *short_chain_stalls*
	ORIGINs that passed unused, waits that began after their ORIGIN, and
	frames that stalled because the plane has too few buffers.

Each of the rest has *min*, *mean*, *p50*, *p99* and *max* in microseconds, or
is null if no frame had it. Percentiles are accurate to 1 us or 0.05%.

*latency_us*, *origin_to_flip_us*
	To the flip, from the wait's return and from ORIGIN.

*work_us*
	From the wait's return to the present, less any wait for a buffer.

*margin_us*
	From the present to the latch deadline.

*wake_error_us*
	From ORIGIN to the wait's return, for waits that began in time.

# EXIT STATUS

0 after a whole run or a signal, even with misses; 2 for a bad option; 1 for
any other failure. If the daemon exits, the statistics so far are printed.

# EXAMPLES

See how the pacer follows a step in the work:

	framepace-run -- framepace-load --work '2ms\*300,8ms\*300' --frames 900 --frame-log step.csv

Miss a frame every second on a tight manual schedule, then let the daemon pace it:

	framepace-run -- framepace-load --load glitch --period 2 --duration 10

	framepace-run -- framepace-load --load glitch --warmup 3 --duration 10

# SEE ALSO

*framepace-run*(1), *framepacectl*(1), *framepaced*(8)
