#!/bin/bash
# What the Python binding adds to each frame.
set -euo pipefail

build=${1:?give the build directory as the first argument}
binding=$(dirname "$0")/../../../client-lib/python
PYTHONPATH=$binding LD_LIBRARY_PATH=$build/lib "$build/bin/framepace-run" \
	--virtual 1920x1080@240 -- /usr/bin/python3 -B "$binding/tests/frame_cost.py"
