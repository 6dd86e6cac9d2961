framepacectl-replay(1)

# NAME

framepacectl-replay - show how a recorded program would be paced

# SYNOPSIS

*framepacectl replay* [_option_]... _file_

# DESCRIPTION

Runs a recording of frame times through the pacer that *framepaced* uses, and
prints the latency and misses that the program would get at several cautions.
The last row is the rule of the GDKX sample: the mean of eight frames plus half
an interval, and at most three intervals. No daemon is needed. A _file_ of *-*
is standard input.

One frame starts each interval. Its _lead_ is how long before its deadline it
starts, and depends only on frames at least two before it. The first 120 frames
are not scored, unless there are no more.

*slack*
	Mean lead minus work, over the frames that were on time.

*latency*
	Mean time from a frame's start to the refresh that shows it. A late frame
	waits for the next interval.

*missed*
	The fraction of frames whose work exceeded their lead.

The latch margin, which the daemon adds for the display, is in none of these.

# OPTIONS

*--caution* _n_
	Try only this caution, from 0 to 100. Without it, the report has 0, 25, 50,
	75 and 100, and *--leads* uses 50.

*--process* _name_|_pid_
	Select this process. An exact match of the name is preferred; otherwise
	letter case and a final _.exe_ are ignored. Of several processes with one
	name, the one with the most frames is selected.

*--column* _name_
	Use this column as the work. Letter case and punctuation are ignored. With
	this option, any table that has a header can be read.

*--unit* *ns*|*us*|*ms*|*s*|*fps*
	The unit of the values, whatever the file states. With *fps*, each value is
	the reciprocal of one frame's time. See *UNITS*.

*--values* *durations*|*timestamps*
	Whether each value is a frame's work, or the time of a frame. See
	*TIMESTAMPS*.

*--rate* _hz_
	Pace at this frame rate, from 1 to 1000. The default is the highest rate
	that *framepacectl record* saw the plane scheduled at, or else 60.

*--leads*
	Print only the lead of each frame, in whole microseconds, one a line. The
	description of the file goes to standard error.

*--json*
	Print one object. *format*, *sampled*, *process*, *processes*, *column*,
	*unit*, *values*, *frames*, *skipped_rows*, *mean_work_ms* and *notes*
	describe the file. *rate_hz* and *scored_frames* describe the replay. *gdkx*
	and each element of *pacer* have *slack_ms*, *latency_ms*, *missed_percent*
	and *misses*; the latter also have *caution*.

*-h*, *--help*
	Print a summary of the options.

# FORMATS

[[ *Source*
:[ *Work*
|  *framepacectl record*
:  *MsWork*; each plane counts as a process
|  PresentMon 1 and 2, FrameView, OCAT, CapFrameX (CSV or JSON)
:  By the order of columns below
|  MangoHud, MSI Afterburner, Unreal's CSV profiler, Unity's Profile Analyzer, Godot's profiler
:  The frame time column
|  *tracy-csvexport --unwrap*
:  *exec_time_ns*; each zone counts as a process, and one must be selected
|  FRAPS, pandas
:  The time column beside the row number
|  A list, as from NumPy, PsychoPy or Psychtoolbox
:  One number on each line, or all on one line

Text is UTF-8, or any encoding that agrees with ASCII. Commas, semicolons, tabs
or bars may separate the cells of a table, and decimals may have commas. Title
rows, summary rows and repeated headers are skipped.

The default process is the one with the most frames, apart from the Windows
compositor, _dwm.exe_. All its swap chains count as one series.

The work is the first of these columns that has a value in most rows:

. *MsWork*, from *framepacectl record*.
. *FrameTime*, *FrameDuration*, *FrameInterval*, *DeltaTime*, *Delta* or *dt*,
  with or without a unit: the time of the whole frame.
. *MsGPUBusy*, *GPUBusy*, *msGPUActive* or *GpuActive*, which exclude waiting
  but understate a program that is limited by its CPU.
. *MsBetweenPresents*.

Rows that have no duration there, such as _NA_, are skipped and counted. They
get no line from *--leads*.

Record with vsync and frame limiters off, since frame times include their waits.

# UNITS

One unit applies to the whole file, and the report names it. It is the first of:

. The value of *--unit*.
. The unit in the column's name, in a row under the header, or in the title of a
  list, as in _work_us_, _Time (ms)_ or _TimeInSeconds_.
. The unit that the format defines. For MangoHud, *fps* determines it.
. Microseconds for a list, and milliseconds for a column.

A median outside 0.1 ms to 1 s is implausible for a frame. If the default unit
gives one, the unit is inferred for a frame time column and for a list of
seconds. Otherwise an implausible or ambiguous file is rejected, with the median
and the option that resolves it: a list of values near 17 could be milliseconds
or frame rates, and 8,250 could be 8.25 or 8250. A stated unit that gives less
than 0.1 ms is accepted for a column that may be part of a frame.

# TIMESTAMPS

Values that increase regularly are timestamps, and a frame's work is then the
difference between two of them. Unless it is stated, their unit is the one that
gives a median step from 1.5 to 55 ms. Increasing values that could also be
durations are rejected; give *--values*.

# SAMPLED LOGS

A log with one row for each sampling period omits most spikes. MSI Afterburner
writes such logs, as does MangoHud without *log_interval=0*. They are recognized
by a time or frame number column, and are replayed with a note and with
*sampled* set. Summary files are rejected, and so are files that have only frame
rates, unless *--unit fps* is given.

# LIMITS

A file may have 4096 processes and 1 GiB, or 256 MiB if it is JSON. A header
must be within the first 128 KiB, and only 512 columns are read. A list may
have 100 title rows.

# EXIT STATUS

0 on success, 1 if the file cannot be read or understood, and 2 for a usage
error.

# EXAMPLES

Compare cautions for one game at 144 Hz:

	framepacectl replay --process game.exe --rate 144 capture.csv

Save the leads for a list of work times:

	framepacectl replay --caution 70 --leads work.txt > leads.txt

Replay a list of milliseconds:

	framepacectl replay --unit ms frame-times.txt

# SEE ALSO

*framepacectl*(1)
