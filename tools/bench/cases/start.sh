#!/bin/bash
# boot: --time counted --timeout 600
# From starting the display's owner to the flip of its first client's first frame.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"
# shellcheck source=tools/bench/compositors.sh
source "$(dirname "$0")/../compositors.sh"

readonly runs=7

# Counted time advances whenever the guest waits for a host file, so a trial run lists the files to
# warm.
warm_opened_files() {
	local files tracer shell=$BASHPID
	strace -f -qq -e trace=%file -e status=successful -o "$scratch/calls" -p "$shell" &
	tracer=$!
	sleep 0.5
	"$@" >/dev/null
	kill "$tracer"
	wait "$tracer" || true
	mapfile -t files < <(grep -oE '"/[^"]*"' "$scratch/calls" | tr -d '"' |
		grep -vE '^/(dev|proc|run|sys|tmp)(/|$)' | sort -u)
	warm_files "${files[@]}"
}

warm_files() {
	local file plain=()
	for file; do
		[[ ! -f $file ]] || plain+=("$file")
	done
	warm "${plain[@]}"
}

# time_start NAME COMMAND...: the command starts the owner, and prints what a probe measured.
time_start() {
	local run start_us
	warm_opened_files "${@:2}"
	"${@:2}" >/dev/null
	for ((run = 0; run < runs; run++)); do
		start_us=${EPOCHREALTIME/./}
		"${@:2}" >"$scratch/results"
		jq -c "{name: \"$1\", ms: ((.first_flip_wall_us - $start_us) / 1000)}" "$scratch/results"
	done
}

probe_new_compositor() {
	poll_seconds=0.001 start_process "$1" "$XDG_RUNTIME_DIR/$socket_name" "${@:2}"
	run_probe "$1" 0
	stop_process "$1"
}

# Its first line says that the display is on.
probe_new_daemon() {
	poll_seconds=0.001 start_process framepaced "$scratch/framepaced.log" \
		framepaced --verbose --config /dev/null --device "/dev/dri/$card" --mode 640x480
	FRAMEPACE_DAEMON_PID=$started native-probe framepaced 0
	stop_process framepaced
	rm "$scratch/framepaced.log"
}

measure_compositor() {
	time_start "$1" probe_new_compositor "$@"
}

warm
# The bus runs already, as seatd does for Weston.
export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$scratch/bus
start_process bus "$scratch/bus" dbus-daemon --nofork --session --address="$DBUS_SYSTEM_BUS_ADDRESS"
{
	measure_weston
	time_start framepaced probe_new_daemon
	time_start framepace-run run_on_vkms 640x480 native-probe first 0
} >"$scratch/starts"
jq -rs 'group_by(.name) | map({name: .[0].name, ms: (map(.ms) | sort)})
	| (.[] | select(.name == "weston").ms[3]) as $weston
	| ["", "min", "median", "max", "ratio"],
	  (.[] | [.name, (.ms[0, 3, 6] | round), (.ms[3] / $weston * 100 | round / 100)]) | @tsv' \
	"$scratch/starts" | print_table "Start to first flip, in ms; the target is half of Weston's"
