framepace-run(1)

# NAME

framepace-run - run a command with a display scheduler of its own

# SYNOPSIS

*framepace-run* [_DAEMON OPTIONS_] *--* _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

Starts a private D-Bus bus and a *framepaced*(8) on it, runs _COMMAND_, and then
removes both. It needs no root, no display and no installation, and does not
touch a running service. It uses the *framepaced* in its own directory, or else the
one on *PATH*.

The command keeps standard input and output to itself. The bus's address and the
daemon's messages go to standard error. The address is printed as
*DBUS_SYSTEM_BUS_ADDRESS=*_ADDRESS_: export that in another terminal to use the
same daemon. Other users can connect, with the rights that the service would
give them.

SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 and SIGALRM are passed to the
command, and the daemon runs until the command has ended. If *framepace-run* is
killed, the command, the daemon and the bus end with it; processes that the
command started are the command's to stop. If the daemon or the bus dies, that
is reported and the command carries on.

# OPTIONS

Options before *--* go to the daemon, with these defaults.

*--virtual* _WIDTH_x_HEIGHT_@_HERTZ_
	A virtual display; may repeat. With neither this nor *--device*, there
	is one of 1920x1080@60.

*--device* _NODE_
	A real display, such as _/dev/dri/card0_.

*--mode* _MODE_
	The mode of *--device*. Alone, it is the size of the virtual display,
	which runs at 60 Hz unless _MODE_ has a rate.

*--config* _FILE_
	The daemon's configuration. Without this it reads none, not even the
	machine's.

*--help*, *--version*
	Print that and exit.

# ENVIRONMENT

*DBUS_SYSTEM_BUS_ADDRESS*, *FRAMEPACE_DAEMON_PID*
	Set for the command: the private bus, and the daemon's process id.

*PATH*, *LD_LIBRARY_PATH*
	When *framepace-run* is in a build directory, that directory's programs and
	libraries come first in the command's.

*TMPDIR*
	Where the bus's socket goes. _/tmp_ is used if this is unset, relative,
	or too long for a socket's path.

# EXIT STATUS

The command's own, or 128 plus the signal that ended it. 125 if the options were
wrong or the daemon did not start, 126 if the command could not be run, and 127
if it was not found.

# EXAMPLES

Try a program at a television's rate:

	framepace-run --virtual 1280x720@59.94 -- ./my-client

Get a shell in which every framepace program uses one private daemon:

	framepace-run -- bash

# SEE ALSO

*framepaced*(8), *framepace-load*(1), *framepacectl*(1)
