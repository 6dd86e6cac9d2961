#!/bin/bash
# Hostile clients against a private daemon, and checks that their input is sanitized in its log.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

log=$SCRATCH/log
framepace-run --verbose --virtual 640x480@240 -- "$BUILD/tests/guards/hostile" 2>"$log" ||
	fail "$(tail -n 20 "$log")"
! grep -a '^framepace-run:' "$log" || fail "the daemon did not exit cleanly"

expect_text 'the name "%s%n%s" is in use' "$log"
expect_text 'there is no output "a?forged"' "$log"
! LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|^forged' "$log" | cat -v | grep . ||
	fail "a client's control characters reached the log"
