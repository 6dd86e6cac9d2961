framepace-wayland(1)

# NAME

framepace-wayland - run a Wayland program on a plane, paced by the display scheduler

# SYNOPSIS

*framepace-wayland* [_OPTIONS_] *--* _COMMAND_ [_ARGUMENT_...]

*framepace-wayland* [_OPTIONS_] *--socket* _PATH_

# DESCRIPTION

The bridge is a Wayland server and an ordinary client of *framepaced*(8). It runs
_COMMAND_ with *WAYLAND_DISPLAY* set and *DISPLAY* unset, forwards signals to it,
and exits when it exits.

To the program, the plane is the whole output. Each window is maximized, and the
newest is on top; one that stays smaller is centered on black. There is no window
management, drag and drop, or Xwayland.

# OPTIONS

*--name* _NAME_
	The plane's name, of up to 62 bytes. The default is the command's, or else
	*wayland*.

*--output* _NAME_, *--rectangle* _WIDTH_*x*_HEIGHT_*+*_X_*+*_Y_, *--z* _NUMBER_
	The plane's output, geometry and z-order. By default it fills the first
	output with a z-order of 0. A higher z-order is on top.

*--rate* _HERTZ_
	The frame callback rate. It is rounded to the nearest integer fraction of the
	refresh rate.

*--stall-timeout* _TIME_
	The plane stalls, and by default is hidden, if the program neither commits
	nor answers a ping for _TIME_. It is shown again when the program responds.
	The minimum is *1s*.

*--group* _NAME_, *--group-loose*, *--group-open*
	Join a swap group, which is strict unless *--group-loose* is given; see SWAP
	GROUPS. If the bridge creates it, *--group-open* lets other users join, as
	*framepace-lock*(1) must.

*--socket* _PATH_
	Listen on _PATH_ instead of in a private directory, so that a program can run
	as another user. Any process with write access to the socket can draw and
	receive input. The bridge notifies systemd when the socket is ready.

*--seat* _NAME_, *--input-device* _PATH_, *--no-input*
	Take input from a udev seat, from the devices named (the option may be
	repeated), or from no device. The default is *seat0*, or no device on a
	virtual output. Reading devices needs the group *input*.

*--render-node* _PATH_
	The GPU that linux-dmabuf feedback advertises. The default is the first of
	/dev/dri/renderD\*.

*--help*, *--version*
	Print the usage or the version, and exit.

# FRAMES

Frame callbacks are sent at ORIGIN, the scheduled start of a frame. The surface's
next commit is the response, and is presented as that frame. The pacer measures
the time from the callback to the end of the bridge's composition.

Any other commit is shown at the earliest possible refresh, and so is a response
that took a whole frame interval. The statistics count the ORIGIN of such a response
as abandoned. After two in a row, callbacks are sent immediately, until a response
takes less than an interval.

Shared-memory buffers are copied only where they are damaged. A dma-buf is never
copied: it gets its own plane, and shared-memory surfaces that are adjacent in
z-order share one. The additional planes are named _NAME_*.1*, _NAME_*.2* and so on.
Dma-bufs must be linear, and a flipped buffer transform rotates a dma-buf but does
not reflect it.

# SWAP GROUPS

With *--group*, the time in a frame callback is the frame's content time: the
milliseconds of *CLOCK_TAI*, modulo 2^32, which are the same for every member on
every machine. Programs that animate from that timestamp show the same instant.
Programs that read their own clock have only their flips synchronized.

```
framepace-wayland --name left --output DP-1 --group wall -- ./view --left &
framepace-wayland --name right --output DP-2 --group wall -- ./view --right
```

In a strict group the response to a callback is presented as that frame even if it
is up to 31 refreshes late, and all members repeat the previous frame until then.
Other changes, such as cursor motion, are deferred with it. Each time a program
stops drawing, it blocks the group until the group's deadline, 200 ms by default.
So use a strict group for programs that respond to every callback at the same
*--rate*, and a loose group for others.

# INPUT

A touch or click goes to the program only where its plane is the topmost, counting
the planes of all other clients. Of the bridges that were not given *--no-input*,
the topmost visible one has the keyboard focus. *XKB_DEFAULT_LAYOUT* and the other
variables of xkbcommon choose the layout. The cursor appears when a mouse moves,
and is hidden by a touch.

With bridges on several outputs, a device serves the output that its udev property
*WL_OUTPUT* names, or else the first output where a bridge takes input. A bridge
that was given *--seat* or *--input-device* takes those devices on any output,
unless *WL_OUTPUT* names another. This udev rule assigns a touchscreen to an output:

```
SUBSYSTEM=="input", ENV{ID_PATH}=="pci-0000:00:14.0-usb-0:2:1.0", ENV{WL_OUTPUT}="DP-2"
```

# PROTOCOLS

wl_compositor, wl_subcompositor, wl_shm, wl_output, wl_seat,
wl_data_device_manager (copy and paste), xdg-shell, xdg-decoration, viewporter,
presentation-time, tearing-control, and linux-dmabuf: version 4, or 3 if there is
no render node.

# LIMITS

Up to 32 clients may connect, and their surfaces may use 8 planes in total. A client
is disconnected, without affecting the others, if it violates the protocol,
truncates a pool, or has more than:

- 2000 objects, 256 surfaces, or 256 dma-buf planes
- 16384 pixels on the side of a buffer or surface
- 4096 rectangles in a region
- 256 MiB in shared-memory buffers that it destroyed while they were in use

# EXIT STATUS

The command's, or 128 plus the signal that killed it. 1 if the bridge cannot start
or cannot reconnect to the daemon, 2 for an invalid option, 126 or 127 if the
command cannot be run.

# SEE ALSO

*framepaced*(8), *framepace-run*(1), *framepacectl*(1), *framepace-lock*(1), and the
example units in share/doc/framepace/examples.
