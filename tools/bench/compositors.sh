# shellcheck shell=bash
# Runs Weston and sway on vkms. Source it with the build directory as $1, and define
# "measure_compositor NAME COMMAND...", which measure_weston and measure_sway call.

# shellcheck disable=SC2034 # for the scripts that source this
readonly works_us=(2000 8000 12000)
# Counted in polls, because the guest's seconds race ahead while a program loads from the host.
readonly start_up_polls=3000

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

fail_with_log() {
	tail -n 20 "$scratch/$1.log" >&2
	fail "$1 $2; the end of its log is above."
}

# start_process NAME FILE COMMAND...: returns, with its process in $started, once FILE is a socket or has text.
start_process() {
	local name=$1 socket=$2 poll
	"${@:3}" >"$scratch/$name.log" 2>&1 &
	started=$!
	for ((poll = 0; poll < start_up_polls; poll++)); do
		[[ ! -S $socket && ! -s $socket ]] || return 0
		[[ -d /proc/$started ]] || break
		read -rt "${poll_seconds:-0.1}" <>"$scratch/sleep_fifo" || true
	done
	fail_with_log "$name" "did not start"
}

stop_process() {
	kill "$started"
	wait "$started" || fail_with_log "$1" "did not stop cleanly"
}

run_probe() {
	WAYLAND_DISPLAY=$socket_name "$probes/wayland-probe" "$@" ||
		fail_with_log "$1" "could not be measured"
}

# Turns off the panel, animations and idle timer; the scheduling is Weston's default.
measure_weston() {
	cat >"$scratch/weston.ini" <<-END
		[core]
		idle-time=0
		require-input=false
		[output]
		name=${connector#*-}
		mode=640x480
		[shell]
		locking=false
		panel-position=none
		startup-animation=none
	END
	measure_compositor weston weston --config="$scratch/weston.ini" --socket="$socket_name" \
		--backend=drm-backend.so --tty=1 --drm-device="$card" --use-pixman
}

# measure_sway NAME [CONFIGURATION LINE...]. sway refuses to run as root.
measure_sway() {
	printf '%s\n' 'output * mode 640x480' 'swaybg_command -' 'xwayland disable' "${@:2}" \
		>"$scratch/sway.conf"
	measure_compositor "$1" setpriv --reuid=nobody --regid=nogroup --clear-groups \
		env "WLR_DRM_DEVICES=/dev/dri/$card" WLR_LIBINPUT_NO_DEVICES=1 WLR_RENDERER=pixman \
		sway --config "$scratch/sway.conf"
}

clean_up() {
	local pid
	for pid in $(jobs -p); do
		kill "$pid" 2>/dev/null || true
	done
	wait
	rm -rf "$scratch"
}

(($# == 1)) || fail "give one argument, the build directory."
probes=$1/bench
[[ -x $probes/flip-floor && -x $probes/wayland-probe ]] ||
	fail "the probes are not in $probes; 'make bench' builds them."
connector=$(compgen -G '/sys/devices/platform/vkms/drm/card*/card*-Virtual-*') ||
	fail "there is no vkms display; run this through tests/guest/harness/boot."
connector=${connector##*/}
card=${connector%%-*}
for peer in seatd weston sway; do
	command -v "$peer" >/dev/null || fail "$peer is missing; 'tools/bootstrap bench' installs it."
done
"$(dirname "${BASH_SOURCE[0]}")/../../tests/guest/harness/warm" "$probes"/{flip-floor,wayland-probe} sleep

scratch=$(mktemp -d /run/peers-XXXXXX)
trap clean_up EXIT
mkfifo "$scratch/sleep_fifo" # to sleep on, without starting a program
chown nobody "$scratch"
export XDG_RUNTIME_DIR=$scratch HOME=$scratch LIBSEAT_BACKEND=seatd
# The first name that sway tries; it has no option for one.
socket_name=wayland-1
start_process seatd /run/seatd.sock env SEATD_VTBOUND=0 seatd -u nobody
