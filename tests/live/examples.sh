#!/bin/bash
# The Vulkan example, on Mesa's software driver. The others need a kernel: tests/guest/kms_examples.sh.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

drivers=(/usr/share/vulkan/icd.d/lvp_icd*.json)
# The example does not destroy its Vulkan objects, so leak detection is off.
export VK_ICD_FILENAMES=${drivers[0]} MESA_SHADER_CACHE_DISABLE=true ASAN_OPTIONS=detect_leaks=0

expect_status 0 framepace-run --virtual "100x60@120,scanout-log=$SCRATCH/scanout" -- \
	"$BUILD/examples/vulkan"
cat "$SCRATCH/stdout"
expect_text llvmpipe "$SCRATCH/stdout"
expect_text ', direct' "$SCRATCH/stdout"

# Red and blue are fixed, and green varies with time. Black rows are refreshes without the plane.
cut -d, -f9 "$SCRATCH/scanout" | tail -n +2 | grep -v '^00000000$' | sort -u >"$SCRATCH/colors"
expect_equal '' "$(grep -v '^ff33..99$' "$SCRATCH/colors" || true)"
(($(wc -l <"$SCRATCH/colors") > 1)) || fail "the colour never changed"

VK_ICD_FILENAMES=/dev/null expect_error_message 'no Vulkan 1.1 device' \
	framepace-run --virtual 100x60@60 -- "$BUILD/examples/vulkan"
