#!/bin/bash
# boot: --time counted --timeout 850 --gpu virtio-gpu --gpu bochs --gpu bochs
# shellcheck disable=SC2119
# Several devices and outputs in one daemon.
# shellcheck source=tests/unattended/guest.sh
source "$(dirname "$0")/../unattended/guest.sh"

VKMS=$(get_device_node vkms)
VIRTIO=$(get_device_node virtio-pci)
ONE=$(get_connector_name "$VIRTIO" 0)
TWO=$(get_connector_name "$VIRTIO" 1)

# Both devices have a first Virtual connector, whatever its global name is.
write_config() {
	printf '%s\n' "[daemon]" "connector = left $TWO desk" "[output]" "mode = $MODE" \
		"[output left]" "device = $VIRTIO" "port = Virtual-1" "mode = $WIDE" \
		"[output $TWO]" "mode = $WIDE" "position = +64+0" "rotation = 90" \
		"[output desk]" "device = $VKMS" "port = Virtual-1" "$@" >"$CONFIG"
}
WIDE=$(make_small_modeline 64 32 60)

start_clients_on_all_outputs() {
	start_daemon
	start_client blocking a
	start_client blocking b "output=$TWO"
	start_client blocking c output=desk color=0x808080
}

count_active_virtio_crtcs() {
	grep -c 'active=1' "/sys/kernel/debug/dri/$(stat -c %Lr "$VIRTIO")/state" || true
}

# expect_undisturbed NAME COMMAND...: the output of client NAME stays enabled during COMMAND.
# On vkms, flips must also be at most 55 ms apart; the guest has one CPU, so one frame may be late.
expect_undisturbed() {
	local from
	await_shown "$1"
	from=$(wc -l <"$SCRATCH/$1.csv")
	"${@:2}"
	await_shown "$1"
	awk -F, -v from="$from" 'NR >= from && ($2 == "not shown" ||
			($5 != "stand-in" && $7 && last && $7 - last > 55e6)) { print; exit 1 }
		$7 { last = $7 }' "$SCRATCH/$1.csv" || fail "$1 was disturbed"
}

test_per_output_settings_and_joint_modeset() {
	write_config
	dmesg -C
	echo 0x10 >/sys/module/drm/parameters/debug
	start_daemon
	echo 0 >/sys/module/drm/parameters/debug
	# From the DRM debug log, the largest number of CRTCs that one commit enabled.
	expect_equal 2 "$(dmesg | awk '/virtio.* committing / { if (max < on) max = on; on = 0 }
		/virtio.* enabling \[CRTC/ { on++ } END { print (max > on ? max : on) }')"
	start_client blocking a
	start_client blocking b "output=$TWO"
	await_shown a b
	plane_matches a '.Output == "left"' >/dev/null
	output_is "$TWO" Width 32
	output_is "$TWO" Position "64 0"
	output_is "$TWO" PhaseUSec "-?[01]"
	output_is desk Driver vkms
	expect_equal 3 "$(cat "/proc/$daemon"/task/*/comm | grep -cx frame)"
	stop_all
}

replug_and_power_cycle() {
	set_connector_status "$ONE" off
	await_headless a
	expect_error_message "not reaching left" framepacectl health
	expect_equal 1 "$(count_active_virtio_crtcs)"
	set_connector_status "$ONE" on
	await_shown a
	call_on_output set-property left Powered b false
	call_on_output set-property left Powered b true
	await_shown a
}

test_hotplug_does_not_disturb_other_outputs() {
	write_config
	start_clients_on_all_outputs
	sleep 2
	expect_undisturbed b expect_undisturbed c replug_and_power_cycle
	stop_all
}

# reconfigure_output NAME: unplugs and plugs it, changes its mode, and restores that by a reload.
reconfigure_output() {
	set_connector_status "$1" off
	await_headless b
	set_connector_status "$1" on
	await_shown b
	call_on_output call "$1" SetMode s 800x600
	await_shown b
	reload
	await_shown b
}

# all_frame_threads_have_priority PRIORITY
all_frame_threads_have_priority() {
	awk -v priority="$1" '$2 == "(frame)" { count++; mismatch_count += $40 != priority }
		END { exit !count || mismatch_count }' "/proc/$daemon"/task/*/stat
}

# bochs has no vblank, so any delay of a commit is visible. It copies each new buffer to VRAM.
test_another_device_misses_no_frame() {
	local cards=(/sys/bus/pci/drivers/bochs-drm/*/drm/card?) steady changing first_line
	steady=$(get_connector_name "${cards[0]}")
	changing=$(get_connector_name "${cards[1]}")
	printf '%s\n' "[daemon]" "connector = $steady $changing" "realtime-priority = 40" \
		"[output $steady]" "mode = 640x480" >"$CONFIG"
	start_daemon
	start_client blocking a
	local client_prefix=(chrt --other 0)
	start_client blocking b "output=$changing"
	await_shown a b
	sleep 1
	first_line=$(wc -l <"$SCRATCH/a.csv")
	reconfigure_output "$changing"
	reconfigure_output "$changing"
	await_shown a
	awk -F, -v first_line="$first_line" 'NR > first_line && ($2 != "shown" || $6 != refresh + 1) { print; exit 1 }
		{ refresh = $6 }' "$SCRATCH/a.csv" || fail "client a missed a refresh"
	wait_until all_frame_threads_have_priority 40
	stop_all
}

test_default_output_waits_for_its_monitor() {
	write_config
	set_connector_status "$ONE" off
	start_clients_on_all_outputs
	await_shown b c
	await_headless a
	set_connector_status "$ONE" on
	await_shown a
	plane_matches a '.Output == "left" and .Placement == "direct"' >/dev/null
	stop_all
}

test_forced_on() {
	write_config "[output left]" "forced-on = yes"
	set_connector_status "$ONE" off
	start_clients_on_all_outputs
	await_shown a
	expect_undisturbed a eval "set_connector_status $ONE on; sleep 0.3; set_connector_status $ONE off; sleep 0.3"
	set_connector_status "$ONE" on
	stop_all
}

test_reload() {
	write_config "gamma = 0.1:1:0.1"
	start_daemon
	start_client blocking b "output=$TWO"
	start_client blocking c output=desk color=0x10ff10
	await_shown b c
	start_crc_capture
	wait_until screen_is "$GREEN"
	write_config
	expect_undisturbed b reload
	await_shown c
	! screen_is "$GREEN" || fail "the gamma table was not reset"

	write_config "mode = $TOO_WIDE"
	expect_error_message "choose another mode" reload
	await_shown c
	output_is desk Width 16
	write_config "[daemon]" "connector = DP-1"
	expect_error_message "restart the daemon" reload
	stop_crc_capture
	stop_all
}

warm_shell_commands
set_connector_status "$TWO" on
start_bus
# The joint modeset test needs the CRTCs disabled, as they are at boot, so it is first.
TESTS=${TESTS:-test_per_output_settings_and_joint_modeset
	$(compgen -A function test_ | grep -v joint_modeset)} run_tests
