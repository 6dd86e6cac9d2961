#!/bin/bash
# boot: --time counted --timeout 850 --gpu virtio-gpu --gpu bochs
# Hotplug of monitors and devices, and loss of DRM master, under running clients.
# shellcheck source=tests/unattended/guest.sh
source "$(dirname "$0")/../unattended/guest.sh"

VKMS=$(get_device_node vkms)
OUTPUT=$(get_connector_name "$VKMS")

start_on_vkms() {
	start_daemon --device "$VKMS" --mode "$MODE"
	start_client blocking main
	await_first_frame main
	start_client sleeping still side=16 color=0x00ff00
	await_first_frame still
	start_crc_capture
}

expect_recovery() {
	await_shown main
	: >"$SCRATCH/crc"
	wait_until screen_is "$GREEN"
	output_is "$OUTPUT" NominalHertz "60 1"
	expect_status 0 framepacectl health
}

stop_capture_and_daemon() {
	stop_crc_capture
	stop_all
}

# find_daemon_fd PATTERN: the lowest matching fd. For a DRM node, that is the master's.
find_daemon_fd() {
	find "/proc/$daemon/fd" -lname "$1" -printf '%f\n' | sed -n 1p
}

restart_with_stored_fds() {
	"$HELPERS/simulate_system_event" restart "$daemon" "$(find_daemon_fd "$VKMS")" \
		"$(find_daemon_fd '*restart-state*')" \
		framepaced --verbose --config "$CONFIG" --device "$VKMS" --mode "$MODE" &
	wait "$daemon" 2>/dev/null || true
	daemon=$!
}

# Restarts are simulated, because counted time has no systemd. Its CRCs never lag or skip a frame.
test_takeover_from_a_splash_and_from_a_crash() {
	"$HELPERS/simulate_system_event" splash "$VKMS" "$MODE"
	start_crc_capture
	start_daemon --device "$VKMS" --mode "$MODE"
	sleep 3
	start_client blocking main clear-on-acquire=1
	await_first_frame main
	start_client forked tile side=8 clear-on-acquire=1
	for _ in $(seq "${KILLS:-8}"); do
		await_shown main tile
		restart_with_stored_fds
	done
	await_shown main tile
	expect_equal "$GRAY $WHITE" "$(get_crc_sequence)"
	# From the last flip of one daemon to the first new frame of the next.
	awk -F, '$7 { if (last && $7 - last > max) max = $7 - last; last = $7 }
		END { print "longest pause:", max / 1e6, "ms"; exit max > 350e6 }' "$SCRATCH/main.csv"
	stop_capture_and_daemon
}

# Version 1 was released. The small plane reconnects first, and alone it would leave black pixels.
test_unknown_restart_state_causes_no_black_refresh() {
	start_daemon --device "$VKMS" --mode "$MODE"
	start_client blocking main
	await_first_frame main
	start_client blocking tile side=8
	await_first_frame tile
	start_crc_capture
	kill -STOP "${clients[main]}"
	set_state_version "/proc/$daemon/fd/$(find_daemon_fd '*restart-state*')" 1
	restart_with_stored_fds 2>"$SCRATCH/log"
	wait_until grep "discarding the restart state of version 1" "$SCRATCH/log"
	wait_until plane_matches tile '.Buffers == 3'
	sleep 0.3
	kill -CONT "${clients[main]}"
	await_shown main tile
	expect_equal "$WHITE" "$(get_crc_sequence)"
	expect_equal tty8 "$(</sys/class/tty/tty0/active)"
	stop_capture_and_daemon
	expect_equal tty1 "$(</sys/class/tty/tty0/active)"
}

test_deadline_calibration_can_be_disabled() {
	printf '[output]\ndeadline-calibration = no\nblocking-commits = no\n' >"$CONFIG"
	start_on_vkms
	sleep 2
	# At least half of the 16667 us refresh.
	output_is "$OUTPUT" LatchMarginUSec '8[4-9][0-9]{2}|9[0-9]{3}|1[0-4][0-9]{3}'
	output_is "$OUTPUT" MissedCommits 0
	: >"$CONFIG"
	reload
	expect_recovery
	wait_until output_is "$OUTPUT" LatchMarginUSec '[0-7]?[0-9]{1,3}'
	stop_capture_and_daemon
}

test_unplug_and_flap() {
	local flap held
	start_on_vkms
	held=$(count_framebuffers vkms)
	set_connector_status "$OUTPUT" off
	await_headless main
	sleep 10
	expect_error_message "no monitor is connected" framepacectl health
	set_connector_status "$OUTPUT" on
	expect_recovery
	for flap in 0.05 0.15; do
		for _ in {1..20}; do
			set_connector_status "$OUTPUT" off
			sleep $flap
			set_connector_status "$OUTPUT" on
			sleep $flap
		done
		sleep 1
		expect_recovery
	done
	expect_equal "$held" "$(count_framebuffers vkms)"
	stop_capture_and_daemon
}

test_unplug_is_detected_during_continuous_uevents() {
	start_on_vkms
	while :; do
		set_connector_status "$OUTPUT" off
		sleep 0.02
	done &
	await_headless main
	kill $!
	set_connector_status "$OUTPUT" on
	expect_recovery
	stop_capture_and_daemon
}

test_no_monitor_at_the_start() {
	printf '[output %s]\ndelay-us = 0\n' HDMI-1 "$OUTPUT" >"$CONFIG"
	set_connector_status "$OUTPUT" off
	start_daemon --device "$VKMS" --mode "$MODE"
	expect_equal tty8 "$(</sys/class/tty/tty0/active)"
	start_client blocking main color=0x00ff00
	await_headless main
	set_connector_status "$OUTPUT" on
	await_shown main
	start_crc_capture
	expect_recovery
	plane_matches main '.Placement == "direct"' >/dev/null
	expect_equal "framepaced: [output HDMI-1] has no effect; the outputs are $OUTPUT" \
		"$(grep "no effect" "$SCRATCH/log")"
	stop_capture_and_daemon
}

test_bad_link_causes_a_modeset() {
	BAD_LINK=$SCRATCH/bad LD_PRELOAD=$HELPERS/bad_link.so start_on_vkms
	set_connector_status "$OUTPUT" on
	sleep 0.5
	expect_equal "$GREEN" "$(get_crc_sequence | awk '{ print $NF }')"
	[[ $(get_crc_sequence) != *modeset* ]] || fail "an event alone set the mode"
	touch "$SCRATCH/bad"
	set_connector_status "$OUTPUT" on
	wait_until test ! -e "$SCRATCH/bad"
	await_shown main
	[[ $(get_crc_sequence) == *modeset* ]] || fail "the mode was not set again"
	expect_recovery
	stop_capture_and_daemon
}

test_power_with_presents_queued() {
	start_on_vkms
	start_client timed queued after-ms=1000 side=1
	wait_until grep queued "$SCRATCH/queued.csv"
	call_on_output set-property "$OUTPUT" Powered b false
	expect_text "active=0" /sys/kernel/debug/dri/vkms/state
	wait "${clients[queued]}"
	unset "clients[queued]"
	expect_equal 2 "$(grep -c ',not shown,output off,none,' "$SCRATCH/queued.csv")"
	framepacectl stats --json main >"$SCRATCH/before"
	sleep 10
	plane_matches main ".Misses == $(jq .Misses "$SCRATCH/before") and .Frames > 590" >/dev/null
	call_on_output set-property "$OUTPUT" Powered b true
	expect_recovery
	stop_capture_and_daemon
}

test_set_mode() {
	start_on_vkms
	expect_error_message "has no mode 123x45" call_on_output call "$OUTPUT" SetMode s 123x45
	expect_error_message "choose another mode" call_on_output call "$OUTPUT" SetMode s "$TOO_WIDE"
	expect_recovery
	call_on_output call "$OUTPUT" SetMode s "$(make_small_modeline 32 20 50)"
	await_shown main
	output_is "$OUTPUT" Width 32
	sleep 1
	plane_matches main '.FramesPerSecond | . > 49 and . < 51' >/dev/null
	reload
	expect_recovery
	stop_capture_and_daemon
}

test_master_is_lost_for_five_seconds() {
	start_on_vkms
	"$HELPERS/simulate_system_event" drop-master "$daemon" "$(find_daemon_fd "$VKMS")"
	"$HELPERS/simulate_system_event" desktop "$VKMS" >/dev/null &
	await_headless main
	sleep 5
	expect_error_message "another program is the DRM master" framepacectl health
	output_is "$OUTPUT" LastFlipAgeUSec '[56][0-9]{6}'
	kill $!
	expect_recovery
	stop_capture_and_daemon
}

# No black refresh between two clients, and no held image of a never-stale plane.
test_between_two_clients() {
	printf '[plane held]\nwhen-stale = hold\n[plane alarm]\nnever-stale = yes\n' >"$CONFIG"
	start_daemon --device "$VKMS" --mode "$MODE"
	start_client blocking first
	await_first_frame first
	start_crc_capture
	stop_clients
	sleep 0.5
	start_client blocking held color=0x00ff00
	await_first_frame held
	kill_client held
	sleep 5
	start_client blocking held
	await_first_frame held
	start_client blocking alarm color=0x00ff00
	await_first_frame alarm
	kill_client alarm
	sleep 0.1
	expect_equal "$WHITE $GREEN $WHITE $GREEN $WHITE" "$(get_crc_sequence)"
	stop_capture_and_daemon
}

holds_no_device() {
	[[ -z $(find_daemon_fd '/dev/dri/*') ]]
}

test_driver_bind_and_unbind() {
	local driver=/sys/bus/pci/drivers/virtio-pci device name
	device=$(get_device_node virtio-pci)
	device=$(realpath "/sys/class/drm/${device##*/}/device")
	printf '[daemon]\ndevice = %s\n[output]\nmode = %s\n' "$SCRATCH/by-path" \
		"$(make_small_modeline 64 64 10)" >"$CONFIG"
	echo "${device##*/}" >$driver/unbind
	start_daemon
	start_client blocking main side=16
	for _ in 1 2; do
		await_headless main
		expect_error_message "not reaching" framepacectl health
		echo "${device##*/}" >$driver/bind
		ln -sf "$(get_device_node virtio-pci)" "$SCRATCH/by-path"
		await_shown main
		name=$(get_connector_name "$(get_device_node virtio-pci)")
		output_is "$name" Width 64
		echo "${device##*/}" >$driver/unbind
	done
	await_headless main
	wait_until holds_no_device
	stop_all
	echo "${device##*/}" >$driver/bind
}

test_suspend() {
	local node
	echo devices >/sys/power/pm_test
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	for node in "$VKMS" "$(get_device_node bochs-drm)"; do
		start_daemon --device "$node" --mode "$(make_small_modeline 64 64 60)"
		start_client blocking main side=16
		await_first_frame main
		echo freeze >/sys/power/state
		await_shown main
		sleep 2
		plane_matches main '.FramesPerSecond > 58' >/dev/null
		expect_status 0 framepacectl health
		stop_all
	done
}

warm_shell_commands
start_bus
# The splash test needs the device in its boot state, so it is first. The suspend test must be last.
TESTS=${TESTS:-test_takeover_from_a_splash_and_from_a_crash
	$(compgen -A function test_ | grep -v -e takeover -e suspend) test_suspend} run_tests
