#!/bin/bash
# A pipeline on three outputs survives daemon restarts, in each execution mode.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# shellcheck source=tests/unattended/common.sh
source "$SOURCE/tests/unattended/common.sh"

# shows_frames_after NUMBER: each scanout log has 20 distinct frame numbers above NUMBER.
shows_frames_after() {
	local log
	for log in "$SCRATCH"/[123].csv; do
		awk -F, -v after="$1" 'NR > 1 && $9 "" > after "" && !seen[$9]++ { count++ }
			END { exit count < 20 }' "$log" || return
	done
}

start_daemon_with_scanout_logs() {
	rm -f "$SCRATCH"/[123].csv
	start_daemon --virtual="16x16@120,scanout-log=$SCRATCH/"{1,2,3}.csv
}

# check_survives_restarts LAYOUT PHASE
check_survives_restarts() {
	local signal last_frame=00000000
	start_daemon_with_scanout_logs
	"$BUILD/tests/pipeline/wall" "$1" "$2" 120 0 &
	clients[wall]=$!
	for signal in KILL TERM; do
		wait_until shows_frames_after "$last_frame"
		kill "-$signal" "$daemon"
		wait "$daemon" 2>/dev/null || [[ $signal == KILL ]]
		last_frame=$(tail -qn +2 "$SCRATCH"/[123].csv | cut -d, -f9 | LC_ALL=C sort | tail -n 1)
		# After SIGTERM, waits long enough for the pipeline to run out of free buffers.
		[[ $signal == KILL ]] || sleep 0.3
		start_daemon_with_scanout_logs
	done
	wait_until shows_frames_after "$last_frame"
	stop_all
}

test_inline() {
	check_survives_restarts "" free-run
}

test_threads() {
	check_survives_restarts cull=thread,draw=thread lock
}

test_processes() {
	check_survives_restarts cull=process,draw=process paced
}

start_bus
run_tests
