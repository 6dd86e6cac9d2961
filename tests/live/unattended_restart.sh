#!/bin/bash
# Restarts of the daemon and of the bus under running clients, and reloads of the configuration.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# shellcheck source=tests/unattended/common.sh
source "$SOURCE/tests/unattended/common.sh"

display=(--virtual "64x16@60,scanout-log=$SCRATCH/scanout")

test_every_client_style_reconnects() {
	local style x=0 signal
	start_daemon "${display[@]}"
	for style in blocking polling forked sleeping; do
		start_client "$style" "$style" side=16 x=$((16 * x++)) color=$x timeout-s=60
		await_first_frame "$style"
	done
	start_client clock clock timeout-s=60
	await_line tick clock
	for signal in KILL QUIT TERM KILL; do
		kill "-$signal" "$daemon"
		wait "$daemon" 2>/dev/null || [[ $signal == KILL ]]
		await_line tick clock
		start_daemon "${display[@]}"
		await_shown blocking polling forked
		wait_until scanout_has_colors 0000000{1,2,3,4}
		wait_until plane_matches clock '.Ticks > 0'
	done
	for style in blocking polling forked; do
		awk -F, '$1 != NR { exit 1 }' "$SCRATCH/$style.csv" || fail "$style lacks a result"
	done
	stop_all
}

test_the_reconnect_timeout_starts_when_the_daemon_dies() {
	start_daemon "${display[@]}"
	start_client clock clock timeout-s=3
	await_line tick clock
	kill -STOP "$daemon"
	sleep 4.2
	kill_daemon
	sleep 0.1
	await_line tick clock

	local status=0
	wait "${clients[clock]}" || status=$?
	expect_equal 1 "$status"
	clients=()
}

test_stale_image_is_not_restored() {
	printf '[plane %s]\n%s\n' stalled 'stall-timeout-ms = 1500' alarm 'never-stale = yes' >"$CONFIG"
	start_daemon "${display[@]}"
	start_client blocking back side=16 color=1 timeout-s=60
	start_client sleeping stalled side=16 x=16 color=2 timeout-s=60
	wait_until plane_matches stalled .Stalled
	start_client sleeping alarm side=16 x=32 color=3 timeout-s=60
	await_first_frame alarm
	kill_daemon
	start_daemon "${display[@]}"
	wait_until plane_matches stalled .Stalled
	wait_until plane_matches alarm .Stalled
	await_shown back
	! grep ',0000000[23]$' "$SCRATCH/scanout" || fail "a stale image was shown after the restart"
	stop_all
}

test_keep_alive_requests_redraw_of_never_stale_plane() {
	start_daemon "${display[@]}"
	start_client sleeping alarm never-stale=1 keep-alive=1 color=3 timeout-s=60
	await_first_frame alarm
	kill_daemon
	start_daemon "${display[@]}"
	wait_until scanout_has_colors 00000003
	stop_all
}

# expect_state_after_restart STATE: starts a daemon that inherits $SCRATCH/edited, then resets it.
expect_state_after_restart() {
	LISTEN_FDS=1 LISTEN_FDNAMES=notes bash -c 'LISTEN_PID=$$ exec "$@"' - \
		framepaced --verbose --config "$CONFIG" "${display[@]}" 3<>"$SCRATCH/edited" 2>"$SCRATCH/log" &
	daemon=$!
	wait_until is_daemon_responding
	output_is Virtual-1 State "$1"
	kill_daemon
	cp "$SCRATCH/state" "$SCRATCH/edited"
}

test_restart_state_of_another_version_or_size_is_discarded() {
	local version size
	start_daemon "${display[@]}"
	call_on_output set-property Virtual-1 Powered b false
	tee "$SCRATCH/edited" <"$(find "/proc/$daemon/fd" -lname '*restart-state*')" >"$SCRATCH/state"
	kill_daemon
	expect_state_after_restart "powered off"
	for version in 1 255; do
		set_state_version "$SCRATCH/edited" $version
		expect_state_after_restart on
		expect_text "discarding the restart state of version $version " "$SCRATCH/log"
	done
	for size in +8 -8 0; do
		truncate --size=$size "$SCRATCH/edited"
		expect_state_after_restart on
	done
}

test_overrides_are_restored() {
	start_daemon "${display[@]}"
	start_client blocking main timeout-s=60
	await_shown main
	framepacectl set main --fps 20 --period 2 --phase lock --caution 90
	for _ in 1 2; do
		kill_daemon
		start_daemon "${display[@]}"
		await_shown main
		wait_until plane_matches main \
			'(.IntervalUSec / 1000 | round) == 50 and .Period == 2 and .Phase == "lock" and .Caution == 90'
	done
	framepacectl set main --reset
	kill_daemon
	start_daemon "${display[@]}"
	await_shown main
	wait_until plane_matches main '.Automatic and .Caution == 90'
	stop_all
}

# This daemon has no fd store, so it cannot keep the name for its first owner.
test_client_whose_name_was_taken_keeps_running() {
	printf '[plane main]\ncaution = 80\n' >"$CONFIG"
	start_daemon "${display[@]}"
	start_client blocking main side=16 color=1 timeout-s=60
	await_shown main
	kill -STOP "${clients[main]}"
	kill_daemon
	start_daemon "${display[@]}"
	"$HELPERS/client" sleeping main side=16 x=16 color=2 >/dev/null &
	clients[newcomer]=$!
	wait_until scanout_has_colors 00000002
	kill -CONT "${clients[main]}"
	wait_until scanout_has_colors 0000000{1,2}
	wait_until plane_matches main~2 ".OwnerPid == ${clients[main]} and .Caution == 80"
	stop_all
}

test_signals_do_not_interrupt_a_request() {
	start_daemon "${display[@]}"
	start_client blocking ticking signal-us=200
	await_first_frame ticking
	stop_all
}

test_the_bus_restarts() {
	start_daemon "${display[@]}"
	start_client blocking old side=16
	await_shown old
	stop_bus
	wait_until grep "lost the connection to the bus" "$SCRATCH/log"
	await_shown old
	start_bus
	wait_until is_daemon_responding
	start_client blocking new side=16 x=16
	await_shown old new
	stop_all
}

test_reload() {
	start_daemon "${display[@]}"
	start_client blocking main
	await_shown main
	printf '[output]\nrotation = 90\n[plane main]\ncaution = 80\n' >"$CONFIG"
	reload
	output_is Virtual-1 Width 16
	plane_matches main '.Caution == 80' >/dev/null
	await_shown main

	printf '[output]\nrotation = 0\nrotashun = 0\n' >"$CONFIG"
	expect_error_message "$CONFIG:3: \"rotashun\" is not a known key" reload
	expect_error_message "$CONFIG:3:" framepaced --check-config --config "$CONFIG"
	output_is Virtual-1 Width 16

	printf '[output]\nrotation = 0\n[plane a]\nwhen-stale = fallback\n' >"$CONFIG"
	expect_error_message "no fallback-image" framepaced --check-config --config "$CONFIG"
	expect_error_message "no fallback-image" reload
	output_is Virtual-1 Width 16

	: >"$CONFIG"
	kill -HUP "$daemon"
	wait_until output_is Virtual-1 Width 64
	await_shown main
	stop_all
}

test_section_for_another_output_is_reported_once() {
	printf '[output %s]\nrotation = 90\nexact = no\n' HDMI-1 virtual-1 >"$CONFIG"
	start_daemon "${display[@]}"
	call_on_output call Virtual-1 SetMode s 32x32@50
	expect_equal "framepaced: [output HDMI-1] has no effect; the outputs are Virtual-1" \
		"$(grep "no effect" "$SCRATCH/log")"
	printf '[output DP-2]\nrotation = 90\n' >"$CONFIG"
	reload
	expect_text "[output DP-2] has no effect" "$SCRATCH/log"
	stop_all
}

# check_stale_policy POLICY COLOR...: the colors that are expected after a stall and after an exit.
check_stale_policy() {
	printf '[plane p]\nwhen-stale = %s\nexit-delay-ms = 100\nstall-timeout-ms = 300\n' "$1" >"$CONFIG"
	[[ $1 != fallback ]] || echo "fallback-image = $SCRATCH/fallback.png" >>"$CONFIG"
	start_daemon "${display[@]}"
	start_client sleeping p color=5 keep-alive=1
	wait_until scanout_has_colors 00000005
	kill -STOP "${clients[p]}"
	wait_until plane_matches p .Stalled
	sleep 0.2
	wait_until scanout_has_colors "${@:2}"
	kill -CONT "${clients[p]}"
	wait_until scanout_has_colors 00000005
	kill_client p
	sleep 0.4
	wait_until scanout_has_colors "${@:2}"
	start_client blocking p color=6
	wait_until scanout_has_colors 00000006
	stop_all
}

test_stale_policies() {
	start_daemon "${display[@]}"
	start_client sleeping green color=0x00ff00
	await_first_frame green
	framepacectl screenshot "$SCRATCH/fallback.png" >/dev/null
	stop_all
	check_stale_policy hide
	check_stale_policy hold 00000005
	check_stale_policy fallback ff00ff00
}

start_bus
run_tests
