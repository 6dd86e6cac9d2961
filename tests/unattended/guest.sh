# shellcheck shell=bash disable=SC2034
# The guest's devices, and capture of vkms's per-refresh CRCs. Source it first.

# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "${BASH_SOURCE[0]}")/../guest/programs/devices.sh"
# shellcheck source=tests/unattended/common.sh
source "$SOURCE/tests/unattended/common.sh"

MODE=$(make_small_modeline 16 16 60)
TOO_WIDE="9 9000 9000 9000 9000 16 16 16 17"
CRC_DIRECTORY=/sys/kernel/debug/dri/vkms/crtc-0/crc
# The CRCs of 16x16 pixels of one color.
GRAY=0x00f135b6 WHITE=0xcebd6be1 GREEN=0xdc41cdea

# For counted time, where a short timeout is safe because host load does not advance the clock.
warm_shell_commands() {
	WAIT_SECONDS=8
	warm "$HELPERS" "$BUILD/bin/framepacectl" awk busctl cat chrt dmesg find grep jq ln realpath \
		rm sed seq sleep stat tail touch tr wc
	# The guest has one CPU, so clients must preempt this script.
	client_prefix=(chrt -f 20)
}

# get_connector_name NODE [INDEX]
get_connector_name() {
	local all=("/sys/class/drm/${1##*/}"-[VH]*)
	echo "${all[${2:-0}]#*-}"
}

# set_connector_status NAME on|off|detect: forces the status, and sends the uevent that no virtual driver does.
set_connector_status() {
	local directory
	directory=$(realpath /sys/class/drm/card*-"$1")
	echo "$2" >"$directory/status"
	echo change >"$directory/../uevent"
}

start_crc_capture() {
	echo auto >$CRC_DIRECTORY/control
	: >"$SCRATCH/crc"
	chrt -f 10 cat $CRC_DIRECTORY/data >>"$SCRATCH/crc" &
	capture_pid=$!
	wait_until test -s "$SCRATCH/crc"
}

stop_crc_capture() {
	kill "$capture_pid"
	wait "$capture_pid" 2>/dev/null || true
}

read_crcs() {
	tr -d '\0' <"$SCRATCH/crc"
}

# get_crc_sequence: one word for each run of equal CRCs, and "modeset" for a gap in frame numbers.
get_crc_sequence() {
	read_crcs | awk 'function hex(text, value, i) {
			for (i = 3; i <= length(text); i++)
				value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
			return value
		}
		NR > 1 && hex($1) != count + 1 { printf " modeset" }
		$2 != last { printf "%s%s", (NR > 1 ? " " : ""), $2 }
		{ count = hex($1); last = $2 }'
}

# get_color_sequence: the same without "modeset", for real time, where host load also causes gaps.
get_color_sequence() {
	get_crc_sequence | sed 's/ modeset//g'
}

screen_is() {
	[[ $(read_crcs | tail -n 1) == *" $1" ]]
}

# count_framebuffers DRIVER: includes those of every DRM file.
count_framebuffers() {
	grep -c '^framebuffer' "/sys/kernel/debug/dri/$(stat -c %Lr "$(get_device_node "$1")")/framebuffer"
}
