#!/bin/bash
# The window shows the sample on a desktop, and passes keys to its menu.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 640x360@60
cd "$SCRATCH"
unset DISPLAY WAYLAND_DISPLAY

# These libraries never free their caches. The software renderer avoids loading Mesa.
printf 'leak:%s\n' libfontconfig libSDL2 libX libdbus >leaks
export LSAN_OPTIONS=suppressions=$SCRATCH/leaks SDL_RENDER_DRIVER=software SDL_FRAMEBUFFER_ACCELERATION=0

# window_has_color COLOR: true if the window has 8 such pixels in a row. xwd's order is blue, green, red.
window_has_color() {
	xwd -silent -name "Virtual-1 (on) - framepace" | od -An -v -tx1 | tr -d ' \n' |
		grep -E "(${1:4:2}${1:2:2}${1:0:2}..){8}" >/dev/null
}

test_keys_in_the_window_control_the_samples_menu() {
	local view_pid sample_pid
	Xvfb -displayfd 3 -nolisten tcp -screen 0 800x600x24 3>display 2>/dev/null &
	wait_until grep . display
	DISPLAY=:$(<display)
	export DISPLAY
	mkfifo keys
	framepace-view --keys --fps 5 >keys &
	view_pid=$!
	framepace-sample --json <keys >statistics.json &
	sample_pid=$!
	wait_until window_has_color f2cf5b # the color of buffer 2
	xdotool mousemove 400 300 key Up Right Up Up Right Up Right
	wait_until plane_matches sample '.Buffers == 4 and .OriginOffsetUSec == 500 and .Period == 3'
	wait_until window_has_color 5cc8e8 # the color of buffer 3
	xdotool key Up Left Up Up Up Up Up Up Up Left Left
	wait_until plane_matches sample '.Buffers == 2 and .Automatic'
	xdotool key q
	wait "$sample_pid"
	wait "$view_pid"
	expect_json '.automatic and .frames > 0' statistics.json
	unset DISPLAY
}

test_no_desktop_is_an_error() {
	XDG_RUNTIME_DIR=$SCRATCH expect_error_message "there is no desktop" framepace-view
}

test_the_daemon_and_framepacectl_link_no_toolkit() {
	expect_equal "" "$(ldd "$BUILD"/bin/{framepaced,framepacectl} | grep -E 'cairo|SDL' || true)"
}

run_tests
