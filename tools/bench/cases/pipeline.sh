#!/bin/bash
# boot: --time counted
# APP, CULL and DRAW in three processes, under PACED on vkms.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

warm "$BUILD/bench/pipeline"
run_on_vkms 640x480 pipeline |
	print_table "A pipeline of three processes that each sleep 12 ms (medians, on one CPU)"
