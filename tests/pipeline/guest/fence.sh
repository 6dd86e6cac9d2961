#!/bin/bash
# A pipeline's DRAW presents with a real fence, on vkms.
# boot: --time real
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../../support/checks.sh"

framepace-run --device /dev/dri/card1 --mode 640x480 -- "$BUILD/tests/pipeline/guest/fence_test"
