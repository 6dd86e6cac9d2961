#!/bin/bash
# Exercises the daemon's threads together under ThreadSanitizer, and fails on any report. Reports go
# to files, because a daemon that is killed has no exit status to carry them.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
cd "$SCRATCH"

# By default the sanitizer kills a forked child that starts its reconnect thread.
export TSAN_OPTIONS="log_path=$SCRATCH/tsan-report exitcode=0 die_after_fork=0"
export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$SCRATCH/bus
readonly service=org.framepace.Scheduler1 root=/org/framepace/Scheduler1
readonly planes=(direct composed-{1,2,3} free-run second-output)
client_pids=()

expect_no_report() {
	! compgen -G 'tsan-report.*' >/dev/null ||
		fail "ThreadSanitizer reported:"$'\n'"$(grep -h ^SUMMARY tsan-report.* | sort -u
			cat tsan-report.* | head -n "${REPORT_LINES:-45}")"
}

start_bus() {
	cat >bus.conf <<-END
		<busconfig><listen>$DBUS_SYSTEM_BUS_ADDRESS</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
		</policy></busconfig>
	END
	dbus-daemon --nofork --config-file=bus.conf &
	wait_until busctl list --no-pager --acquired
}

# Two KMS planes are too few for the clients of the first output, so it composites.
start_daemon() {
	framepaced --config framepaced.conf --virtual 160x120@120,planes=2,coupled=yes \
		--virtual 64x48@90,coupled=yes,faults=busy@20+late-flip@40+invalid@60 2>>daemon.log &
	daemon_pid=$!
	wait_until framepacectl status
}

# start_client NAME OPTION...
start_client() {
	framepace-load --name "$@" >/dev/null &
	client_pids+=($!)
}

wait_for_frames() {
	local plane count
	for plane in "${planes[@]}"; do
		wait_until plane_matches "$plane" '.Frames > 0'
		count=$(framepacectl stats --json "$plane" | jq '.FramesByResult | .shown + .late')
		wait_until plane_matches "$plane" ".FramesByResult | .shown + .late > $count + 10"
	done
}

test_1_the_daemon_is_instrumented() {
	readelf --dyn-syms --wide "$BUILD/bin/framepaced" >symbols
	expect_text __tsan_ symbols
}

test_2_clients_on_two_outputs() {
	local index
	: >framepaced.conf
	start_bus
	start_daemon
	start_client direct --rect 160x120+0+0 --work '1ms*20,15ms'
	for index in 1 2 3; do
		start_client "composed-$index" --rect "64x48+$((index * 16))+$((index * 8))" --z "$index" \
			--fps $((120 / index))
	done
	start_client free-run --rect 16x16+0+0 --z 4 --phase free-run
	start_client second-output --output Virtual-2 --load glitch
	start_client clock --clock-only --period 1
	wait_for_frames
	framepacectl status --json >status.json
	expect_json '.Outputs[0].ComposedPixels > 0' status.json
	expect_no_report
}

test_3_requests_during_frames() {
	local index recorder_pid
	framepacectl record frames.csv &
	recorder_pid=$!
	for index in 1 2 3 4 5; do
		framepace-load --name "short-$index" --rect 32x32+8+8 --z 9 --frames 5
		framepacectl screenshot screen.png
		framepacectl screenshot --output Virtual-2 screen.png
		framepacectl status
		framepacectl metrics
		framepacectl set direct --caution $((index * 20)) --fps $((120 / (1 + index % 2)))
	done >/dev/null
	framepacectl set direct --reset
	kill "$recorder_pid"
	wait "$recorder_pid"
	wait_for_frames
	expect_no_report
}

test_4_output_changes_and_reload() {
	framepacectl set --output Virtual-2 --power off
	framepacectl set --output Virtual-2 --power on
	framepacectl set --output Virtual-2 --mode 96x64@60
	printf '[output Virtual-1]\nrotation = 180\n[plane direct]\ncaution = 80\n' >framepaced.conf
	busctl call "$service" "$root" "$service" Reload
	wait_for_frames
	expect_no_report
}

test_5_restarts() {
	local signal status
	for signal in KILL QUIT TERM; do
		kill "-$signal" "$daemon_pid"
		wait "$daemon_pid" && status=0 || status=$?
		expect_equal "$([[ $signal == KILL ]] && echo 137 || echo 0)" "$status"
		start_daemon
		wait_for_frames
	done
	expect_no_report
}

test_6_shutdown() {
	local pid
	for pid in "${client_pids[@]}" "$daemon_pid"; do
		kill "$pid"
		wait "$pid"
	done
	expect_no_report
}

# The library's restart tests are left out: the sanitizer takes the mmap() that replaces a shared page
# for a racing write, and does not check a child that was forked from several threads.
test_7_the_library_test() {
	framepace-run --virtual 640x480@60 -- "$BUILD/tests/live/library_test"
	expect_no_report
}

run_tests
