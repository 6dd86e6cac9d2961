#!/bin/bash
# boot: --time counted
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

tests=$BUILD/tests/wayland
export XDG_RUNTIME_DIR=$SCRATCH
warm "$BUILD/bin/framepace-wayland" "$tests/timing_test" "$tests/tearing_test"
framepace-run --device "$(get_device_node vkms)" --mode "$(make_small_modeline 80 64 60)" -- \
	framepace-wayland --no-input -- "$tests/timing_test"
# vkms has no asynchronous page flip.
framepace-run --virtual 96x64@60 -- framepace-wayland --no-input -- "$tests/tearing_test"
