#!/bin/bash
# Rejected, lost and hung commits; power control; and mode changes.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# shellcheck source=tests/unattended/common.sh
source "$SOURCE/tests/unattended/common.sh"

start_with_faults() {
	start_daemon --virtual "64x16@60,faults=$1"
	start_client blocking main
}

is_unhealthy_with_message() {
	local message
	! message=$(framepacectl health 2>&1) && echo "$message" && [[ $message == *"$1"* ]]
}

has_committed() {
	(($(call_on_output get-property Virtual-1 Commits | cut -d' ' -f2) > $1))
}

test_rejected_commit_is_retried() {
	start_with_faults busy@10+invalid@20
	wait_until has_committed 25
	await_shown main
	output_is Virtual-1 MissedCommits '[2-9]|[1-9][0-9]+'
	wait_until framepacectl health
	! grep "setting the mode again" "$SCRATCH/log" || fail "a single rejected commit caused a modeset"
	stop_all
}

test_recovery_from_lost_flip() {
	start_with_faults lost-flip@10
	wait_until grep "stopped flipping; setting the mode again" "$SCRATCH/log"
	await_shown main
	wait_until framepacectl health
	stop_all
}

test_a_driver_that_never_flips_again_is_reported() {
	start_with_faults lost-flip@10-1000000
	wait_until is_unhealthy_with_message "stopped flipping"
	await_headless main
	wait_until output_is Virtual-1 LastFlipAgeUSec '[0-9]{7,}'
	is_unhealthy_with_message "last flip"
	stop_all
}

test_recovery_from_lost_master() {
	start_with_faults not-master@10-40
	wait_until is_unhealthy_with_message "another program"
	await_shown main
	wait_until framepacectl health
	expect_text output "$SCRATCH/main.csv"
	stop_all
}

test_a_hung_output_stalls_no_other() {
	start_daemon --virtual 64x16@60,faults=hang@10 --virtual 64x16@50
	start_client blocking hung
	start_client blocking other output=Virtual-2
	wait_until is_unhealthy_with_message "stuck"
	await_shown other
	wait_until framepacectl health --output Virtual-2
	kill_client hung
	stop_clients
	kill_daemon
}

test_power() {
	start_daemon --virtual 64x16@60
	start_client blocking main side=16
	await_shown main
	call_on_output set-property Virtual-1 Powered b false
	await_headless main
	output_is Virtual-1 State "powered off"
	wait_until framepacectl health
	expect_status 0 "$HELPERS/client" timed queued after-ms=200
	expect_equal 2 "$(grep -c 'output.off,none' "$SCRATCH/stdout")"
	call_on_output set-property Virtual-1 Powered b true
	await_shown main
	stop_all
}

test_set_mode() {
	start_daemon --virtual 64x16@60
	start_client blocking main
	await_shown main
	call_on_output call Virtual-1 SetMode s 32x32@50
	output_is Virtual-1 NominalHertz "50 1"
	await_shown main
	expect_error_message "is not a mode" call_on_output call Virtual-1 SetMode s big
	output_is Virtual-1 Width 32
	reload
	output_is Virtual-1 Width 64
	await_shown main
	stop_all
}

start_bus
run_tests
