#!/bin/bash
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 96x64@120

export SCREENSHOT=$SCRATCH/screen.png XDG_RUNTIME_DIR=$SCRATCH/run
mkdir "$XDG_RUNTIME_DIR"

# The test programs do not free their proxies, so leak detection is disabled for them only.
run_under_bridge() {
	framepace-wayland --name "$1" "${@:2}" -- \
		env ASAN_OPTIONS=detect_leaks=0 "$BUILD/tests/wayland/$1"
}

test_1_composition() {
	run_under_bridge composition_test --rectangle 64x48+16+8
}

test_2_containment() {
	run_under_bridge containment_test --rectangle 64x48+16+8 --z 1
}

test_3_stall() {
	run_under_bridge stall_test --rectangle 8x8+0+0 --stall-timeout 2s
}

test_the_exit_status_is_the_commands_and_no_file_remains() {
	# shellcheck disable=SC2016
	expect_status 7 framepace-wayland -- bash -c 'test -S "$WAYLAND_DISPLAY" && exit 7'
	expect_equal "" "$(ls "$XDG_RUNTIME_DIR")"
	expect_status 127 framepace-wayland -- no-such-program
	expect_text "cannot find no-such-program" "$SCRATCH/stderr"
}

test_an_invalid_runtime_directory_is_replaced() {
	# shellcheck disable=SC2016
	XDG_RUNTIME_DIR='' framepace-wayland -- bash -c 'test -S "$XDG_RUNTIME_DIR/wayland-0"'
}

test_a_plane_off_the_screen_gets_a_warning() {
	expect_status 0 framepace-wayland --rectangle 8x8+96+0 -- true
	expect_text "lies outside Virtual-1, which is 96x64" "$SCRATCH/stderr"
}

test_signals_reach_the_command() {
	# shellcheck disable=SC2016
	expect_status 9 framepace-wayland --name signalled -- \
		bash -c 'trap "exit 9" TERM; kill $PPID; while :; do sleep 0.05; done'
}

test_the_options_configure_the_plane_and_a_socket_needs_no_command() {
	framepace-wayland --socket "$SCRATCH/socket" --name configured --rectangle 30x20+1+2 --rate 40 &
	wait_until test -S "$SCRATCH/socket"
	wait_until plane_matches configured '.Rectangle == [1, 2, 30, 20] and .IntervalUSec == 25000'
	expect_error_message "cannot listen" framepace-wayland --socket "$SCRATCH/socket"
	kill $!
	wait $!
	[[ ! -e $SCRATCH/socket ]] || fail "the socket was not removed"
}

test_invalid_options_are_rejected() {
	expect_error_message "give a command" framepace-wayland
	expect_error_message "put -- before" framepace-wayland true
	expect_error_message "must name a device" framepace-wayland --input-device "$0" -- true
	expect_error_message "only one of" framepace-wayland --seat a --no-input -- true
	expect_error_message "need --group NAME" framepace-wayland --group-loose -- true
	expect_error_message "--group needs a name" framepace-wayland --group "" -- true
	expect_error_message "1 to 62 bytes" framepace-wayland --name "$(printf %63s a)" -- true
	echo original >"$SCRATCH/file"
	expect_error_message "is not a socket" framepace-wayland --socket "$SCRATCH/file" -- true
	expect_text original "$SCRATCH/file"
	expect_error_message nowhere framepace-wayland --output nowhere -- true
}

# Tests run in alphabetical order. This one must be last, because it kills the daemon.
test_without_the_daemon_the_bridge_exits() {
	local daemon
	daemon=$(busctl --system status org.framepace.Scheduler1 | sed -n 's/^PID=//p')
	expect_status 1 framepace-wayland --name orphan -- bash -c "kill -KILL $daemon; exec sleep 600"
	expect_text "cannot reach the daemon" "$SCRATCH/stderr"
}

run_tests
