#!/bin/bash
# Who may take part: only the peers that were given, on the interface that was given, with keys.
# shellcheck source=tests/lock/nodes.bash
source "$(dirname "$0")/nodes.bash"

for node in a b c d; do
	add_node "$node"
done

# expect_excluded NODE...: each has waited its time and joined alone, and a and b never heard of it.
expect_excluded() {
	local node
	await_members 2 a b
	await_members 1 "$@"
	stop_locks a b "$@"
	for node; do
		expect_json 'all(.node != "'"$node"'")' <(jq -s . a.json b.json)
		expect_json 'all(.node == "'"$node"'")' <(jq -s . "$node.json")
	done
}

test_bad_options() {
	local program=(run_on_node a framepace-lock) all=(--group dome --interface lan --peer 192.0.2.2)
	expect_error_message "--group must name" "${program[@]}" --interface lan --peer 192.0.2.2
	expect_error_message "--interface must name" "${program[@]}" --group dome --peer 192.0.2.2
	expect_error_message "with --peer, or ask for --multicast" "${program[@]}" --group dome --interface lan
	expect_error_message "no interface called 'wan'" "${program[@]}" "${all[@]}" --interface wan
	expect_error_message "cannot name a node" "${program[@]}" "${all[@]}" --node 'a/b'
	expect_error_message "at least 100ms" "${program[@]}" "${all[@]}" --timeout 5ms
	expect_error_message "HDMI-9" "${program[@]}" "${all[@]}" --output HDMI-9
	expect_error_message "cannot read nowhere/" "${program[@]}" "${all[@]}" --security nowhere
}

test_keys() {
	"$SOURCE/tools/framepace-lock/make-keys" trusted a b
	"$SOURCE/tools/framepace-lock/make-keys" untrusted c
	start_lock a --security trusted/a
	start_lock b --security "$SCRATCH/trusted/b"
	start_lock c --security untrusted/c
	start_lock d
	expect_excluded c d

	cp untrusted/c/permissions.p7s trusted/a
	expect_error_message "check the files of --security" run_on_node a framepace-lock --group dome \
		--interface lan --peer "$PEERS" --security trusted/a
}

test_multicast() {
	PEERS='' start_lock a --multicast
	PEERS='' start_lock b --multicast
	await_members 2 a b
	stop_locks a b
}

# c calls a and b, which do not list it. d is listed, but is on a's other interface.
test_peers_and_interface() {
	local listed=${address[a]},${address[b]},198.51.100.2
	run_on_node a ip link add side up type veth peer name side netns "${daemon[d]}"
	run_on_node a ip address add 198.51.100.1/24 dev side
	run_on_node d sh -c 'ip link set side up; ip address add 198.51.100.2/24 dev side'
	run_on_node a nft "add table ip watch; add counter ip watch stray;
		add chain ip watch out { type filter hook output priority 0; };
		add rule ip watch out meta l4proto udp ip daddr != { $listed } counter name stray;
		add rule ip watch out meta l4proto udp oifname side counter name stray"

	CYCLONEDDS_URI="<Discovery><Peers><Peer address='${address[c]}:7390'/></Peers></Discovery>" \
		PEERS=$listed start_lock a
	PEERS=$listed start_lock b
	start_lock c
	PEERS=198.51.100.1 start_lock d --interface side
	expect_excluded c d
	run_on_node a nft list counter ip watch stray >strays
	expect_text "packets 0 " strays
}

run_tests
