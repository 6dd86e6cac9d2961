#!/bin/bash
# boot: --time counted --timeout 600
# framepace beside Weston, sway and the bare flip loop, in one run on vkms.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

results=$(mktemp)
"$SOURCE/tools/bench/peers.sh" "$BUILD" >"$results"
warm native-probe
run_on_vkms 640x480 native-probe unmeasured 0 >/dev/null
{
	for work in 2000 8000 12000; do
		run_on_vkms 640x480 native-probe framepace "$work"
	done
	run_on_vkms 640x480 native-probe -s 50 spin 2000
	run_on_vkms 640x480 native-probe -c 1 one-clock 2000
	run_on_vkms 640x480 native-probe -c 256 many-clocks 2000
} >>"$results"

# shellcheck disable=SC2016 # jq's variables
common='def run($name): first(.[] | select(.name == $name)); def fixed: . * 1000 | round / 1000;'

jq -rs "$common"'
	["", "2 ms of work", "8 ms", "12 ms", "misses"],
	(("framepace", "floor", "weston", "sway", "sway-tuned") as $name | map(select(.name == $name))
	| [$name, (.[] | "\(.latency_p50_us / 1000) / \(.latency_p99_us / 1000)"),
	   if $name == "framepace" then map(.misses) | add else "" end])
	| @tsv' "$results" | print_table "Frame start to flip, median / p99, in ms"

jq -rs "$common"'
	def row($what; $value; $baseline; $baseline_name; $target):
		[$what, $value, $baseline, $baseline_name, ($value / $baseline | fixed), $target];
	run("framepace") as $us | run("spin") as $spin | run("floor").cpu_per_frame_us as $floor |
	["", "framepace", "other", "", "ratio", "target"],
	row("wake error, median, ns"; $us.wake_p50_ns; $us.bare_wake_p50_ns; "clock_nanosleep"; 1.2),
	row("wake error, p99, ns"; $us.wake_p99_ns; $us.bare_wake_p99_ns; "clock_nanosleep"; 1.2),
	row("with a final spin, median"; $spin.wake_p50_ns; $spin.bare_wake_p50_ns; "clock_nanosleep"; 0.2),
	row("with a final spin, p99"; $spin.wake_p99_ns; $spin.bare_wake_p99_ns; "clock_nanosleep"; 0.2),
	row("a present, ns"; $us.submit_ns; run("sway").submit_ns; "Wayland"; 0.05),
	row("CPU a frame above the floor, us"; $us.cpu_per_frame_us - $floor;
	    run("sway").cpu_per_frame_us - $floor; "sway"; 0.25),
	row("RSS, KiB"; $us.rss_kb; run("weston").rss_kb; "Weston"; 0.5),
	row("CPU a frame, 256 clock-only, us"; run("many-clocks").cpu_per_frame_us;
	    run("one-clock").cpu_per_frame_us; "with one"; 1.1)
	| @tsv' "$results" | print_table "Costs"
