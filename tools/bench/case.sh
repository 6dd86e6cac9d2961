# shellcheck shell=bash
# Shared by the benchmark's cases. Source it first, with the build directory as $1.

set -euo pipefail

BUILD=$(realpath "${1:?give the build directory as the first argument}")
SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$BUILD/bin:$BUILD/bench:$PATH

warm() {
	"$SOURCE/tests/guest/harness/warm-daemon" "$BUILD" "$BUILD"/{bin/framepace-load,bench/native-probe} \
		jq "$@"
}

# run_quietly COMMAND...: without framepace-run's line about its bus.
run_quietly() {
	{ "$@" 2>&1 >&3 | sed '/^DBUS_SYSTEM_BUS_ADDRESS=/d' >&2; } 3>&1
}

# run_on_vkms MODE COMMAND...
run_on_vkms() {
	local cards=(/sys/devices/platform/vkms/drm/card*)
	run_quietly framepace-run --device "/dev/dri/${cards[0]##*/}" --mode "$1" -- "${@:2}"
}

# print_table TITLE: lines up the tab-separated rows on standard input.
print_table() {
	printf '\n%s\n' "$1"
	awk -F '\t' '
		{ rows[NR] = $0; for (i = 1; i <= NF; i++) if (length($i) > width[i]) width[i] = length($i) }
		END {
			for (row = 1; row <= NR; row++) {
				count = split(rows[row], cells, "\t")
				for (i = 1; i <= count; i++)
					printf "  %" (i == 1 ? "-" : "") width[i] "s", cells[i]
				print ""
			}
		}'
}
