#!/bin/bash
# boot: --time counted --timeout 900
# What composition costs, and that a direct plane pays none of it.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"

# Under a daemon. The measured client is realtime because the guest has one CPU.
measure_beside_composed_planes() {
	if (($1)); then
		composition-probe tiles "$1" &
	fi
	framepace-load --realtime --rect 160x120+0+0 --work 2ms --warmup 3 --frames 300 --json
	framepacectl status --json
	(($1 == 0)) || kill $!
}
export -f measure_beside_composed_planes

warm "$BUILD"/{bench/composition-probe,bin/framepacectl} bash sed
for planes in 0 16; do
	run_on_vkms 640x480 bash -c "measure_beside_composed_planes $planes"
done | jq -rs '["composed planes", "their fps", "latch margin us", "latency us", "p99", "misses"],
	(_nwise(2) | (.[1].Planes | map(select(.Name | startswith("tiles")))) as $tiles |
	[($tiles | map(select(.Placement != "direct")) | length),
		($tiles[0].FramesPerSecond // 0 | round), .[1].Outputs[0].LatchMarginUSec,
		.[0].latency_us.p50, .[0].latency_us.p99, .[0].misses]) | @tsv' |
	print_table "A direct plane with 2 ms of work, beside 64x64 translucent planes that change every frame"

# CompositionUSec is a moving average with a time constant of 16 frames: after 80 it is within 1%. A
# small change needs more frames, because the first frame costs a thousand times as much.
for change in direct:80 {16,64}:160 {256,1024,whole,portrait,scaled,nv12}:80; do
	run_on_vkms 1920x1080 composition-probe "${change%:*}" "${change#*:}"
done | jq -rs '["change", "placement", "pixels a frame", "us"],
	(.[] | [.name, .placement, .pixels, .us]) | @tsv' |
	print_table "Composing at 1080p: squares of a given side, then whole frames"
