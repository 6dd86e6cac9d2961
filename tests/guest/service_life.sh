#!/bin/bash
# boot: --systemd --gpu virtio-gpu --timeout 800
# The life cycle of the installed service. Each step starts in the state that the previous one left.
# shellcheck source=tests/unattended/service.sh
source "$(dirname "$0")/../unattended/service.sh"

KEY_ENTER=28 KEY_LEFTCTRL=29 KEY_A=30 KEY_LEFTALT=56 KEY_F1=59 KEY_F8=66

console_is() {
	[[ $(</sys/class/tty/tty0/active) == "$1" ]]
}

has_logged() {
	journalctl -o cat _SYSTEMD_UNIT=framepaced.service "${@:2}" | grep -- "$1"
}

step_take_over_from_splash() {
	"$HELPERS/simulate_system_event" splash "$VKMS" "$MODE"
	start_crc_capture
	systemctl start framepaced
	output_is "$OUTPUT" Realtime true
	replace_daemon KILL
	start_client blocking main timeout-s=90
	wait_until screen_is "$WHITE"
	expect_equal "$GRAY $WHITE" "$(get_color_sequence)"
	wait_until plane_matches main '.Placement == "direct" and .OwnerUid == 4242'
}

step_check_permissions() {
	expect_error_message 'user 4243 is not in the group framepace; add it with "usermod' \
		setpriv --reuid 4243 --regid 4243 --clear-groups "$HELPERS/client" blocking unauthorized
	expect_error_message "Access denied" "${client_prefix[@]}" busctl set-property \
		org.framepace.Scheduler1 "/org/framepace/Scheduler1/output/${OUTPUT//-/_2d}" \
		org.framepace.Scheduler1.Output Powered b false
	"${client_prefix[@]}" framepacectl health
	framepacectl screenshot "$SCRATCH/screen.png"
}

step_restart_with_no_black_refresh() {
	start_client forked tile side=12 timeout-s=90
	await_first_frame tile
	systemctl restart framepaced
	await_shown main tile
	install "$BUILD/bin/framepaced" /usr/local/bin/new
	mv /usr/local/bin/{new,framepaced}
	systemctl restart framepaced
	await_shown main tile
	expect_equal "$GRAY $WHITE" "$(get_color_sequence)"
	check_repeated_kills 2
}

step_reload() {
	write_config "[plane main]" "caution = 80"
	systemctl reload framepaced
	write_config "rotation = 45"
	expect_error_message "failed" systemctl reload framepaced
	wait_until has_logged "$CONFIG:5: " FRAMEPACE_FAULT=setup PRIORITY=3
	plane_matches main '.Caution == 80' >/dev/null
	write_config
	expect_equal "$WHITE" "$(get_color_sequence)"
}

# Marks the running daemon's restart state as version 1, which the next daemon discards.
invalidate_restart_state() {
	set_state_version "$(find "/proc/$(get_daemon_pid)/fd" -lname '*restart-state*')" 1
}

step_discard_unknown_restart_state() {
	invalidate_restart_state
	systemctl restart framepaced
	await_shown main tile
	wait_until has_logged "discarding the restart state of version 1"
	expect_equal "$WHITE 2" "$(get_color_sequence) $(get_unit_property NFileDescriptorStore)"
	console_is tty8
}

step_restart_bus() {
	local pid
	pid=$(get_daemon_pid)
	kill -KILL "$(systemctl show --value -p MainPID dbus)"
	wait_until has_logged "reconnected to the bus"
	framepacectl health
	expect_equal "$pid $WHITE" "$(get_daemon_pid) $(get_color_sequence)"
}

# Runs after a restart, so the DRM fd comes from the fd store.
step_switch_vt_to_desktop() {
	local line
	exec 5</dev/tty1
	console_is tty8
	"$HELPERS/simulate_system_event" type $KEY_A $KEY_ENTER
	"$HELPERS/simulate_system_event" type $KEY_LEFTCTRL $KEY_LEFTALT $KEY_F1
	wait_until console_is tty1
	"$HELPERS/simulate_system_event" desktop "$VKMS" >"$SCRATCH/desktop" &
	wait_until grep master "$SCRATCH/desktop"
	await_headless main
	"$HELPERS/simulate_system_event" type $KEY_A $((KEY_A + 1)) $KEY_ENTER
	read -r -t 60 -u 5 line
	expect_equal as "$line"

	replace_daemon KILL
	console_is tty1
	output_is "$OUTPUT" State "another virtual terminal is active"
	output_is "$OUTPUT" Width 16
	"$HELPERS/simulate_system_event" type $KEY_LEFTCTRL $KEY_LEFTALT $KEY_F8
	wait_until output_is "$OUTPUT" State "another program is the DRM master.*"
	kill $!
	await_shown main tile
	wait_until screen_is "$WHITE"
}

# The connector's name was in the discarded state, so the output is "none" until it is enabled.
step_discard_restart_state_on_inactive_vt() {
	"$HELPERS/simulate_system_event" type $KEY_LEFTCTRL $KEY_LEFTALT $KEY_F1
	await_headless main
	invalidate_restart_state
	replace_daemon KILL
	console_is tty1
	output_is none State "another virtual terminal is active"
	"$HELPERS/simulate_system_event" type $KEY_LEFTCTRL $KEY_LEFTALT $KEY_F8
	await_shown main tile
	wait_until screen_is "$WHITE"
}

step_keep_mode_and_power_across_restart() {
	call_on_output call "$OUTPUT" SetMode s "$(make_small_modeline 24 16 10)"
	call_on_output set-property "$OUTPUT" Powered b false
	replace_daemon KILL
	output_is "$OUTPUT" State "powered off"
	await_headless main
	call_on_output set-property "$OUTPUT" Powered b true
	output_is "$OUTPUT" Width 24
	systemctl reload framepaced
	output_is "$OUTPUT" Width 16
	await_shown main tile
}

# The client keeps running, so only the kernel can have removed its plane.
check_alarm_removed_after_signal() {
	start_client blocking alarm never-stale=1 color=0x00ff00 timeout-s=90
	wait_until screen_is "$GREEN"
	stop_crc_capture
	start_crc_capture
	replace_daemon "$1"
	await_shown alarm main
	[[ $(get_color_sequence) == "$GREEN $WHITE"* ]] || fail "the screen showed $(get_color_sequence)"
	kill_client alarm
	wait_until screen_is "$WHITE"
}

step_remove_never_stale_plane_with_daemon() {
	check_alarm_removed_after_signal KILL
	check_alarm_removed_after_signal STOP
	wait_until sh -c 'journalctl -o cat -u framepaced | grep "Watchdog timeout"'
}

step_keep_held_image_with_no_black_refresh() {
	write_config "[plane held]" "when-stale = hold"
	systemctl reload framepaced
	start_client sleeping held color=0x00ff00 timeout-s=90
	wait_until screen_is "$GREEN"
	stop_crc_capture
	start_crc_capture
	replace_daemon KILL
	await_shown main
	kill_client held
	systemctl restart framepaced
	await_shown main
	expect_equal "$GREEN 3" "$(get_color_sequence) $(get_unit_property NFileDescriptorStore)"
	"${client_prefix[@]}" framepacectl remove held
	wait_until screen_is "$WHITE"
}

step_restore_console_at_stop() {
	local line
	stop_clients
	systemctl stop framepaced
	expect_equal "success 0" "$(get_unit_property Result) $(get_unit_property NFileDescriptorStore)"
	wait_until console_is tty1
	"$HELPERS/simulate_system_event" type $KEY_A $KEY_ENTER
	read -r -t 60 -u 5 line
	expect_equal a "$line"
	stop_crc_capture
	"$HELPERS/simulate_system_event" splash "$VKMS" "$MODE"
}

step_restart_with_several_outputs() {
	local virtio
	virtio=$(get_device_node virtio-pci)
	set_connector_status "$(get_connector_name "$virtio" 1)" on
	"$HELPERS/simulate_system_event" desktop "$VKMS" >"$SCRATCH/desktop" &
	wait_until grep master "$SCRATCH/desktop"
	write_config "mode = $(make_small_modeline 32 32 10)" "[output $OUTPUT]" "mode = $MODE" "[daemon]" \
		"connector = $OUTPUT $(get_connector_name "$virtio" 0) $(get_connector_name "$virtio" 1)"
	systemctl start framepaced
	kill $!
	start_client blocking main timeout-s=90
	start_client blocking other "output=$(get_connector_name "$virtio" 1)" timeout-s=90
	await_shown main other
	start_crc_capture
	for _ in 1 2; do
		replace_daemon KILL
		await_shown main other
	done
	expect_equal "$WHITE 6" "$(get_color_sequence) $(get_unit_property NFileDescriptorStore)"
	stop_crc_capture
	stop_clients
	systemctl stop framepaced
}

step_fail_watchdog_when_flips_stop() {
	local fault
	for fault in lost-flip hang; do
		systemd-run -q -u $fault -p Type=notify -p WatchdogSec=2 -p LimitCORE=0 \
			/usr/local/bin/framepaced --virtual 16x16@60,faults=$fault@1-1000000
		wait_until sh -c "systemctl show -p Result $fault | grep =watchdog"
	done
	wait_until sh -c "journalctl -o cat FRAMEPACE_FAULT=driver | grep 'stopped flipping'"
}

install_service
TESTS=$(sed -nE 's/^(step_[a-z_]+)\(\).*/\1/p' "$0") run_tests
