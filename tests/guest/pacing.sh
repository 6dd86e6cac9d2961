#!/bin/bash
# boot: --time counted
# Pacing on vkms. Time is counted in instructions, so the measurements do not depend on the host.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

warm "$BUILD"/bin/{framepace-load,framepacectl} jq strace busctl awk sleep grep cat tee sed head
use_private_daemon --device "$(get_device_node vkms)" --mode 640x480

run_load() {
	framepace-load --json "$@" >"$SCRATCH/statistics"
}

# measure_wakeups SECONDS: prints the daemon's wake-ups per 100 s. Starting a program can take
# counted time, so the time is measured too.
measure_wakeups() {
	local file key value sign start_us=${EPOCHREALTIME/./} sum=0
	for sign in -1 1; do
		((sign < 0)) || sleep "$1"
		for file in "/proc/$FRAMEPACE_DAEMON_PID"/task/*/status; do
			while read -r key value; do
				[[ $key != voluntary_ctxt_switches: ]] || sum=$((sum + sign * value))
			done <"$file"
		done
	done
	echo $((sum * 100000000 / (${EPOCHREALTIME/./} - start_us)))
}

test_a_steady_work_flips_within_a_quarter_millisecond() {
	local work
	run_load --frames 3 # loads what was not warmed
	for work in 2 8 12; do
		run_load --work "${work}ms" --warmup 2 --frames 200
		expect_json ".misses == 0 and .origin_to_flip_us.p99 <= $work * 1000 + 250" "$SCRATCH/statistics"
	done
}

test_a_step_misses_few_frames_and_the_lead_recovers() {
	local work='2ms*240,8ms*120,2ms*1900'
	run_load --work "$work" --frames 600
	expect_json '.misses <= 3' "$SCRATCH/statistics"
	run_load --work "$work" --warmup 36 --frames 30
	expect_json '.origin_to_flip_us | .p50 < 2250 and .max < 3150' "$SCRATCH/statistics"
}

test_serial_work_of_20_ms_gets_50_frames_a_second_on_target() {
	run_load --work 20ms --warmup 2 --frames 250
	expect_json '.fps > 49.5 and .fps < 50.5 and .on_promised_refresh == .frames' "$SCRATCH/statistics"
}

# The model has priority because there is one CPU, which the renderer keeps busy.
test_ticks_keep_their_rate_and_phase_beside_a_slow_renderer() {
	local renderer model
	framepace-load --json --name renderer --spin --work 58ms --warmup 1 \
		--frame-log "$SCRATCH/flips" >"$SCRATCH/renderer" &
	renderer=$!
	run_load --clock-only --realtime --fps 240 --warmup 1 --frames 720 --frame-log "$SCRATCH/ticks"
	kill "$renderer"
	wait "$renderer"
	expect_json '.fps > 16.5 and .fps < 17.5' "$SCRATCH/renderer"
	expect_json '.fps > 239.7 and .fps < 239.8 and .skipped_origins == 0' "$SCRATCH/statistics"
	# Each of the kernel's timestamps has a tick that start_us within 50 us of it.
	expect_equal "0 of many" "$(awk -F, 'FNR == 1 { next }
		FILENAME ~ /ticks/ { if ($2 == 0) woke[++ticks] = $16; next }
		$22 > woke[1] && $22 < woke[ticks] {
			while (woke[at + 1] < $22 - 50000) at++
			flips++; unmatched += woke[at + 1] > $22 + 50000 }
		END { print unmatched, "of", (flips > 40 ? "many" : "few") }' "$SCRATCH"/{ticks,flips})"

	framepace-load --name model --clock-only --fps 240 --work '9ms,1ms*10000' >/dev/null &
	model=$!
	sleep 1
	plane_matches model '.Overruns == 1 and .Ticks > 200' >/dev/null || fail "$(framepacectl stats model)"
	kill "$model"
	wait "$model"
}

test_a_steady_frame_is_one_system_call() {
	local frames calls=()
	# Connecting takes a few dozen calls more or fewer from run to run.
	for frames in 200 2200; do
		strace -o "$SCRATCH/calls" framepace-load --frames "$frames" --spin --work 1ms >/dev/null
		calls+=("$(grep -c . "$SCRATCH/calls")")
	done
	((calls[1] - calls[0] >= 1900 && calls[1] - calls[0] <= 2100)) || fail "the system call counts for 200 and 2200 frames were ${calls[*]}"
}

test_the_daemon_wakes_twice_a_refresh_and_once_a_second_when_idle() {
	local i rate clients=()
	for i in 0 1 2 3 4 5; do
		framepace-load --name "client-$i" --rect "64x64+$((i * 64))+0" --fps $((60 / (1 + i % 3))) \
			--work "$((i + 1))ms" >/dev/null &
		clients+=($!)
	done
	for i in 0 1 2 3 4 5; do
		wait_until plane_matches "client-$i" '.Frames > 60'
	done
	rate=$(measure_wakeups 5)
	((rate > 11000 && rate <= 12080)) || fail "the daemon woke $rate times in 100 s at 60 Hz"

	kill "${clients[@]}"
	wait "${clients[@]}"
	sleep 8
	rate=$(measure_wakeups 20)
	((rate <= 110)) || fail "the daemon woke $rate times in 100 idle seconds"
}

test_killed_stopped_and_slow_clients_cause_no_miss_in_another() {
	local steady other files
	sleep 3 # until the last test's plane is removed
	files=("/proc/$FRAMEPACE_DAEMON_PID"/fd/*)
	framepace-load --name steady --realtime --work 4ms --warmup 2 --json >"$SCRATCH/statistics" &
	steady=$!
	sleep 3
	for work in 1ms 15ms 40ms 200ms; do
		framepace-load --name other --rect 320x240+0+0 --work "$work" >/dev/null &
		other=$!
		sleep 0.7
		kill -STOP "$other"
		sleep 0.5
		kill -CONT "$other"
		sleep 0.3
		kill -KILL "$other"
		wait "$other" 2>/dev/null || true
	done
	sleep 3
	kill "$steady"
	wait "$steady"
	expect_json '.frames > 550 and .misses == 0 and .skipped_origins == 0' "$SCRATCH/statistics"

	sleep 3
	expect_equal "${files[*]}" "$(echo "/proc/$FRAMEPACE_DAEMON_PID"/fd/*)"
	! grep -E 'dmabuf|framepace-(status|request)' "/proc/$FRAMEPACE_DAEMON_PID/maps" || fail "a client's memory is still mapped"
}

run_tests
