# shellcheck shell=bash
# Nodes for framepace-lock's tests: each has a network namespace, a daemon and a virtual display.
# The test starts again in a namespace of its own, which holds the switch and reaches nothing else.
# No namespace has a name, so each goes with its last process.

if [[ ${LOCK_TEST:-} != "$0" ]]; then
	((EUID)) && as_root=(--map-root-user) || as_root=()
	LOCK_TEST=$0 exec unshare --net "${as_root[@]}" bash "$0" "$@"
fi
# shellcheck source=tests/support/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/checks.sh"
cd "$SCRATCH" || exit

ip link add switch up type bridge
declare -A address=() daemon lock client
PEERS=192.0.2.1,192.0.2.2,192.0.2.3,192.0.2.4

# add_node NAME [OUTPUT KEYS]: with the next address, on the interface "lan".
add_node() {
	address[$1]=192.0.2.$((${#address[@]} + 1))
	# shellcheck disable=SC2016
	unshare --net framepace-run --virtual "64x64@60,phase-us=0,scanout-log=$SCRATCH/$1.csv${2:-}" -- \
		sh -c 'echo "$DBUS_SYSTEM_BUS_ADDRESS" >"$0.bus"; exec sleep infinity' "$1" 2>"$1.daemon" &
	daemon[$1]=$!
	wait_until test -s "$1.bus"
	ip link add "to-$1" up master switch type veth peer name lan netns "${daemon[$1]}"
	run_on_node "$1" sh -c "ip link set lo up; ip link set lan up; ip address add ${address[$1]}/24 dev lan"
}

# exec_on_node NODE COMMAND...: runs it there, in place of this shell.
exec_on_node() {
	DBUS_SYSTEM_BUS_ADDRESS=$(<"$1.bus") exec nsenter --target "${daemon[$1]}" --net "${@:2}"
}

run_on_node() (
	exec_on_node "$@"
)

# start_lock NODE [OPTIONS]
start_lock() {
	: >"$1.json"
	exec_on_node "$1" framepace-lock --json --group dome --interface lan ${PEERS:+--peer "$PEERS"} \
		--node "$1" "${@:2}" >"$1.json" 2>>"$1.log" &
	lock[$1]=$!
}

# start_client NODE LATE_PERCENT
start_client() {
	exec_on_node "$1" "$BUILD/tests/lock/frame_number_client" "view-$1" 1000 "$2" &
	# shellcheck disable=SC2034 # for the tests
	client[$1]=$!
}

# stop_locks NODE...: each must leave, and exit cleanly.
stop_locks() {
	local node
	for node; do
		kill "${lock[$node]}"
	done
	for node; do
		wait_until has_exited "${lock[$node]}"
		wait "${lock[$node]}" || fail "framepace-lock failed on $node: $(tail "$node.log")"
	done
}

# has_event NODE FILTER: the jq filter is true of one of the node's events.
has_event() {
	jq -es "any(.[]; $2)" "$1.json" >/dev/null || {
		tail "$1.log"
		return 1
	}
}

# await_members COUNT NODE...
await_members() {
	local node
	for node in "${@:2}"; do
		wait_until jq -es "map(select(.event == \"status\")) | last | .members == $1" "$node.json"
	done
}

has_lines() {
	(($(wc -l <"$1") >= $2))
}

# await_frames COUNT NODE...: each display shows that many more.
await_frames() {
	local node
	declare -A expected
	for node in "${@:2}"; do
		expected[$node]=$(($(wc -l <"$node.csv") + $1))
	done
	for node in "${@:2}"; do
		WAIT_SECONDS=$((30 + $1 / 10)) wait_until has_lines "$node.csv" "${expected[$node]}"
	done
}

# drop_packets NODE MATCH...: the node loses the incoming packets that match, until `restore_network NODE`.
drop_packets() {
	run_on_node "$1" nft "add table ip faults; add chain ip faults in { type filter hook input priority 0; };
		add rule ip faults in ${*:2} counter drop"
}

restore_network() {
	run_on_node "$1" nft delete table ip faults
}

# verify_split_reports NODE...: once their locks have stopped. Leaves the counts in the file "split_summary".
verify_split_reports() {
	python3 "$SOURCE/tests/lock/verify_split_reports.py" "$SCRATCH" "$@" | tee split_summary
}
