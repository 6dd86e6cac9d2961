#!/bin/bash
# Runs wlcs, the Wayland conformance suite, except for the tests in wlcs-exceptions.txt.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# wlcs 1.7 moves the pointer onto popups that extend to about 960,1040.
use_private_daemon --virtual 1024x1088@120

runner=$(pkg-config --variable=test_runner wlcs) ||
	fail "wlcs is missing; 'tools/bootstrap check' installs it"
exceptions=$(grep '^[^#]' "$SOURCE/tests/wayland/wlcs-exceptions.txt" | paste -sd :)

# wlcs leaks an fd for each test, so it runs in shards. bridge.sh checks the bridge for leaks.
[[ ${SANITIZE:-} != *address* ]] || runner+=.asan
export XDG_RUNTIME_DIR=$SCRATCH ASAN_OPTIONS=detect_leaks=0 GTEST_TOTAL_SHARDS=3
shard_pids=()
for ((shard = 0; shard < GTEST_TOTAL_SHARDS; shard++)); do
	GTEST_SHARD_INDEX=$shard "$runner" "$BUILD/tests/wayland/wlcs.so" \
		--gtest_filter="-$exceptions" >"$SCRATCH/shard$shard" 2>&1 &
	shard_pids+=($!)
done
noise='SKIP|Missing ext| OK |RUN|-----|^$|GMOCK WARNING|Uninteresting mock|Function call:|^NOTE:'
noise+='|^\S+\.cpp:[0-9]+:$'
failed_logs=()
for shard in "${!shard_pids[@]}"; do
	wait "${shard_pids[shard]}" || failed_logs+=("$SCRATCH/shard$shard")
done
((${#failed_logs[@]} == 0)) ||
	fail "$(grep -hvE "$noise" "${failed_logs[@]}" | tail -n 55)"

passed=$(cat "$SCRATCH"/shard* | grep -c '^\[ *OK \]')
echo "$passed passed"
((passed >= 400)) || fail "$passed tests passed, expected at least 400: wlcs skips a protocol"
