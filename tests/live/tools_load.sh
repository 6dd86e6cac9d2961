#!/bin/bash
# framepace-load against a real daemon. Work times are lower bounds, so a slow host still passes.
# shellcheck disable=SC2016 # the quoted programs are awk's
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 320x200@60 --virtual 64x64@120

statistics=$SCRATCH/stdout
log=$SCRATCH/frames.csv

# run_load [OPTIONS]: writes $statistics and $log.
run_load() {
	expect_status 0 framepace-load --json --frame-log "$log" "$@"
}

# evaluate_per_frame EXPRESSION: prints it for each row of the log; column("name") reads a field.
evaluate_per_frame() {
	awk -F, -v OFMT=%.0f 'function column(name) { return $indices[name] }
		NR == 1 { for (i = 1; i <= NF; i++) indices[$i] = i; next }
		{ print ('"$1"') }' "$log"
}

expect_every_frame() {
	expect_equal 1 "$(evaluate_per_frame "$1" | sort -u | xargs)"
}

readonly work='(column("ready_ns") - column("wait_return_ns"))'

test_every_frame_has_one_result_and_one_row() {
	run_load --name counted --frames 20 --work 1ms
	expect_json '.name == "counted" and .output == "Virtual-1" and .automatic' "$statistics"
	expect_json '.frames == 20 and (.results | add) == 20' "$statistics"
	expect_json '.misses == (.misses_by_cause | add)' "$statistics"
	expect_json '.on_promised_refresh == .results.shown and .work_us.min >= 1000' "$statistics"
	expect_equal "$(seq 0 19)" "$(evaluate_per_frame 'column("frame")')"
}

test_the_statistics_agree_with_the_log() {
	local margins
	run_load --frames 21 --period 1 --offset 10ms --work '0,3ms,12ms'
	margins=$(evaluate_per_frame 'column("margin_ns")' | jq -sc 'map(. / 1000) | sort')
	expect_json "$margins as \$all | .margin_us | .min < 0 and
		([.min - \$all[0], .p50 - \$all[10], .p99 - \$all[20], .max - \$all[20],
		  .mean - (\$all | add / 21)] | map(fabs) | max) < 1 + (\$all | map(fabs) | max) / 2000" \
		"$statistics"
	expect_json ".misses >= 7 and .misses == $(evaluate_per_frame 'column("miss_cause")' | grep -c .)" "$statistics"
}

test_a_pattern_cycles() {
	run_load --frames 9 --work '1ms*2,100ms' --spin
	expect_every_frame "$work >= (column(\"frame\") % 3 == 2 ? 100e6 : 1e6)"
	expect_json '.work_us.min < 100000' "$statistics"
}

test_the_warmup_is_logged_but_not_counted() {
	run_load --warmup 1 --frames 5
	expect_json '.frames == 5' "$statistics"
	expect_equal "1 0" "$(evaluate_per_frame 'column("warmup")' | uniq | xargs)"
}

test_the_schedule_options_reach_the_plane() {
	run_load --output Virtual-2 --fps 40 --period 2 --offset 3ms --phase lock --duration 0.3
	expect_json '.output == "Virtual-2" and .interval_us == 25000 and .period == 2 and
		.offset_us == 3000 and .phase == "lock" and (.automatic | not)' "$statistics"
	expect_every_frame 'column("target_refresh") % 3 == 0'
}

test_a_clock_only_plane_ticks_within_a_refresh() {
	run_load --clock-only --interval 4167us --frames 30
	expect_json '.clock_only and .frames == 30 and .latency_us == null and .fps > 0' "$statistics"
}

test_each_load_takes_the_sum_of_its_stages() {
	local entry
	for entry in default:30 glitch:32 jitter:28 spike:37 sawtooth:29; do
		run_load --load "${entry%:*}" --frames 8
		expect_json '.frames == 8' "$statistics"
		expect_every_frame "$work >= ${entry#*:}e6"
	done
}

test_a_longer_update_misses_a_period_of_two() {
	run_load --update 14ms --period 2 --frames 10
	expect_json '.misses == 10 and .results.shown == 0 and .margin_us.max < 0' "$statistics"
}

test_the_graphics_queue_runs_one_frame_at_a_time() {
	run_load --update 0 --render 0 --lag 0 --graphics 40ms --compute 0 --period 1 --frames 6
	expect_every_frame '(NR == 2 ? start = column("wait_return_ns") : 1) &&
		column("ready_ns") - start >= (NR - 1) * 40e6'
}

test_free_running_never_overfills_the_queue() {
	run_load --output Virtual-2 --phase free-run --buffers 64 --frames 80
	expect_json '.frames == 80 and .results.replaced == 0' "$statistics"
}

test_any_size_can_be_drawn() {
	local rectangle
	for rectangle in 1x1 7x200+3+0 320x5+0+9 10,20,64,40; do
		run_load --rect "$rectangle" --frames 5 --name "$(printf 'é%062d' 0)"
		expect_json '.frames == 5' "$statistics"
	done
}

test_it_prints_statistics_on_a_signal() {
	local signal
	for signal in INT TERM; do
		framepace-load --name "$signal" --load default --rect 64x40+8+4 --z 3 --caution 80 \
			--buffers 4 >"$statistics" &
		wait_until plane_matches "$signal" \
			'.Frames > 2 and .Rectangle == [8, 4, 64, 40] and .Caution == 80 and .Buffers == 4'
		kill "-$signal" $!
		wait $!
		expect_text "$signal on Virtual-1" "$statistics"
		expect_text "start to flip" "$statistics"
	done
}

test_invalid_options_print_an_error_message() {
	expect_error_message "--wrok is not an option" framepace-load --wrok 2ms
	expect_error_message "--work needs a value" framepace-load --work
	expect_error_message "with its unit" framepace-load --work 2
	expect_error_message "with its unit" framepace-load --work -2ms
	expect_error_message "with its unit" framepace-load --work 2ms,
	expect_error_message "at most 10 s" framepace-load --work 1e30s
	expect_error_message "after a *" framepace-load --work '2ms*0'
	expect_error_message "at most 1024 steps" framepace-load --work "$(seq -s, -f %gus 1025)"
	expect_error_message "--fps takes a number" framepace-load --fps nan
	expect_error_message "WIDTHxHEIGHT+X+Y" framepace-load --rect 640x480+1
	expect_error_message "from 2 to 64" framepace-load --buffers 1
	expect_error_message "sawtooth, not '\x1b[2J'" framepace-load --load $'\e[2J'
	expect_error_message "give --period too" framepace-load --offset 2ms
	expect_error_message "apply to automatic pacing" framepace-load --period 2 --caution 10
	expect_error_message "set a stage" framepace-load --load glitch --work 2ms
}

test_library_and_file_errors_are_reported() {
	echo earlier >"$log"
	expect_error_message 33333 framepace-load --fps 40 --frames 1 --frame-log "$log"
	expect_equal earlier "$(cat "$log")"
	expect_error_message Nowhere framepace-load --output Nowhere --frames 1
	expect_error_message "No space left" framepace-load --frames 1 --frame-log /dev/full
	expect_error_message "cannot open the display" \
		env DBUS_SYSTEM_BUS_ADDRESS="unix:path=$SCRATCH/none" framepace-load --frames 1
}

test_it_prints_statistics_when_the_daemon_dies() {
	expect_status 1 framepace-run --mode 64x64 -- bash -c '
		framepace-load --name orphan --load default --json &
		until framepacectl stats orphan 2>&1 | grep -q " shown"; do sleep 0.05; done
		kill -KILL $FRAMEPACE_DAEMON_PID
		wait $!'
	expect_json '.name == "orphan"' "$statistics"
	expect_equal 1 "$(grep -c '^framepace-load: ' "$SCRATCH/stderr")"
}

run_tests
