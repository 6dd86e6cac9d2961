framepace-sample(1)

# NAME

framepace-sample - watch a game's frame pipeline under different pacing

# SYNOPSIS

*framepace-sample* [_OPTIONS_]

# DESCRIPTION

The Frame Pacing Sample of Microsoft's GDK, as a framepace client. It runs the
pipeline of *framepace-load*(1), with its load and pacing in a menu. At the end
it prints the same statistics.

The graphs show the last 256 frames, with the mean of the last 60 beside them.
Ideal latency runs from ORIGIN until the frame is ready. Margin runs from then
to the latch deadline; the GDK measures to the vblank, so that is given too.

The timeline shows each frame's update, render, graphics, compute and flip, in
the colour of its buffer. It stays on a miss for up to two seconds.

The pipeline's plane, *sample*, is the strip at the bottom. The rest is
*sample-panel*, which has its own thread and schedule. On a display with too few
KMS planes both are composited, which reduces the margin. The pipeline's
threads, which only sleep, use realtime priority where that is allowed.

# KEYS

The arrows, or *h*, *j*, *k* and *l*, control the menu. Space pauses the graphs,
and *q* quits. Keys come from the terminal, or from a pipe on standard input.
Without *--duration*, the sample ends when that pipe closes. To run it in a
window:

	framepace-run --virtual 1280x720@60 -- sh -c 'framepace-view --keys | framepace-sample'

# OPTIONS

*--load* *default*|*glitch*|*jitter*|*spike*|*sawtooth*
	The predefined durations of the stages; see *framepace-load*(1).

*--update*, *--render*, *--lag*, *--graphics*, *--compute* _TIME_
	Replace one stage of it, with a time such as *14ms* or a pattern.

*--pacing* *manual*|*gdkx*|*automatic*
	The default is *manual*. *gdkx* is the GDK sample's own rule: the mean of
	the last 8 ideal latencies plus half an interval, up to 3 intervals.
	*automatic* leaves it to the daemon.

*--period* _N_, *--offset* _TIME_
	The manual schedule. The defaults are 2 and 0.

*--caution* _N_
	For automatic pacing, from 0 to 100. The default is 50.

*--buffers* _N_
	From 2 to 6. The default is 3.

*--fps* _RATE_, *--output* _NAME_, *--duration* _SECONDS_, *--warmup* _SECONDS_, *--json*
	As in *framepace-load*(1).

*--help*, *--version*
	Print that and exit.

# THE GDK'S FIGURES

These reproduce figures 21 to 28 of the GDK's frame pacing document on a 60 Hz
output. Margins are to the vblank.

*framepace-sample --period 2*
	Figure 21. ORIGIN falls on a vblank. Ideal latency is 30 ms, and the
	margin 3.3 ms.

*framepace-sample --period 2 --offset 3ms*
	Figure 22. ORIGIN falls between vblanks, and the margin is nearly gone.
	Where the latch deadline is over 0.3 ms before the vblank, take that
	much from the offset.

*framepace-sample --period 2 --buffers 3*
	Figure 23. The timeline has three colours.

*framepace-sample --period 2 --buffers 2*
	Figure 24. It has two, with the same latency, margin and rate.

*framepace-sample --period 2 --update 14ms*
	Figure 25. Every stage fits in an interval, yet the margin is negative
	and every frame misses.

*framepace-sample --pacing gdkx --update 14ms*
	Figure 26. The rule moves to period 3 with an offset near 7.5 ms, which
	leaves 8.3 ms.

*framepace-sample --period 2 --load glitch*
	Figure 27. One slow frame on the GPU causes a miss every second.

*framepace-sample --pacing gdkx --load glitch*
	Figure 28. The margin stays above 0, and nothing misses.

With *--pacing automatic* in place of *gdkx*, the daemon sustains the last load
with less latency, once the slow frame has recurred.

# EXIT STATUS

0 after a whole run, *q* or a signal; 2 for a bad option; 1 for any other
failure.

# SEE ALSO

*framepace-load*(1), *framepace-view*(1), *framepacectl*(1)
