framepace-view(1)

# NAME

framepace-view - show an output in a desktop window

# SYNOPSIS

*framepace-view* [_OPTIONS_]

# DESCRIPTION

Shows what an output shows, so that a client can be developed on a virtual
display. It runs until the window is closed, and waits for a daemon that
restarts. It needs an X11 or Wayland desktop, and is for root and the daemon's
own user, which under *framepace-run*(1) is the caller.

The window is a series of screenshots, on the desktop's own clock. Use it to check
content, and check pacing with *framepacectl top*.

# OPTIONS

*--output* _NAME_
	The default is the first.

*--fps* _RATE_
	Take at most this many screenshots a second, from 1 to 240. The default is
	30. Each costs the daemon's control thread a copy of the screen.

*--keys*
	Write the text and arrow keys typed in the window to standard output, as
	a terminal would send them, and end when nothing reads them any more.

*--help*, *--version*
	Print that and exit.

# EXIT STATUS

0 when the window is closed, 2 for a bad option, and 1 for any other failure.

# EXAMPLES

	framepace-run --virtual 1280x720@60 -- sh -c './my-client & framepace-view; kill $!'

# SEE ALSO

*framepace-run*(1), *framepace-sample*(1), *framepacectl*(1)
