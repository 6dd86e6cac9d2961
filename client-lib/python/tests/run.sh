#!/bin/bash
# The binding as it is installed, against a private daemon.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../../../tests/support/checks.sh"
use_private_daemon --virtual 320x240@60

MAKEFLAGS='' make -s -C "$SOURCE" BUILD="$SCRATCH/build" DESTDIR="$SCRATCH" PREFIX=/usr install-python
python=(env PYTHONPATH="$SCRATCH/usr/lib/python3/dist-packages" LD_LIBRARY_PATH="$BUILD/lib")
if sanitizer=$(ldd "$BUILD/lib/libframepace.so" | grep -o '/.*libasan[^ ]*'); then
	python+=(LD_PRELOAD="$sanitizer" ASAN_OPTIONS=detect_leaks=0)
fi
export FLASHES=$SCRATCH/usr/share/doc/python3-framepace/examples/flashes.py
"${python[@]}" /usr/bin/python3 -B -W error "$SOURCE/client-lib/python/tests/test_binding.py"
