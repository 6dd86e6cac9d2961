#!/bin/bash
# framepace-run: what the command gets, what comes back, and that nothing is left behind.
# shellcheck disable=SC2016 # the quoted commands expand their own variables
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

export TMPDIR=$SCRATCH/tmp
mkdir "$TMPDIR"

expect_no_directory() {
	expect_equal "" "$(ls -A "$TMPDIR")"
}

# expect_outputs EXPECTED [OPTIONS]
expect_outputs() {
	local outputs='.Outputs | map("\(.Width)x\(.Height)@\(.NominalHertz | .[0] / .[1])") | join(" ")'
	expect_status 0 framepace-run "${@:2}" -- framepacectl status --json
	expect_equal "$1" "$(jq -r "$outputs" "$SCRATCH/stdout")"
}

# start_in_background SCRIPT: sets $run, and $children once the script is running.
start_in_background() {
	rm -f "$SCRATCH/ready"
	READY=$SCRATCH/ready framepace-run -- bash -c "$1" >"$SCRATCH/out" 2>"$SCRATCH/err" &
	run=$!
	wait_until test -e "$SCRATCH/ready"
	children=$(<"/proc/$run/task/$run/children")
}

test_input_output_and_status_belong_to_the_command() {
	expect_status 7 framepace-run -- sh -c 'cat; echo "$DBUS_SYSTEM_BUS_ADDRESS" >&2; exit 7' <<<hello
	expect_equal hello "$(cat "$SCRATCH/stdout")"
	expect_text "DBUS_SYSTEM_BUS_ADDRESS=$(tail -n 1 "$SCRATCH/stderr")" "$SCRATCH/stderr"
	expect_status 138 framepace-run -- sh -c 'kill -USR1 $$'
	expect_status 127 framepace-run -- no-such-program
	expect_text "cannot find no-such-program" "$SCRATCH/stderr"
	expect_status 126 framepace-run -- /dev/null
	expect_no_directory
}

test_the_command_inherits_no_fds_or_blocked_signals() {
	local probe='ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
	expect_status 0 framepace-run -- sh -c "$probe"
	expect_equal "$(sh -c "$probe")" "$(cat "$SCRATCH/stdout")"
}

test_the_command_finds_the_daemon_and_the_library() {
	expect_status 0 framepace-run -- sh -c 'readlink "/proc/$FRAMEPACE_DAEMON_PID/exe"'
	expect_equal "$BUILD/bin/framepaced" "$(cat "$SCRATCH/stdout")"
	LD_LIBRARY_PATH=/mine expect_status 0 framepace-run -- printenv LD_LIBRARY_PATH
	expect_equal "$BUILD/lib:/mine" "$(cat "$SCRATCH/stdout")"
}

test_the_display_is_virtual_unless_named() {
	: >"$SCRATCH/empty.conf"
	expect_outputs 1920x1080@60
	expect_outputs 1920x1080@60 --config "$SCRATCH/empty.conf"
	expect_outputs 640x480@60 --mode 640x480
	expect_outputs 640x480@50 --mode=640x480@50
	expect_outputs "320x200@75 64x64@120" --virtual 320x200@75 --virtual=64x64@120
}

test_the_machines_configuration_is_not_read() {
	expect_status 0 framepace-run -- sh -c 'xargs -0 <"/proc/$FRAMEPACE_DAEMON_PID/cmdline"'
	expect_text "--config /dev/null" "$SCRATCH/stdout"
}

test_usage_errors_are_reported_and_the_command_is_not_run() {
	expect_error_message "give a command after --" framepace-run true
	expect_error_message "give a command after --" framepace-run --mode 640x480 --
	expect_status 125 framepace-run --virtual banana -- echo ran
	expect_text banana "$SCRATCH/stderr"
	expect_text "framepaced exited with status 2 as it started" "$SCRATCH/stderr"
	expect_equal "" "$(cat "$SCRATCH/stdout")"
	expect_error_message "install the package dbus-daemon" \
		env PATH="$BUILD/bin" framepace-run -- echo ran
	expect_error_message "set TMPDIR" env TMPDIR=/dev/null/x framepace-run -- echo ran
	expect_no_directory
}

test_any_temporary_directory_works() {
	local directory
	for directory in "$SCRATCH/a <b>&,;=%'é" "$SCRATCH/$(printf '%0100d' 0)"; do
		mkdir "$directory"
		TMPDIR=$directory expect_status 0 framepace-run -- framepacectl status
		rmdir "$directory"
	done
}

test_a_signal_reaches_the_command_while_the_daemon_still_runs() {
	local status=0
	start_in_background 'trap "framepacectl status; exit 9" TERM; touch "$READY"
		while :; do sleep 0.05; done'
	kill -TERM "$run"
	wait "$run" || status=$?
	expect_equal 9 "$status"
	expect_text Virtual-1 "$SCRATCH/out"
	expect_no_directory
}

test_ctrl_c_stops_the_command_and_not_the_daemon() {
	local command="exec framepace-run -- bash $SCRATCH/interruptible"
	cat >"$SCRATCH/interruptible" <<-END
		trap 'framepacectl status; exit 9' INT
		touch $SCRATCH/listening
		while :; do sleep 0.05; done
	END
	expect_status 9 env --default-signal=INT SHELL=/bin/sh script -qec "$command" /dev/null < <(
		wait_until test -e "$SCRATCH/listening"
		printf '\003'
	)
	expect_text Virtual-1 "$SCRATCH/stdout"
	expect_no_directory
}

test_sigkill_leaves_nothing_behind() {
	local child
	start_in_background 'touch "$READY"; exec sleep 600'
	expect_equal 4 "$(wc -w <<<"$children")"
	kill -KILL "$run"
	wait "$run" 2>/dev/null || true
	for child in $children; do
		wait_until has_exited "$child"
	done
	expect_no_directory
}

test_a_dead_daemon_is_reported_and_the_command_continues() {
	expect_status 5 framepace-run -- sh -c 'kill -KILL $FRAMEPACE_DAEMON_PID
		while [ -e /proc/$FRAMEPACE_DAEMON_PID ]; do sleep 0.02; done; exit 5'
	expect_text "framepaced was killed by signal 9 (Killed) while the command" "$SCRATCH/stderr"
	expect_no_directory
}

test_a_stopped_daemon_is_still_cleaned_up() {
	expect_status 0 framepace-run -- sh -c 'kill -STOP $FRAMEPACE_DAEMON_PID; echo $FRAMEPACE_DAEMON_PID'
	has_exited "$(cat "$SCRATCH/stdout")" || fail "the daemon is still there"
	! grep framepace-run: "$SCRATCH/stderr" || fail "it did not end cleanly"
}

run_tests
