#!/bin/bash
# On this machine itself: what other work on every core does to a realtime and an ordinary client.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

# run_measurement TITLE [OPTION...]
run_measurement() {
	run_quietly framepace-run -- framepace-load --work 4ms --warmup 5 --duration 20 --json "${@:2}" |
		jq -r --arg title "$1" '[$title, .frames, .misses, .origin_to_flip_us.p50,
			.origin_to_flip_us.p99, .margin_us.p50, .wake_error_us.p99] | @tsv'
}

measure_both() {
	run_measurement "$1, ordinary"
	if chrt --fifo 1 true 2>/dev/null; then
		run_measurement "$1, realtime" --realtime
	else
		printf '%s, realtime\tnot granted\n' "$1"
	fi
}

{
	printf '\tframes\tmisses\tlatency p50\tlatency p99\tmargin p50\twake error p99\n'
	measure_both idle
	# shellcheck disable=SC2046 # one word a job
	trap 'kill $(jobs -p)' EXIT
	for _ in $(seq "$(nproc)"); do
		while :; do :; done >/dev/null &
	done
	measure_both busy
} | print_table "4 ms of work on a virtual display, in us from ORIGIN"
