#!/bin/bash
# boot: --time counted
# busctl, the client's statistics, the trace and the CSV agree about frames with injected faults.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

# Runs under a daemon. The trace is taken afterwards, and the CSV during the run.
capture_frames() {
	STUTTER_DAEMON=$(busctl call org.freedesktop.DBus / org.freedesktop.DBus GetConnectionUnixProcessID \
		s org.framepace.Scheduler1 | cut -c 3-)
	export STUTTER_DAEMON STUTTER_LOG=client.json
	framepacectl record --last 1 --duration 1h --plane stutter frames.csv &
	sleep 0.2
	"$BUILD/tests/guest/stutter_test" || return
	kill $! && wait $! && framepacectl trace --last 1h --plane stutter trace.json &&
		busctl --json=short get-property org.framepace.Scheduler1 /org/framepace/Scheduler1 \
			org.framepace.Scheduler1 RecentMisses >misses.json
}
export -f capture_frames

# run_scenario SCRIPT DAEMON OPTION...
run_scenario() {
	STUTTER_SCRIPT=" $1" framepace-run "${@:2}" -- bash -c capture_frames >log 2>&1 || fail "$(<log)"
}

get_bus_misses() {
	jq -r '[.data[] | select(.[1] == "stutter") | "\(.[2]) \(.[3]) \(.[4])"] | join(", ")' misses.json
}

# shellcheck disable=SC2016 # jq's variables
expect_agreement() {
	jq -n --slurpfile client client.json --slurpfile trace trace.json --rawfile csv frames.csv \
		--slurpfile misses misses.json --slurpfile totals client.json.totals '
		def count_by(f): group_by(f) | map({key: (.[0] | f), value: length}) | from_entries;
		def nonzero_counts: .data | with_entries(select(.value > 0));
		def us_since($origin): if . == 0 then 0 else (. - $origin) / 1000 | trunc end;
		def equals_ms($ns): if $ns == null then . == "NA" else (tonumber - $ns / 1e6 | fabs) < 0.00051 end;
		($client | map(select(.miss_cause != "none"))) as $missed |
		($csv / "\n" | .[:-1] | map(. / ",")) as $rows | $rows[1:] as $cells |
		($rows[0] | to_entries | map({key: .value, value: .key}) | from_entries) as $column_index |
		($trace[0].traceEvents) as $events | $totals[0].data[0] as $bus |
		{
			trace: ([$events[] | select(.cat == "frame").args | {token, result, miss_cause,
				target_refresh, flip_refresh, input_ns, origin_ns, wait_return_ns,
				present_ns, fence_ns, ready_ns, deadline_ns, latch_ns, flip_ns}] == $client),
			spans: ([$events[] | select(.cat == "span" and .name == "<\"draw\">?").args.token]
				== ($client | map(.token))),
			csv: ([$cells, $client] | transpose | all(.[0] as $row | .[1] as $frame |
				def cell($name): $row[$column_index[$name]];
				(if $frame.flip_ns > 0 then $frame.flip_ns - $frame.origin_ns else null end) as $flip |
				cell("Token") == ($frame.token | tostring) and cell("Result") == $frame.result and
				cell("MissCause") == ($frame.miss_cause | ltrimstr("none")) and
				cell("TargetRefresh") == ($frame.target_refresh | tostring) and
				(cell("OriginSeconds") | equals_ms($frame.origin_ns / 1000)) and
				(cell("MsOriginToPresent") | equals_ms($frame.present_ns - $frame.origin_ns)) and
				(cell("MsRenderPresentLatency") | equals_ms($frame.ready_ns - $frame.present_ns)) and
				(cell("MsMargin") | equals_ms($frame.deadline_ns - $frame.ready_ns)) and
				(cell("MsOriginToFlip") | equals_ms($flip)))),
			results: (($bus.FramesByResult | nonzero_counts) == ($client | count_by(.result))),
			causes: (($bus.MissesByCause | nonzero_counts) == ($missed | count_by(.miss_cause))),
			misses: ([$misses[0].data[] | select(.[1] == "stutter")[2:]] == ($missed | map(
				.origin_ns as $origin | [.token, .miss_cause, .result, (.wait_return_ns,
				.present_ns, .ready_ns, .deadline_ns, .flip_ns | us_since($origin))]))),
		}' >agreement.json
	expect_json 'all' agreement.json
}

test_all_sources_agree_on_600_frames_on_vkms() {
	run_scenario "50:cpu 100:wake 150:replaced 200:fence 250:buffer 300:replaced 350:daemon 400:cpu \
450:replaced 500:group 600" --device "$(get_device_node vkms)" --mode 640x480
	expect_equal "50 client cpu late, 100 client woke late late, 150 client cpu replaced, \
200 fence late, 250 no free buffer late, 300 client cpu replaced, 350 daemon late, \
400 client cpu late, 450 client cpu replaced, 500 group late" "$(get_bus_misses)"
	expect_json '.data[0].FramesByResult.data | .shown == 590 and .late == 7 and .replaced == 3' \
		client.json.totals
	expect_agreement
}

test_a_late_flip_is_attributed_to_the_driver() {
	run_scenario 40 --virtual 640x480@60,faults=late-flip@30
	[[ $(get_bus_misses) =~ ^[0-9]+\ driver\ late$ ]] || fail "got $(get_bus_misses)"
	expect_agreement
}

test_selftest_passes_on_vkms() {
	expect_status 0 framepace-run --device "$(get_device_node vkms)" --mode 640x480 -- framepacectl selftest
	expect_text "ok     vblank       hardware clock" "$SCRATCH/stdout"
	expect_text "ok     latch point" "$SCRATCH/stdout"
	expect_text "ok     import" "$SCRATCH/stdout"
	expect_text "limit  scaling      a buffer scaled by 2 is composed" "$SCRATCH/stdout"
	expect_text "limit  tearing" "$SCRATCH/stdout"
}

warm "$BUILD"/{bin/framepacectl,tests/guest/stutter_test} busctl bash sh cut sleep
cd "$SCRATCH"
run_tests
