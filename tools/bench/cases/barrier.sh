#!/bin/bash
# boot: --time counted --timeout 900
# What framepace-lock adds to latency. Every node is a daemon, a member and a framepace-lock on the
# guest's loopback. That leaves out the wire, the network cards and any difference between clocks.
# It also puts on one CPU the work that real nodes do side by side, which grows as nodes squared.
# On machines of their own, the latency that is added is nearer to the CPU time of one.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

JOINING_SECONDS=2
WARM_UP_SECONDS=10
MEASURED_SECONDS=2
HERTZ=60
frame_number_client=$BUILD/tests/lock/frame_number_client
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$scratch"' EXIT

# measure_cpu_per_frame_us PID: over the next second. /proc counts only in hundredths of one.
measure_cpu_per_frame_us() {
	python3 -ISc "import time
clock = ~$1 << 3 | 2  # as from clock_getcpuclockid()
before = time.clock_gettime_ns(clock)
time.sleep(1)
print((time.clock_gettime_ns(clock) - before) // ($HERTZ * 1000))"
}

start_node() {
	# shellcheck disable=SC2016
	framepace-run --virtual "64x64@$HERTZ,phase-us=0,scanout-log=$scratch/$1.csv" -- \
		sh -c 'echo "$DBUS_SYSTEM_BUS_ADDRESS" >"$0"; exec sleep infinity' "$scratch/$1.bus" 2>/dev/null &
	daemons+=($!)
	until [[ -s $scratch/$1.bus ]]; do
		kill -0 $!
		sleep 0.05
	done
}

# Runs above framepace-lock's priority, since on a real node it would have another CPU.
start_member() {
	DBUS_SYSTEM_BUS_ADDRESS=$(<"$scratch/$1.bus") chrt -f 20 "$frame_number_client" view 2000 0 >"$scratch/$1.latency" &
	members+=($!)
}

# start_lock NODE PEERS
start_lock() {
	DBUS_SYSTEM_BUS_ADDRESS=$(<"$scratch/$1.bus") framepace-lock --json --group dome --node "$1" \
		--max-transit 20ms --interface lo --port $((7400 + 2 * $1)) --peer "$2" \
		>"$scratch/$1.json" 2>"$scratch/$1.log" &
	locks+=($!)
}

# Sleeps without starting a process, which would occupy the only CPU.
sleep_in_shell() {
	read -rt "$1" <>"$scratch/sleep_fifo" || true
}

stop_process() {
	kill "$@"
	wait "$@" || true
}

# measure_resume_ms MEMBER LOCK: holds the group, kills the link, and reads the first node's scanout log.
measure_resume_ms() {
	python3 -ISc "import os, time
os.kill($1, $(kill -l STOP))
time.sleep(0.1)
killed = time.monotonic_ns()
os.kill($2, $(kill -l KILL))
time.sleep(0.5)
os.kill($1, $(kill -l CONT))
flips = [int(line.split(',')[1]) for line in open('$scratch/1.csv').readlines()[1:]]
assert not any(killed - 50e6 < flip < killed for flip in flips), 'the group was not held'
print(min(flip - killed for flip in flips if flip > killed) // 10**6)"
}

# run_measurement NODES: sets $latency_us, and for more than one, $results.
run_measurement() {
	local daemons=() members=() locks=() node peers events
	rm -f "$scratch"/[0-9]*
	peers=$(seq -s, -f 127.0.0.1:%g 7402 2 $((7400 + 2 * $1)))
	for node in $(seq "$1"); do
		start_node "$node"
	done
	for node in $(seq "$1"); do
		(($1 == 1)) || start_lock "$node" "$peers"
	done
	sleep $JOINING_SECONDS
	(($1 == 1)) || kill -0 "${locks[0]}" || cat "$scratch/1.log" >&2
	for node in $(seq "$1"); do
		start_member "$node"
	done
	sleep_in_shell $WARM_UP_SECONDS
	# Nothing else may run meanwhile: the pacers would allow for it.
	kill -USR1 "${members[@]}"
	sleep_in_shell $MEASURED_SECONDS
	kill -USR1 "${members[@]}"
	if (($1 > 1)); then
		mapfile -t events <"$scratch/1.json"
		results=$(printf '%s\n' "${events[@]}" | jq -rs --argjson nodes "$1" --argjson seconds $MEASURED_SECONDS '
			map(select(.event == "status")) | .[-1 - $seconds] as $before | last |
			if .members != $nodes then error("only \(.members) nodes joined") else . end |
			[.transit_us, .late_votes - $before.late_votes,
				.split_frames - $before.split_frames] | @tsv')
		results+=$'\t'$(measure_cpu_per_frame_us "${locks[0]}")
	fi
	if (($1 == 3)); then
		resumed_ms=$(measure_resume_ms "${members[2]}" "${locks[2]}")
		wait "${locks[2]}" 2>/dev/null || unset 'locks[2]'
	fi
	stop_process "${members[@]}" "${locks[@]}"
	stop_process "${daemons[@]}"
	latency_us=$(sort -n "$scratch"/*.latency | tail -n 1)
}

warm "$BUILD/bin/framepace-lock" "$frame_number_client" sh sleep chrt awk seq sort tail python3
python3 -ISc "import os, time"
mkfifo "$scratch/sleep_fifo"
busybox ip link set lo up
run_measurement 1
alone_us=$latency_us
{
	printf 'nodes\tlatency us\tadded us\ttransit us\tlate votes\tsplit frames\tCPU us/frame\n'
	printf '1\t%d\n' "$alone_us"
	for nodes in 2 3 8 16; do
		run_measurement "$nodes"
		printf '%d\t%d\t%d\t%s\n' "$nodes" "$latency_us" $((latency_us - alone_us)) "$results"
	done
} >"$scratch/rows"
print_table "The barrier, with 2 ms of work (the worst node's median from ORIGIN to flip; CPU of one framepace-lock)" \
	<"$scratch/rows"
awk -F '\t' '{ cpu[$1] = $7 } END {
	each = (cpu[16] - cpu[8]) / 8
	printf "  Each further node costs every node %d us a frame, so at 64 that is about %d us.\n",
		each, cpu[16] + 48 * each }' "$scratch/rows"
echo "  When the one of three that holds the group is killed, the others resume after $resumed_ms ms."
