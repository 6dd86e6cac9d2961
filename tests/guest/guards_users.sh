#!/bin/bash
# boot: --time counted
# Permissions, quotas and reserved planes. The test adds users and a group, so it runs in a guest.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

getent group framepace >/dev/null || echo framepace:x:61000: >>/etc/group
# dbus-daemon rejects a uid that has no passwd entry.
getent passwd 61001 >/dev/null || seq 61001 61030 | sed 's|.*|user&:x:&:65534::/:|' >>/etc/passwd
warm "$BUILD/tests/guards/users"
use_private_daemon --device "$(get_device_node vkms)" --mode "$(make_small_modeline 64 48 60)" \
	--config "$SOURCE/tests/live/guards_programs/users.conf"
"$BUILD/tests/guards/users"
