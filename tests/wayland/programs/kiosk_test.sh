#!/bin/bash
# boot: --systemd --timeout 880
# Installs the example units as docs/kiosk.md describes, and checks that a uinput touch activates a
# button on a page in Chromium.
# shellcheck source=tests/unattended/service.sh
source "$(dirname "$0")/../../unattended/service.sh"

WAIT_SECONDS=880
MODE="4.608 640 656 672 768 480 490 492 600"

# The sleep limits the polling rate, to leave the emulated CPUs to the browser.
check_page_color() {
	sleep 5
	"$BUILD/tests/wayland/check_screen_color" "$SCRATCH/screen.png" "$1" 70
}

# The tap is repeated, because under emulation the browser can drop it or detect a long press.
tap_and_check_page() {
	echo 0.25 0.25 >&5
	check_page_color 00aa00
}

install_service
install -t /usr/local/bin "$BUILD/bin/framepace-wayland"
make -s -C "$SOURCE" -f tools/framepace-wayland/build.mk PREFIX=/usr/local install-kiosk-example
install -D -m 644 "$SOURCE/tests/wayland/programs/button.html" /srv/kiosk/index.html
trap 'journalctl -o cat -n 40 -u kiosk -u kiosk-display; clean_up' EXIT
mkfifo "$SCRATCH/taps"
"$BUILD/tests/wayland/inject_taps" <"$SCRATCH/taps" &
exec 5>"$SCRATCH/taps"

useradd --system --user-group kiosk
useradd --system --gid kiosk kiosk-display
cp /usr/local/share/doc/framepace/examples/kiosk*.service /etc/systemd/system/
# Chromium's default IPC connection timeout of 15 s is too short under emulation.
sed -i 's/--kiosk/& --disable-gpu --ipc-connection-timeout=600 --disable-hang-monitor/' \
	/etc/systemd/system/kiosk.service
systemctl enable --now kiosk

wait_until check_page_color 003366
wait_until tap_and_check_page
