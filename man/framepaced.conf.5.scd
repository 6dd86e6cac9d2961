framepaced.conf(5)

# NAME

framepaced.conf - settings of the display scheduler

# SYNOPSIS

_/etc/framepace/framepaced.conf_

# DESCRIPTION

The file is UTF-8, with *[section]* lines and _key_ = _value_ lines. A comment
begins with # or ; at the start of a line or after a space. Letter case matters
only in the names of planes, users and files. A boolean is *yes* or *no*. When a
key repeats, the last one counts.

A line may have 198 bytes and a section's name 48. There may be 1024 output
settings and 1024 plane sections.

Check a change with *framepaced --check-config* and apply it with *systemctl
reload framepaced*. If the file or a mode is refused, the old settings stay. An
output whose settings change goes black for a moment; the others do not. A
plane's settings apply when it is next created, except *caution*. The number of
connectors, and *console*, change only at a restart.

The check and a reload also fail if a setting cannot take effect. At a start,
that is only a warning. Such settings are:

- text other than a comment after the *]* of a section line;
- a *[plane* _NAME_*]* whose name no plane can have;
- a reserved rectangle that fits no output's mode;
- *when-stale* = fallback with no image;
- an *[output* _NAME_*]* that *connector* leaves out;
- *device*, *port* or *forced-on* under *[output* _NAME_*]* with no *connector* list.

Once it knows the names of its outputs, the daemon also warns about each
*[output* _NAME_*]* that matches none of them.

# [daemon]

*device* = _NODE_
	The KMS device. A link under _/dev/dri/by-path_ keeps its name across
	boots. By default, whichever has the connector, or the first that has a
	monitor. The daemon waits for one that is missing.

*connector* = _NAME_...
	The connectors to enable, up to 16, separated by spaces or commas. Further
	lines add to the list. Each has its own clock and frame thread, and
	exists whether or not its monitor does. The first is the default for
	planes. Other connectors of their devices are disabled. By default
	there is one output, the first that is connected.

*realtime-priority* = 50
	The SCHED_FIFO priority of the frame threads, up to 99; 0 asks for none.
	Above 50, raise *LimitRTPRIO* in the unit.

*console* = 8
	The virtual terminal to run on, up to 63, so that keys reach no hidden
	login prompt; 0 for none. Another number needs its own *DeviceAllow* in
	the unit.

*console-switching* = yes
	Whether Ctrl+Alt+F1, Ctrl+Alt+Delete and the like work. On a public
	kiosk, say no.

*restart-hold-ms* = 2000
	After a restart, the longest time that the previous framebuffer stays on
	the screen while planes reconnect; at most a day. Raise it on a slow
	machine.

*coupling-detection* = yes
	Detect drivers that hold one output's commit until another output's
	flip, and order those commits by deadline; see *CoupledOutputs* in
	*org.framepace.Scheduler1*(5). With *no*, each output commits
	independently.

# [output] and [output NAME]

The first applies to every output, and the second overrides it for one.

*mode* = preferred
	Or a size, as in 1920x1080; a size and a rate, as in 1920x1080@59.94 or
	1920x1080@24000/1001; or custom timings, in megahertz and pixels:

	25.175 640 656 752 800 480 490 492 525 -hsync -vsync

	Timings may end with *+hsync*, *-hsync*, *+vsync*, *-vsync* and
	*interlace*. For a rate, the daemon takes the nearest mode within 0.5%;
	failing that a whole multiple; failing that one that gives a steady 3:2.
	Until a monitor has been seen, the headless clock has this size and
	rate, or 1920x1080@60.

*rotation* = 0
	0, 90, 180 or 270 degrees, counter-clockwise.

*position* = +0+0
	The position of its top left corner among the outputs. It is published as
	the property *Position*, for programs that span them; a plane's own
	coordinates still start at its output's corner.

*gamma* = _NUMBER_
	One number, or _red_:_green_:_blue_, from 0.1 to 10. Each level is
	raised to the power of 1/gamma, so above 1 is brighter. By default the
	gamma table is not changed. A driver with none gets a warning.

*forced-on* = no
	Keep a listed connector enabled when its monitor is unplugged or switched
	off. To start without one as well, give custom timings as the mode.

*exact* = no
	For measurement: one plane, no composition, and no color correction,
	*gamma* included. The property *Uncontrolled* lists what may still alter
	pixels.

*delay-us* = 0
	How much later this display shows a frame than the others of a shared
	epoch, from -1000000 to 1000000.

*device* = _NODE_, *port* = _CONNECTOR_
	The kernel numbers connectors across all devices, in the order in which
	their drivers load, so with two cards HDMI-A-1 may be on either.
	These keys identify the connector: *port* is numbered within *device*, and the
	output can then have any name. See EXAMPLES.

## KMS devices only

Try these keys if a driver misses refreshes with the defaults.

*deadline-calibration* = yes
	Measure how shortly before a vblank the driver still accepts a commit.
	With *no*, commits are made at least half a refresh before the vblank,
	which adds up to that much latency. The margin still grows after misses.

*blocking-commits* = yes
	On an output that is alone on its device, complete each commit
	on the realtime frame thread. With *no*, commits are nonblocking, and a
	kernel worker of normal priority completes them.

## Virtual displays only

*planes* = 8
	KMS planes, from 1 to 16.

*abilities* = scale+rotate+alpha+yuv+tear
	The capabilities of those planes, or *none*.

*pixel-budget* = 0
	The most source pixels that all planes may have together; 0 for any.

*drift-ppm* = 0
	The frequency error of its clock, from -10000 to 10000.

*phase-us* = _N_
	From a frame of the shared epoch to its first vblank. By default it
	starts at once.

*blanking-us* = 0, *commit-us* = 0
	How long before a vblank it latches, and how long a commit takes to
	reach it. Each is at most 500000, and blanking is under half a refresh.

*coupled* = no
	Hold each commit until that of any other coupled display has flipped, as
	some drivers do.

*faults* = _KIND_@_FIRST_[-_LAST_]+...
	Up to 16 faults, injected into those commits, counted from 1. The kinds
	are *busy*, *invalid*, *not-master*, *late-flip*, *lost-flip*,
	*zero-stamp*, *repeated-stamp*, *backward-stamp*, and *hang*, which
	blocks for 10 s.

*scanout-log* = _FILE_
	Write a CSV line for each plane of each flip, with its first pixel.

# [quotas]

What each user may have at once.

*planes* = 1024, *buffers* = 4096, *megabytes* = _NUMBER_
	A request for more fails with EDQUOT. Held images and their buffers count.
	By default *megabytes* is a third of the machine's memory, or of the
	daemon's cgroup limit if that is lower, and at most 8192.

	A buffer's memory is charged to its client's cgroup, so MemoryMax= limits
	it. Where the driver allocates it at creation (virtio-gpu) or outside
	cgroups (CMA, VRAM), only *megabytes* limits it.

*requests-per-second* = 2000
	Requests over D-Bus, with bursts of four seconds' worth. Waits and
	presents are not requests.

# [plane NAME]

These override what the client asks for.

*user* = _NAME_ or _NUMBER_
	Reserves the plane's name. Only that user may take it, and the plane
	stays inside its rectangle and above all other planes. The section also
	covers _NAME_*.1* to _NAME_*.9*, the further planes of *framepace-wayland*(1),
	except for its fallback image. Ten planes of each output, up to 128 in
	all, are kept free for these names.

*rectangle* = _WIDTH_x_HEIGHT_+_X_+_Y_
	The default rectangle, and a reserved plane's only one.

*caution* = 50
	The safety factor of automatic pacing: from 0, for the lowest latency, to
	100, for the fewest misses.

*when-stale* = hide
	A plane is stale when its client has exited or stalled. The daemon can
	then *hide* its image, *hold* it, or show the *fallback* image. The last
	two stay until a plane of the same name and user shows a frame, or until
	*framepacectl remove*. They last across a restart of the service.

*exit-delay-ms* = 2000
	The delay from an exit until the plane is stale; at most a day.

*stall-timeout-ms* = 0
	The time with no ORIGIN, present or keep-alive after which the plane is
	stale; at most a day. 0 disables the timeout.

*fallback-image* = _FILE_
	A PNG, scaled to the rectangle. It makes *fallback* the default. The
	service cannot read _/home_ or _/tmp_.

*never-stale* = no
	Never hold the image. It is removed at once on an exit, after a stall of
	1 s by default, and when the daemon dies. The plane is never composited,
	so it needs a KMS plane.

# EXAMPLES

Two cards with a projector each:

```
[daemon]
connector = left right

[output]
mode = 1920x1080@60

[output left]
device = /dev/dri/by-path/pci-0000:01:00.0-card
port = HDMI-A-1

[output right]
device = /dev/dri/by-path/pci-0000:02:00.0-card
port = HDMI-A-1
position = +1920+0
```

# SEE ALSO

*framepaced*(8), *framepacectl*(1)
