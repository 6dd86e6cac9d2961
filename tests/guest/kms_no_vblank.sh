#!/bin/bash
# boot: --gpu virtio-gpu --gpu bochs
# boot: --gpu virtio-gpu --gpu bochs --kernel stock
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

warm "$BUILD"/tests/guest/{software_clock,portrait}_test
mode=$(make_small_modeline 80 64 60)
for driver in virtio-pci bochs-drm; do
	run_on_device $driver software_clock_test --mode "$mode"
	run_on_device $driver portrait_test --mode "$mode" --rotation 90
done
