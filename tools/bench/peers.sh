#!/bin/bash
# Measures Weston, sway and the bare flip loop on vkms, and prints one JSON object a line:
#   tests/guest/harness/boot -- tools/bench/peers.sh BUILD_DIR
set -euo pipefail

# shellcheck source=tools/bench/compositors.sh
source "$(dirname "$0")/compositors.sh"

# measure_compositor NAME COMMAND...
measure_compositor() {
	local name=$1 work
	start_process "$name" "$XDG_RUNTIME_DIR/$socket_name" "${@:2}"
	# The first client makes the compositor load the rest of itself, so it is not measured.
	run_probe "$name" 0 >/dev/null
	for work in "${works_us[@]}"; do
		run_probe "$name" "$work"
	done
	stop_process "$name"
}

measure_weston
measure_sway sway
measure_sway sway-tuned 'output * max_render_time 1' 'for_window [shell=xdg_shell] max_render_time 3'
# Last, because it needs the device to itself and so shows that the others have let go.
for work in "${works_us[@]}"; do
	"$probes/flip-floor" "$work"
done
