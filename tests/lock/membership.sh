#!/bin/bash
# One node joins late, one joins twice, one is killed and returns, and one leaves.
# shellcheck source=tests/lock/nodes.bash
source "$(dirname "$0")/nodes.bash"

# get_event_frames EVENT SUBJECT OBSERVER...: the distinct frames that they last named for it.
get_event_frames() {
	local node
	for node in "${@:3}"; do
		jq -s "map(select(.event == \"$1\" and .node == \"$2\")) | last.frame" "$node.json"
	done | sort -u
}

expect_agreement() {
	[[ $(get_event_frames "$@") =~ ^[0-9]+$ ]] || fail "they disagree on $1 $2: $(get_event_frames "$@")"
}

for node in a b c d; do
	add_node "$node"
done
for node in a b; do
	start_client "$node" 3
	start_lock "$node" --timeout 1s
done
await_members 2 a b

start_client c 3
start_lock c --timeout 1s
await_members 3 a b c
expect_agreement joined c a b c

expect_error_message "has a node called b already" \
	run_on_node d timeout 30 framepace-lock --group dome --interface lan --peer "$PEERS" --node b
expect_error_message "has a link on" \
	run_on_node b timeout 30 framepace-lock --group dome --interface lan --peer "$PEERS" --port 7400
expect_error_message "no IPv6 address" run_on_node d framepace-lock --group dome --interface lan --peer fd00::1
expect_agreement joined b a b c

first_join=$(get_event_frames joined c a)
kill -KILL "${lock[c]}" "${client[c]}"
wait "${lock[c]}" "${client[c]}" 2>/dev/null || true
await_frames 30 a b
await_members 2 a b
has_event a '.event == "dropped" and .node == "c"'

start_lock c --timeout 1s
start_client c 3
await_members 3 a b c
expect_agreement joined c a b c
(($(get_event_frames joined c a) > first_join)) || fail "c did not join again"

stop_locks b
await_members 2 a c
expect_agreement left b a b c
stop_locks a c
verify_split_reports a b c
