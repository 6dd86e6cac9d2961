#!/bin/bash
# How tests/run reports a pass, a skip and a failure.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

cd "$SCRATCH"
echo 'exit 0' >pass.sh
echo 'echo no such device; exit 77' >skip.sh
echo 'echo wrong value; exit 1' >fail.sh

test_a_skip_is_reported_with_its_reason() {
	CI='' expect_status 0 "$SOURCE/tests/run" "$BUILD" pass.sh skip.sh
	expect_text "skip  skip.sh: no such device" stdout
	expect_text "1 passed, 1 skipped, 0 failed" stdout
}

test_a_skip_fails_in_ci() {
	CI=true expect_status 1 "$SOURCE/tests/run" "$BUILD" pass.sh skip.sh
	expect_text "1 passed, 0 skipped, 1 failed" stdout
}

test_a_failure_shows_its_output() {
	CI='' expect_status 1 "$SOURCE/tests/run" "$BUILD" fail.sh skip.sh
	expect_text "    wrong value" stdout
	expect_text "0 passed, 1 skipped, 1 failed" stdout
}

run_tests
