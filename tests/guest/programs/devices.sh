# shellcheck shell=bash
# Shared by the scripts that run a daemon on one of the guest's devices. Source it first.

# Creating a file in /tmp causes a slow lookup on the host. libcheck reads TEMP.
export TMPDIR=/dev/shm TEMP=/dev/shm

# shellcheck source=tests/support/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/checks.sh"

warm() {
	"$SOURCE/tests/guest/harness/warm-daemon" "$BUILD" "$@"
}

# get_device_node DRIVER: vkms, vgem, virtio-pci or bochs-drm.
get_device_node() {
	local card
	for card in /sys/class/drm/card[0-9]; do
		if [[ $(realpath "$card/device" "$card/device/driver")$'\n' == */$1$'\n'* ]]; then
			echo "/dev/dri/${card##*/}"
			return
		fi
	done
	fail "there is no $1 device"
}

# make_small_modeline WIDTH HEIGHT HERTZ: a modeline. Checksums and writeback take time for every pixel.
make_small_modeline() {
	printf '0.%03d %d 90 95 100 %d 70 75 80' $(($3 * 8)) "$1" "$2"
}

# run_on_device DRIVER PROGRAM [DAEMON OPTION...]: runs one of the test programs.
run_on_device() {
	local node
	node=$(get_device_node "$1")
	echo "== $*"
	FRAMEPACE_TEST_DEVICE=$node framepace-run --device "$node" "${@:3}" -- \
		"$BUILD/tests/guest/$2" 2>"$SCRATCH/log" || fail "$2 failed:"$'\n'"$(<"$SCRATCH/log")"
	! grep '^framepace-run:' "$SCRATCH/log" || fail "the daemon did not exit cleanly"
}
