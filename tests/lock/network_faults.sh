#!/bin/bash
# Three nodes whose members run late at random: a quiet network, then 5% loss, then a partition.
# They must never hang, and must report every frame on which their displays differed.
# shellcheck source=tests/lock/nodes.bash
source "$(dirname "$0")/nodes.bash"

nodes=(a b c)
add_node a
add_node b
add_node c ,faults=late-flip@250
for node in "${nodes[@]}"; do
	start_client "$node" 3
	start_lock "$node"
done
await_members 3 "${nodes[@]}"
await_frames "${QUIET_FRAMES:-120}" "${nodes[@]}"
wait_until run_on_node a bash -c "framepacectl stats --json view-a | jq -e '.GroupHeldBy | test(\"^[bc]/view-[bc]$\")'"

for node in "${nodes[@]}"; do
	drop_packets "$node" numgen random mod 100 '<' 5
done
await_frames "${LOSSY_FRAMES:-180}" "${nodes[@]}"
[[ $(run_on_node a nft list table ip faults) == *'counter packets '[1-9]* ]] || fail "no packet was lost"

drop_packets c iifname lan
drop_packets a ip saddr "${address[c]}"
drop_packets b ip saddr "${address[c]}"
await_members 2 a b
await_members 1 c
await_frames "${PARTITION_FRAMES:-60}" "${nodes[@]}"
for node in "${nodes[@]}"; do
	restore_network "$node"
done
await_members 3 "${nodes[@]}"
await_frames 60 "${nodes[@]}"

stop_locks "${nodes[@]}"
verify_split_reports "${nodes[@]}"
jq -es 'all(.false_certain == 0)' split_summary
has_event a '.event == "split" and .cause == "partition" and .node == "c"'
has_event c '.event == "split" and .cause == "partition" and .node == "a"'
has_event a '.event == "returned" and .node == "c"'
expect_text "may have split (partition): c/" a.log
