#!/bin/bash
# A capture reports the frames lost to a ring overflow, and continues across a daemon restart.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 64x48@500
cd "$SCRATCH"

# start_capture FILE [OPTION...]: returns once the trace ring is open.
start_capture() {
	framepacectl record "${@:2}" "$1" 2>"$1.log" &
	recorder=$!
	wait_until grep capturing "$1.log"
}

test_a_slow_reader_reports_the_lost_frame_count() {
	local clients=() lost saved
	start_capture slow.csv
	kill -STOP "$recorder"
	for _ in $(seq 10); do
		framepace-load --rect 4x4 --phase free-run --buffers 8 --frames 900 >/dev/null &
		clients+=($!)
	done
	for client in "${clients[@]}"; do
		wait "$client"
	done
	kill "$recorder" && kill -CONT "$recorder" && wait "$recorder"
	lost=$(sed -n 's/.*: \([0-9]*\) frames were lost.*/\1/p' slow.csv.log)
	saved=$(($(wc -l <slow.csv) - 1))
	expect_equal "808 8192" "$lost $saved"
	expect_status 0 framepacectl record --last 1h past.csv
	expect_text "which cover only" stderr
}

has_mapped_trace_ring() {
	local inode
	inode=$(awk '/framepace-journal/ { print $5; exit }' "/proc/$1/maps")
	grep " $inode .*framepace-journal" "/proc/$recorder/maps"
}

test_capture_continues_across_a_restart() {
	local daemon
	start_capture both.csv
	framepace-load --name before --rect 4x4 --frames 5 >/dev/null
	daemon=$(busctl call org.freedesktop.DBus / org.freedesktop.DBus GetConnectionUnixProcessID \
		s org.framepace.Scheduler1 | cut -c 3-)
	kill -KILL "$daemon"
	wait_until has_exited "$daemon"
	framepaced --virtual 64x48@500 2>/dev/null &
	daemon=$!
	wait_until framepacectl health
	framepace-load --name after --rect 4x4 --frames 7 >/dev/null
	wait_until has_mapped_trace_ring "$daemon"
	kill "$recorder" && wait "$recorder"
	expect_equal "5 7" "$(grep -c '^"before"' both.csv) $(grep -c '^"after"' both.csv)"
}

run_tests
