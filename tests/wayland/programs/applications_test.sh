#!/bin/bash
# Checks that each unmodified application shows its expected color on a virtual output. The
# screenshots are saved in the build directory.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../../support/checks.sh"
use_private_daemon --virtual 640x480@60

export HOME=$SCRATCH XDG_RUNTIME_DIR=$SCRATCH NO_AT_BRIDGE=1 WAIT_SECONDS=${WAIT_SECONDS:-120}
screenshot_directory=$BUILD/screenshots
mkdir -p "$screenshot_directory"

# The browser loads one local file, with name resolution disabled.
browser=(chromium --ozone-platform=wayland --kiosk --disable-gpu --disable-quic --no-first-run
	--disable-background-networking --disable-component-update --disable-sync
	--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$SCRATCH/profile")
((EUID != 0)) || browser+=(--no-sandbox)
browser+=("file://$SOURCE/tests/wayland/programs/button.html")

# check_color NAME RRGGBB PERCENT
check_color() {
	! has_exited "$bridge_pid" || fail "$1 has exited"
	"$BUILD/tests/wayland/check_screen_color" "$screenshot_directory/$1.png" "$2" "$3"
}

# run_application NAME FRAMES RRGGBB PERCENT COMMAND...
run_application() {
	command -v "$5" >/dev/null || fail "$5 is missing; run: tools/bootstrap check-programs"
	framepace-wayland --name "$1" -- "${@:5}" &
	bridge_pid=$!
	wait_until plane_matches "$1" ".FramesByResult.shown >= $2"
	wait_until check_color "$1" "$3" "$4"
	kill "$bridge_pid"
	wait "$bridge_pid" || true
	wait_until "$BUILD/tests/wayland/check_screen_color" "$SCRATCH/blank.png" 000000 100
	echo "ok $1"
}

run_application simple-shm 30 ffffff 4 weston-simple-shm
run_application presentation-shm 30 00ff00 2 weston-presentation-shm
run_application mpv 30 ffff00 7 \
	mpv --no-config --really-quiet --vo=wlshm av://lavfi:testsrc=size=320x240
run_application mpv-gl 30 ffff00 7 \
	mpv --no-config --really-quiet --vo=gpu --gpu-sw av://lavfi:testsrc
run_application gstreamer 30 ffff00 8 gst-launch-1.0 -q videotestsrc ! waylandsink
SDL_VIDEODRIVER=wayland run_application sdl2 30 a0a0a0 20 \
	/usr/libexec/installed-tests/SDL2/testdraw2
run_application gtk3 30 f6f5f4 30 gtk3-widget-factory
run_application chromium 1 003366 70 "${browser[@]}"
