framepaced(8)

# NAME

framepaced - own the displays and schedule the frames of the programs that draw

# SYNOPSIS

*framepaced* [_OPTION_...]

# DESCRIPTION

The daemon drives one or more outputs, tells each client when to start a frame,
shows what it presents on the right refresh, and reports the result of every
frame. Clients reach it on the system bus as *org.framepace.Scheduler1*.

It normally runs as _framepaced.service_. To try it with no installation, use
*framepace-run*(1).

An output with no monitor or no driver runs on a headless clock, which its
status calls "stand-in", until one appears. The daemon never falls back to a
virtual display. A connector that is already enabled in the requested mode keeps
its framebuffer until a client presents a frame.

# OPTIONS

Options override the configuration; see *framepaced.conf*(5) for their values.

*--device* _NODE_
	The KMS device, or a link to it. Unlike the key *device*, it must exist
	at the start. By default, the first device that has a monitor.

*--connector* _NAME_
	A connector to enable, such as HDMI-A-1; may repeat. By default, the first
	that is connected.

*--mode* _MODE_, *--rotation* _ANGLE_, *--exact*
	Those keys, for every output.

*--virtual* _MODE_[,_KEY_=_VALUE_...]
	A display with no device, with any keys of an output. May repeat; they
	are named Virtual-1, Virtual-2 and so on. It excludes *--device*,
	*--connector* and *--mode*.

*--config* _FILE_
	Read this, which must exist, instead of the default file.

*--check-config*
	Check the file and the options, and exit. It opens no device, so it
	cannot tell whether a display has a mode.

*--verbose*
	Also log informational messages. The journal always gets them.

*--help*, *--version*
	Print that and exit.

# SIGNALS

*SIGTERM*, *SIGINT*
	Clear the screen, restore the console, and exit.

*SIGQUIT*
	Exit at once, leaving the screen contents and the VT to the next daemon.
	*systemctl restart* sends this.

*SIGHUP*
	Reload the configuration. *systemctl reload* does the same, and also
	fails if the new one is refused.

*SIGUSR1*, *SIGUSR2*
	Reserved for the kernel, which announces VT switches with them.

# ACCESS

Anyone may read statistics. Members of the group *framepace* may create planes
and change their own. Root and the daemon's user may do everything, including
screenshots, modes, power and reloads:

```
path=/org/framepace/Scheduler1/output/HDMI_2dA_2d1
busctl set-property org.framepace.Scheduler1 $path \\
	org.framepace.Scheduler1.Output Powered b false
busctl call org.framepace.Scheduler1 $path \\
	org.framepace.Scheduler1.Output SetMode s 1920x1080@50
```

Both last across a restart. The configured mode comes back at a reload, or once
it is edited.

# LOG

Under systemd each entry has *FRAMEPACE_FAULT*, which is *client*, *driver*,
*setup* or *nobody*. Each kind of message is written at most 20 times a minute;
the next one says how many were suppressed.

# PRIVACY

No value that framepace publishes changes at the moment at which another user's
plane redraws. Any user can read counts and histograms for each second; after
10 s with no such reader, the first one chooses the time of one snapshot. A member
of the group *framepace* can also see that a plane appears, moves or hides, a
change in the allocation of KMS planes, a missed commit, and flips in the first
second after a mode change. Members of one swap group see each other's frames. A
client that times its own frames, or any process that measures contention for
the CPU or reads _/proc_, may infer more; mount _/proc_ with *hidepid* to hide
the context switch counts.

# LIMITS

There may be 16 outputs, with 256 planes that have images on each. A plane may
have 64 buffers and 32 queued presents. Modes and buffers have sides of up to
16384 pixels, and modes run at 1 to 1000 Hz. Names have up to 64 bytes. Limits
for each user are in *framepaced.conf*(5).

A user other than root and the daemon's own may have seven planes with images
for each that stays free on the output, so 224 if there is no other user. A
request for more fails with ENOSPC. While any user has more than three for each
free one, that user's oldest held images are removed, except for the last eight.

# ENVIRONMENT

*DBUS_SYSTEM_BUS_ADDRESS*
	Another bus than the system's.

*NOTIFY_SOCKET*, *WATCHDOG_USEC*, *LISTEN_FDS*, *LISTEN_FDNAMES*, *SYSTEMD_EXEC_PID*
	Set by systemd, for readiness, the watchdog and the fd store.

# FILES

_/etc/framepace/framepaced.conf_
	The configuration, if there is one.

_share/dbus-1/interfaces/org.framepace.Scheduler1.xml_
	Under the installation's prefix: every method and property.

# EXIT STATUS

0 after a signal to stop, 1 if it could not start or continue, and 2 for a bad
option or configuration.

# SEE ALSO

*framepaced.conf*(5), *framepacectl*(1), *framepace-run*(1)
