#!/bin/bash
# boot: --time counted
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

warm "$BUILD/tests/guest/crc_test"
run_on_device vkms crc_test --mode "$(make_small_modeline 20 20 120)"
