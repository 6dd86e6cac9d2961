#!/bin/bash
# boot: --time counted --timeout 900
# What observers do to a client's latency on vkms, when all share one CPU.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

export TMPDIR=/dev/shm TERM=xterm SDL_VIDEODRIVER=dummy SDL_RENDER_DRIVER=software
cd "$TMPDIR"

# run_every_second COMMAND
run_every_second() {
	until [[ -e finished ]]; do
		eval "$1" >/dev/null && sleep 1 || return
	done
}

# run_measurement OBSERVER...: runs under a daemon.
run_measurement() {
	local observer to_stop=() to_await=()
	rm -f finished keys
	mkfifo keys
	exec 3<>keys
	for observer; do
		case $observer in
		top) script -qec 'stty cols 120 rows 40; framepacectl top' top.log <&3 >/dev/null & ;;
		trace | record) framepacectl "$observer" "$observer.out" 2>/dev/null & ;;
		window) framepace-view & ;;
		unrelated) run_every_second 'jq -n 1' & ;;
		*) run_every_second "framepacectl $observer" & ;;
		esac
		to_await+=($!)
		[[ ! $observer =~ trace|record|window ]] || to_stop+=($!)
	done
	framepace-load --work 4ms --realtime --warmup 5 --duration 8 --json || return
	touch finished
	echo q >&3
	((${#to_stop[@]} == 0)) || kill "${to_stop[@]}"
	for observer in "${to_await[@]}"; do
		wait "$observer" || return
	done
}
export -f run_every_second run_measurement

warm framepacectl framepace-view bash script stty sleep mkfifo rm touch /lib/terminfo/x/xterm
all="top trace record metrics health"
for observers in "" "top trace record" "$all" "$all window" unrelated; do
	run_on_vkms 640x480 bash -c "run_measurement $observers" | jq -c --arg title "${observers:-none}" '. + {$title}'
done | jq -rs '.[0].origin_to_flip_us.p50 as $alone |
	["observers", "median", "moved by", "p99", "misses"],
	(.[] | [.title, (.origin_to_flip_us | .p50, (.p50 - $alone | round), .p99), .misses])
	| @tsv' | print_table "ORIGIN to flip with 4 ms of work, in us (the target is to move by under 50)"
