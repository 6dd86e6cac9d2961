#!/bin/bash
# Two virtual displays whose deadlines are 2 ms apart, with serialized commits that take 8 ms.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

display=64x48@20,commit-us=8000,coupled=yes
use_private_daemon --virtual "$display,phase-us=0" --virtual "$display,phase-us=2000"

is_coupled_to() {
	busctl get-property org.framepace.Scheduler1 "/org/framepace/Scheduler1/output/Virtual_2d$1" \
		org.framepace.Scheduler1.Output CoupledOutputs | grep -F "\"Virtual-$2\""
}

test_coupling_is_detected_and_the_miss_cause_is_driver() {
	framepace-load --name left --output Virtual-1 >/dev/null &
	framepace-load --name right --output Virtual-2 >/dev/null &
	wait_until is_coupled_to 1 2
	wait_until is_coupled_to 2 1
	wait_until plane_matches left '.MissesByCause.driver > 0'
	wait_until plane_matches right '.MissesByCause.driver > 0'
}

run_tests
