#!/bin/bash
# boot: --time counted
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

# Under emulation, llvmpipe would spend most of the test compiling.
export GALLIUM_DRIVER=softpipe MESA_SHADER_CACHE_DISABLE=true
# Counted time advances quickly while Mesa loads from the host, so disable libcheck's timeout.
export CK_TIMEOUT_MULTIPLIER=0

printf '[plane egl]\nwhen-stale = hold\n' >"$SCRATCH/config"
warm "$BUILD"/{tests/guest/examples_test,examples/evdev} sh
run_on_device vkms examples_test --mode "$(make_small_modeline 32 32 60)" --config "$SCRATCH/config"
