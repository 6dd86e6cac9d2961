#!/bin/bash
# boot: --time counted --timeout 1200
# Unmodified Wayland clients under framepace-wayland, Weston and sway, in one run on vkms.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"
# shellcheck source=tools/bench/compositors.sh
source "$SOURCE/tools/bench/compositors.sh"

# measure_program COMPOSITOR PROGRAM [ARGUMENT...]
measure_program() {
	WAYLAND_DISPLAY=$socket_name PROBE_NAME=$1 LD_PRELOAD=$probes/wayland-preload.so \
		GDK_BACKEND=wayland NO_AT_BRIDGE=1 "${@:2}" 3>&1 >"$scratch/$2.log" 2>&1 ||
		fail_with_log "$2" "could not be measured under $1"
}

# measure_in_new_compositor MEASURER COMPOSITOR ARGUMENT...: starts ${compositor[@]} for this
# measurement only, as in a kiosk. Otherwise the pacer would start with the previous program's
# estimate.
measure_in_new_compositor() {
	start_process "$2" "$XDG_RUNTIME_DIR/$socket_name" "${compositor[@]}"
	"$@"
	stop_process "$2"
}

# measure_compositor NAME COMMAND...
measure_compositor() {
	local compositor=("${@:2}") work
	measure_in_new_compositor run_probe "$1" 0 >/dev/null
	for work in "${works_us[@]}"; do
		measure_in_new_compositor run_probe "$1" "$work"
	done
	measure_in_new_compositor measure_program "$1" weston-presentation-shm
	measure_in_new_compositor measure_program "$1" gtk3-demo --run=pixbufs
}

command -v gtk3-demo >/dev/null || fail "gtk3-demo is missing; 'tools/bootstrap bench' installs it."
warm "$BUILD/bin/framepace-wayland" "$probes/wayland-preload.so" weston-presentation-shm
{
	measure_compositor framepace-wayland framepace-run --device "/dev/dri/$card" --mode 640x480 -- \
		framepace-wayland --no-input --socket "$XDG_RUNTIME_DIR/$socket_name"
	measure_weston
	measure_sway sway
} >"$scratch/results"

# shellcheck disable=SC2016 # jq's variables
jq -rs '
	["", "2 ms of work", "8 ms", "12 ms", "weston-presentation-shm", "GTK 3 pixbufs"],
	(("framepace-wayland", "weston", "sway") as $name | map(select(.name == $name))
	| [$name, (.[] | "\(.latency_p50_us / 1000) / \(.latency_p99_us / 1000) @\(.fps | round)")])
	| @tsv' "$scratch/results" | print_table "Frame callback to flip, median / p99, in ms, @ frames a second"
