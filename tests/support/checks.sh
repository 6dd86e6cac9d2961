# shellcheck shell=bash
# Shared by the shell tests. Source it first, with the build directory as the test's $1:
#
#     source "$(dirname "$0")/../support/checks.sh"
#
# It sets $BUILD (absolute), $SOURCE (the top of the tree) and $SCRATCH (a directory that is removed
# at exit, when the test's background jobs are killed). It puts the built programs first on PATH, and
# those of unpacked packages last.

set -Eeuo pipefail

BUILD=$(realpath "${1:?give the build directory as the first argument}")
SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
SCRATCH=$(mktemp -d -t framepace-test.XXXXXX)
# shellcheck source=tests/support/cache.sh
source "$SOURCE/tests/support/cache.sh"
export BUILD SOURCE PATH="$BUILD/bin:$PATH:$unpacked_root/usr/bin"

clean_up() {
	local job
	for job in $(jobs -p); do
		# Only if it is stopped: SIGCONT would also cancel the stop that LeakSanitizer awaits at exit.
		if grep -qs '^State:.T' "/proc/$job/status"; then
			kill -CONT "$job"
		fi
		kill "$job" 2>/dev/null || true
	done
	wait
	rm -rf "$SCRATCH"
}
trap clean_up EXIT
trap 'echo "FAIL ${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR

# fail MESSAGE: ends the test, naming the line of the test that was running.
fail() {
	local depth=1
	while [[ ${BASH_SOURCE[depth]} == "${BASH_SOURCE[0]}" ]]; do
		depth=$((depth + 1))
	done
	echo "FAIL ${BASH_SOURCE[depth]##*/}:${BASH_LINENO[depth - 1]}: $*" >&2
	exit 1
}

# run_tests: calls each function named test_*, in alphabetical order, or those in $TESTS.
run_tests() {
	local name names=${TESTS:-$(compgen -A function test_)}
	[[ -n $names ]] || fail "there is no test_ function"
	for name in $names; do
		"$name"
		echo "ok ${0##*/} $name"
	done
}

# use_private_daemon [DAEMON OPTIONS]: starts the test again under framepace-run. That returns only
# the test's status, so a daemon that crashed, hung or leaked is caught here. SIGKILL is allowed.
use_private_daemon() {
	local status=0 failure_pattern='^framepace-run: framepaced (exited with status [^0]|did not stop|was killed)'
	[[ ${FRAMEPACE_TEST_SCRIPT:-} != "$0" ]] || return 0
	{
		FRAMEPACE_TEST_SCRIPT=$0 framepace-run "$@" -- bash "$0" "$BUILD" 2>&1 >&3 3>&- |
			tee "$SCRATCH/log" >&2 || status=$?
	} 3>&1
	[[ $(grep -E "$failure_pattern" "$SCRATCH/log" | grep -cv 'signal 9 ' || true) == 0 ]] ||
		fail "the daemon did not exit cleanly"
	exit "$status"
}

# expect_equal EXPECTED ACTUAL
expect_equal() {
	[[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# expect_text TEXT FILE: the file contains the text, taken literally.
expect_text() {
	grep -qF -- "$1" "$2" || fail "expected '$1' in:"$'\n'"$(head -c 4000 "$2")"
}

# expect_json FILTER FILE: the file has one JSON value, and the jq filter is true of it.
expect_json() {
	jq -es "length == 1 and (.[0] | $1)" "$2" >/dev/null ||
		fail "expected $1 of:"$'\n'"$(head -c 4000 "$2")"
}

# expect_status STATUS COMMAND...: leaves the output in $SCRATCH/stdout and $SCRATCH/stderr.
expect_status() {
	local expected=$1 status=0
	shift
	"$@" >"$SCRATCH/stdout" 2>"$SCRATCH/stderr" || status=$?
	((status == expected)) ||
		fail "expected status $expected, got $status from: $*"$'\n'"$(cat "$SCRATCH/stderr")"
}

# expect_error_message TEXT COMMAND...: it exits non-zero, without a crash or a sanitizer report,
# and has the text on standard error. Leaves the output as expect_status does.
expect_error_message() {
	local text=$1 status=0
	shift
	"$@" >"$SCRATCH/stdout" 2>"$SCRATCH/stderr" || status=$?
	((status > 0 && status < 128)) || fail "expected a failure, got status $status from: $*"
	! grep -E 'Sanitizer|runtime error' "$SCRATCH/stderr" >&2 || fail "a sanitizer reported an error in: $*"
	expect_text "$text" "$SCRATCH/stderr"
}

# wait_until COMMAND...: repeats it until it succeeds. The timeout only ends a hung test.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))
	until "$@" >"$SCRATCH/wait_until" 2>&1; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*"$'\n'"$(cat "$SCRATCH/wait_until")"
		sleep 0.05
	done
}

# has_exited PID: for wait_until. A zombie counts, as a container's init may never reap it.
has_exited() {
	! grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"
}

# plane_matches PLANE FILTER: for wait_until. The jq filter is true of the plane's D-Bus properties.
plane_matches() {
	local properties
	properties=$(framepacectl stats --json -- "$1") && jq -e "$2" <<<"$properties"
}
