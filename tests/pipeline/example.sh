#!/bin/bash
# The flight example, and the threaded pipeline under ThreadSanitizer.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 320x240@60

all_threads=app=thread,cull=thread,lpoint=thread,draw=thread

# ThreadSanitizer needs its own build of the libraries, and fails with the ASLR range of new kernels.
run_under_tsan() {
	expect_status 0 env -u LD_LIBRARY_PATH TSAN_OPTIONS=halt_on_error=1 \
		setarch --addr-no-randomize "$BUILD/tsan/$1" "${@:2}"
}

test_every_layout_draws_the_same_frames() {
	local cull draw layout layouts=("$all_threads" "${all_threads//thread/process}")
	for cull in inline thread process; do
		for draw in inline thread process; do
			layouts+=("cull=$cull,draw=$draw")
		done
	done
	"$BUILD/examples/flight" --replay --frames 10 --layout "" >"$SCRATCH/inline"
	expect_equal 10 "$(cut -d' ' -f2 "$SCRATCH/inline" | sort -u | wc -l)"
	for layout in "${layouts[@]}"; do
		expect_status 0 "$BUILD/examples/flight" --replay --frames 10 --layout "$layout"
		cmp "$SCRATCH/inline" "$SCRATCH/stdout" || fail "$layout drew different frames from the inline layout"
	done
}

test_it_has_three_loops_and_three_processes() {
	"$BUILD/examples/flight" &
	local flight_pid=$! stage_pids stage_pid
	wait_until plane_matches flight-view '.Frames > 2'
	wait_until plane_matches flight-instruments '.Frames > 2 and (.IntervalUSec - 33333 | fabs) < 5'
	wait_until plane_matches flight-model '.Ticks > 2 and (.IntervalUSec - 4167 | fabs) < 5'
	read -ra stage_pids < <(cat "/proc/$flight_pid/task/"*/children && echo)
	expect_equal 2 "${#stage_pids[@]}"
	kill -KILL "$flight_pid"
	for stage_pid in "${stage_pids[@]}"; do
		wait_until has_exited "$stage_pid"
	done
}

test_invalid_options_print_an_error_message() {
	expect_error_message "DRAW must be followed by" "$BUILD/examples/flight" --layout draw=gpu
	expect_error_message "--frames COUNT" "$BUILD/examples/flight" --frames many
}

test_threads_are_free_of_races() {
	run_under_tsan examples/flight --frames 20 --layout "$all_threads"
	run_under_tsan tests/pipeline/live/data_test
	run_under_tsan tests/pipeline/live/frame_test
}

run_tests
