#!/bin/bash
# In the counted guest: vkms.sh BUILD_DIRECTORY CYCLES FRAMES
# So many killed clients leave nothing in the daemon, and a client beside a flood misses none of so
# many frames.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/../guest/programs/devices.sh"

export CYCLES=${2:-$CYCLES} FRAMES=${3:-$FRAMES}
node=$(get_device_node vkms)
[[ -v FRAMEPACE_DAEMON_PID ]] ||
	warm "$BUILD"/tests/soak/{churn,flooder} "$BUILD"/bin/framepace{ctl,-load} jq awk grep sleep chrt
use_private_daemon --device "$node" --mode "$(make_small_modeline 64 48 60)"
daemon=/proc/$FRAMEPACE_DAEMON_PID

get_resource_counts() {
	local fds=("$daemon"/fd/*)
	echo "${#fds[@]} fds, $(grep -c . "$daemon/maps") mappings," \
		"$(grep -c '^framebuffer' "/sys/kernel/debug/dri/${node##*card}/framebuffer") framebuffers"
}

has_resource_counts() {
	get_resource_counts
	[[ $(get_resource_counts) == "$1" ]]
}

# The trace ring becomes resident as it fills.
get_resident_kib() {
	awk '/^[0-9a-f]+-/ { is_trace = /framepace-journal/ } /^Rss:/ && !is_trace { sum += $2 }
		END { print sum }' "$daemon/smaps"
}

test_killed_clients_leave_nothing() {
	local before kib_before kib_after
	"$BUILD/tests/soak/churn" 40
	sleep 3 # longer than the exit delay
	before=$(get_resource_counts) kib_before=$(get_resident_kib)
	"$BUILD/tests/soak/churn" "$CYCLES"
	wait_until has_resource_counts "$before"
	kib_after=$(get_resident_kib)
	echo "before and after $CYCLES kills: $before; resident $kib_before and $kib_after KiB"
	((kib_after <= kib_before + 512)) || fail "the daemon has grown"
}

# There is one CPU, so the client needs its priority to get any of it.
test_neighbour_of_a_flood_misses_nothing() {
	local load=(framepace-load --json --realtime --rect 16x16+40+20 --work 4ms --warmup 1)
	"${load[@]}" --warmup 0 --frames 1 >"$SCRATCH/statistics" # loads what was not warmed
	"${load[@]}" --frames "$FRAMES" >"$SCRATCH/statistics" &
	local client=$!
	sleep 0.9
	"$BUILD/tests/soak/flooder" &
	wait "$client"
	kill -STOP $! || fail "the flood ended early"
	framepacectl stats --json b >"$SCRATCH/flood"
	kill -KILL $!
	wait $! 2>/dev/null || true
	expect_json ".Frames > $FRAMES" "$SCRATCH/flood"
	expect_json ".frames == $FRAMES and .misses == 0 and .on_promised_refresh == .frames" \
		"$SCRATCH/statistics"
	echo "$FRAMES frames and no miss, beside a flood of $(jq .Frames "$SCRATCH/flood") presents"
}

run_tests
