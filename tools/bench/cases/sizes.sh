#!/bin/bash
# boot: --time counted --timeout 900
# How the costs grow with the number of planes, the rate and the size of the screen.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

# run_measurement MODE PLANES: on a virtual display, since vkms maps every pixel at each flip.
run_measurement() {
	run_quietly framepace-run --virtual "$1" -- native-probe -p "$2" "$1, $2" 500
}

warm native-probe
run_measurement 640x480@60 16 >/dev/null
{
	for planes in 1 2 16 20 25 250 256; do
		run_measurement 640x480@60 "$planes"
	done
	for mode in 640x480@{144,500} 1920x1080@60 3840x2160@60; do
		run_measurement "$mode" 1
	done
	run_measurement 3840x2160@60 16
} | jq -rs '["mode, planes", "latency us", "misses", "present ns", "daemon CPU us", "RSS KiB"],
	(.[] | [.name, .latency_p50_us, .misses, .submit_ns, .cpu_per_frame_us, .rss_kb]) | @tsv' |
	print_table "One present a frame with every plane changed, and 0.5 ms of work; 8 hardware planes"
