#!/bin/bash
# boot: --time real --gpu virtio-gpu
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"
cat >"$TMPDIR/outputs.conf" <<-END
	[daemon]
	connector = front side
	[output]
	mode = $(make_small_modeline 80 64 60)
	[output front]
	device = $(get_device_node vkms)
	port = Virtual-1
	rotation = 90
	[output side]
	device = $(get_device_node virtio-pci)
	port = Virtual-1
END
use_private_daemon --device "$(get_device_node vkms)" --config "$TMPDIR/outputs.conf"

export LOWER=$SCRATCH/lower UPPER=$SCRATCH/upper SIDE=$SCRATCH/side
export SCREENSHOT=$SCRATCH/screen.png WAIT_SECONDS=200
mkdir -p /run/udev/rules.d
echo 'ATTRS{name}=="side touchscreen", ENV{WL_OUTPUT}="side"' >/run/udev/rules.d/70-side.rules
SYSTEMD_LOG_LEVEL=err /lib/systemd/systemd-udevd --resolve-names=never &
wait_until test -S /run/udev/control
framepace-wayland --name lower --socket "$LOWER" &
framepace-wayland --name upper --socket "$UPPER" --rectangle 32x32+16+40 --z 1 &
framepace-wayland --name side --socket "$SIDE" --output side &
wait_until test -S "$LOWER" -a -S "$UPPER" -a -S "$SIDE"
"$BUILD/tests/wayland/input_test"
