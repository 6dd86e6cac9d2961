framepacectl(1)

# NAME

framepacectl - inspect and control the display scheduler's outputs and planes

# SYNOPSIS

*framepacectl status* [*--json* | *--names* *output*|*plane*]

*framepacectl stats* [*--json*] _PLANE_

*framepacectl top* [*--delay* _SECONDS_]

*framepacectl health* [*--output* _NAME_] [*--flip-within* _SECONDS_]

*framepacectl metrics* [_FILE_]

*framepacectl trace*|*record* [_OPTIONS_] _FILE_

*framepacectl report* [*--plane* _NAME_] _FILE.csv_ _OUT.html_

*framepacectl set* [_PLANE_] _OPTION_...

*framepacectl remove* _NAME_...

*framepacectl selftest* [*--output* _NAME_]

*framepacectl screenshot* [*--output* _NAME_] _FILE_

*framepacectl replay* [_OPTIONS_] _FILE_

*framepacectl* [_COMMAND_] *--help*

*framepacectl --version*

# COMMANDS

*status*
	Lists each output, with its clock and latch margin, its planes, and
	the held images of exited clients.
	Rates and times are means over the last second; frames and misses are
	totals. For a clock-only plane the totals are its ticks and overruns.
	Anyone may run it. With *--names* it prints only the names, one a line.

*stats* _PLANE_
	Shows one plane's schedule, its times over the last second, and its
	frames by result and misses by cause. Anyone may run it. Put *--* before
	a name that starts with a dash.

*top*
	A live view, redrawn every *--delay* seconds (0.5). See *TOP* below.

*health*
	Exits with 1, and gives the reason, if frames cannot reach a connector,
	there is no output, or the daemon does not answer in 2 s. An output that
	was powered off by request is healthy. So is an idle output, unless its
	last flip is older than *--flip-within*. Anyone may run it.

*metrics* [_FILE_]
	Prints every output's and plane's statistics in Prometheus's text format,
	or atomically replaces _FILE_ with them. See *METRICS* below.

*trace*, *record*, *report*
	Save every frame as a timeline or as CSV, and convert the CSV to a page
	with recommendations. See *framepacectl-record*(1).

*set* _PLANE_ _OPTION_...
	Changes a running plane, for root and its owner: *--fps* _RATE_ or
	*--interval* _TIME_, *--period* _N_|*auto*, *--offset* _TIME_, *--phase*
	_NAME_ and *--caution* _N_, which mean what they do in
	*framepace-load*(1). The schedule overrides the client's until *--reset*;
	caution lasts until the client next sets it. Both last across a restart
	of the daemon. If the daemon rejects one value,
	those before it in this list remain applied.

*set* [*--output* _NAME_] [*--mode* _MODE_] [*--power* *on*|*off*]
	Changes an output, for root and the daemon's own user. With several
	outputs, name one. The mode lasts until a reload.

*remove* _NAME_...
	Removes the held or fallback image that the plane _NAME_ left when its
	client exited, for root and its owner.

*selftest*
	Checks vblank timing, the latch point, realtime priority, KMS
	planes, rotation, scaling, alpha, NV12, import and tearing, and prints a
	report to paste into a bug. It takes about 5 s an output, and needs the
	group *framepace*. It shows black squares in the top left corner and,
	where the driver can tear, a black screen for half a second. A *limit*
	is a feature that uses a slower path; only a *FAIL* makes the exit
	status 1. Other clients' planes can cause limits.

*screenshot* _FILE_
	Saves what the first output, or the one named by *--output*, shows, as a
	PNG image. The text chunk *Refresh* holds the refresh's number. Only root
	and the daemon's own user may run it.

*replay* _FILE_
	Runs recorded frame times through the pacer, with no daemon. See
	*framepacectl-replay*(1).

A _FILE_ of *-* is standard input or output. An existing file is replaced only
once the new one is complete.

In text, each byte of a control character in a name is shown as *\\x*_NN_.

# TOP

The list has a row for each plane, with means over the last second, in
milliseconds:

[[ *FPS*
:[ Frames shown each second
|  *LATENCY*
:  From ORIGIN to the flip
|  *ORIGIN*
:  Its offset into the interval
|  *TO FLIP*
:  From ready to the flip
|  *WAIT*
:  Time asleep, waiting for ORIGIN
|  *MARGIN*
:  From ready to the latch deadline

Under it are the selected plane's percentiles over 10 s and its misses by cause,
then the latest misses of all planes, with times from ORIGIN. A bar of a
sparkline is the worst frame in its time range, and is red if one missed.
Percentiles and sparklines are for root and the daemon's own user.

Up and down, or *k* and *j*, select a plane. Space pauses, and *q* quits.

# METRICS

Names begin with *framepace_output\_* or *framepace_plane\_*, and each has a
line of help. *framepace_plane_latency_seconds* and
*framepace_plane_frame_time_seconds* are histograms.
*framepace_held_images* counts the images of exited clients. If the daemon does not
answer, the only metric is *framepace_up 0*, and the exit status is 1.

*framepace-metrics.timer* writes
_/var/lib/prometheus/node-exporter/framepace.prom_ every 15 s, where Debian's
prometheus-node-exporter collects it:

	systemctl enable --now framepace-metrics.timer

# JSON

With *--json*, *stats* prints an object with every D-Bus property of the plane,
under the property's own name. *status* prints the properties of the daemon, in
which *Outputs* and *Planes* are arrays of such objects, in creation order.
D-Bus dictionaries become objects, and structures become arrays. The properties
are described in _org.framepace.Scheduler1.xml_, which is installed in
_share/dbus-1/interfaces_.

# ENVIRONMENT

*DBUS_SYSTEM_BUS_ADDRESS*
	The bus to use in place of the system's. *framepace-run*(1) sets it.

# EXIT STATUS

0 on success, 2 for a usage error, and 1 for any other failure.

# EXAMPLES

Watch every plane:

	watch framepacectl status

Find out why a plane misses:

	framepacectl stats my-plane --json | jq .MissesByCause

Halve a plane's rate, and then undo it:

	framepacectl set my-plane --fps 30

	framepacectl set my-plane --reset

# SEE ALSO

*framepacectl-record*(1), *framepacectl-replay*(1), *framepaced*(8),
*framepace-run*(1), *framepace-load*(1), *busctl*(1)
