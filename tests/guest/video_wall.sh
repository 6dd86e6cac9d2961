#!/bin/bash
# boot: --time counted
# Swap groups across the outputs of a real daemon, checked against their scanout logs.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

warm "$BUILD"/tests/{cluster/wall,pipeline/wall,wayland/frame_number_client} "$BUILD/bin/framepace-wayland" \
	"$SOURCE/tests/cluster/compare_scanout_logs.awk" awk sh
export XDG_RUNTIME_DIR=$SCRATCH

# run_on_wall PHASES_US COMMAND...: sets $frames, $repeats and $splits. An output detects its peers
# from their votes, so the first 7 frames are not counted.
run_on_wall() {
	local phase outputs=() logs=()
	for phase in $1; do
		logs+=("$SCRATCH/${#logs[@]}.csv")
		outputs+=(--virtual "64x64@60,phase-us=$phase,scanout-log=${logs[-1]}")
	done
	rm -f "${logs[@]}"
	framepace-run "${outputs[@]}" -- "${@:2}" 2>"$SCRATCH/log" || fail "$(<"$SCRATCH/log")"
	read -r frames repeats splits < <(awk -v phases_us="$1" -v warm_up=8 \
		-f "$SOURCE/tests/cluster/compare_scanout_logs.awk" "${logs[@]}")
	echo "$frames frames, $repeats repeats, $splits splits"
}

test_one_present_spans_two_outputs() {
	run_on_wall "0 3000" "$BUILD/tests/cluster/wall"
	((frames > 100 && !splits))
	expect_text ,00000040 "$SCRATCH/0.csv"
	expect_text ,01000040 "$SCRATCH/1.csv"
}

# check_pipeline MIN_FRAMES LAYOUT PHASE HERTZ: of 70 frames, 63 can be counted, and 4 are late.
check_pipeline() {
	run_on_wall "0 -6000 5000" "$BUILD/tests/pipeline/wall" "${@:2}" 70
	((frames >= $1 && repeats >= 4 && !splits)) ||
		fail "${*:2}: expected at least $1 frames, at least 4 repeats and no splits"
}

# In the paced and lock phases, a newer frame supersedes a late one.
test_pipes_wait_for_a_late_one() {
	check_pipeline 60 cull=inline free-run 60
	check_pipeline 60 cull=thread,draw=thread free-run 60
	check_pipeline 53 cull=process,draw=process paced 60
	check_pipeline 57 cull=thread,draw=thread lock 30
}

# run_bridges OPTION...: the program on the second output is late now and then.
run_bridges() {
	# shellcheck disable=SC2016
	run_on_wall "0 3000" sh -c 'framepace-wayland --name left --output Virtual-1 "$@" -- "$0" &
		LATE_EVERY=20 framepace-wayland --name right --output Virtual-2 "$@" -- "$0" && wait $!' \
		"$BUILD/tests/wayland/frame_number_client" --group wall "$@"
}

test_bridges_in_a_strict_group_wait_for_a_late_one() {
	run_bridges
	((frames > 70 && repeats && repeats < 12 && !splits))
}

test_in_a_loose_group_only_the_late_bridge_repeats() {
	run_bridges --group-loose
	((frames > 70 && repeats <= 2 && splits && splits < 20))
}

run_tests
