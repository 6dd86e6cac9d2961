#!/bin/bash
# Held and fallback images, and plane names, across restarts of a daemon that has an fd store.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# shellcheck source=tests/unattended/common.sh
source "$SOURCE/tests/unattended/common.sh"

FALLBACK_COLOR=ff00ff00

# start_service CONFIG_LINE...
start_service() {
	printf '%s\n' "$@" >"$CONFIG"
	rm -f "$SCRATCH/notify"
	python3 "$SOURCE/tests/unattended/supervisor.py" "$SCRATCH" framepaced --verbose \
		--config "$CONFIG" --virtual "64x16@60,scanout-log=$SCRATCH/scanout" \
		--virtual "64x16@60,scanout-log=$SCRATCH/second-scanout" 2>"$SCRATCH/log" &
	supervisor=$!
	wait_until is_daemon_responding
}

has_exited() {
	[[ ! -e /proc/$1 ]]
}

# signal_service SIGNAL: waits until the daemon has exited.
signal_service() {
	kill "-$1" "$(<"$SCRATCH/pid")"
	wait_until has_exited "$(<"$SCRATCH/pid")"
}

resume_service() {
	rm -f "$SCRATCH/scanout" "$SCRATCH/second-scanout"
	kill -USR1 "$supervisor"
	wait_until is_daemon_responding
}

stop_service() {
	stop_clients
	signal_service TERM
	kill "$supervisor"
	wait "$supervisor" 2>/dev/null || true
	! grep -E 'Sanitizer|runtime error' "$SCRATCH/log" || fail "a sanitizer reported an error"
}

# held_images_are NAME...
held_images_are() {
	local names
	names=$(framepacectl status --json | jq -r '[.HeldImages[].Name] | join(" ")')
	echo "$names"
	[[ $names == "$*" ]]
}

# stored_fd_count_is COUNT
stored_fd_count_is() {
	cat "$SCRATCH/store"
	[[ $(wc -l <"$SCRATCH/store") == "$1" ]]
}

# show_and_exit NAME CLIENT_OPTION...
show_and_exit() {
	start_client sleeping "$@"
	await_first_frame "$1"
	kill_client "$1"
}

create_fallback_image() {
	start_daemon --virtual 16x16@60
	start_client sleeping green color=0x00ff00
	await_first_frame green
	framepacectl screenshot "$SCRATCH/fallback.png" >/dev/null
	stop_all
}

test_held_images_keep_their_stacking_and_output() {
	local signal
	start_service "[plane "{below,above,second}$']\nwhen-stale = hold'
	start_client sleeping below color=1
	await_first_frame below
	show_and_exit above side=8 color=2
	show_and_exit second output=Virtual-2 color=3
	kill_client below
	for signal in KILL QUIT; do
		signal_service $signal
		resume_service
		wait_until scanout_has_colors 0000000{1,2}
		wait_until grep ,00000003 "$SCRATCH/second-scanout"
		held_images_are below above second >/dev/null
		wait_until stored_fd_count_is 4
	done
	framepacectl status >"$SCRATCH/status"
	expect_text "held image: above, of user $UID" "$SCRATCH/status"
	framepacectl metrics >"$SCRATCH/metrics"
	expect_text "framepace_held_images 3" "$SCRATCH/metrics"

	start_client sleeping below color=4
	wait_until scanout_has_colors 0000000{4,2}
	framepacectl remove above second
	wait_until scanout_has_colors 00000004
	wait_until held_images_are
	expect_error_message 'no held image "below"' framepacectl remove below
	kill_client below
	wait_until held_images_are below
	framepacectl remove below
	wait_until stored_fd_count_is 1
	stop_service
}

test_client_exits_while_the_daemon_is_down() {
	start_service "[plane "{exits,stays}$']\nwhen-stale = hold'
	start_client blocking exits side=16 color=1
	await_shown exits
	start_client blocking stays side=16 x=16 color=2 timeout-s=60
	await_shown stays
	signal_service KILL
	kill_client exits
	resume_service
	await_shown stays
	wait_until scanout_has_colors 0000000{1,2}
	wait_until held_images_are exits
	start_client sleeping exits side=16 color=3
	wait_until scanout_has_colors 0000000{3,2}
	stop_service
}

test_fallback_images_of_exited_and_stalled_clients() {
	create_fallback_image
	start_service "[plane "{exited,stalled}$']\n'"fallback-image = $SCRATCH/fallback.png" \
		"stall-timeout-ms = 1000" "[plane exited]" "exit-delay-ms = 0"
	show_and_exit exited side=16 color=1
	start_client sleeping stalled side=16 x=16 color=2 keep-alive=1 timeout-s=60
	await_first_frame stalled
	kill -STOP "${clients[stalled]}"
	wait_until scanout_has_colors $FALLBACK_COLOR $FALLBACK_COLOR
	for _ in 1 2; do
		signal_service KILL
		resume_service
		wait_until scanout_has_colors $FALLBACK_COLOR $FALLBACK_COLOR
		! grep ',0000000[12]$' "$SCRATCH/scanout" || fail "a stale image was shown"
	done
	kill -CONT "${clients[stalled]}"
	wait_until scanout_has_colors $FALLBACK_COLOR 00000002
	wait_until held_images_are exited
	stop_service
}

# The first frame is due after the restart hold, when a client that is gone would fall back.
test_restored_plane_with_no_frame_does_not_fall_back() {
	create_fallback_image
	start_service "[plane main]" "fallback-image = $SCRATCH/fallback.png"
	start_client timed main after-ms=60000 timeout-s=60
	wait_until has_output_since main 0 queued
	signal_service KILL
	resume_service
	wait_until plane_matches main .Name
	sleep 2.5
	! grep $FALLBACK_COLOR "$SCRATCH/scanout" || fail "the fallback image was shown"
	kill_client main
	wait_until scanout_has_colors $FALLBACK_COLOR
	stop_service
}

test_exit_delay_continues() {
	create_fallback_image
	start_service "[plane "{hidden,replaced}$']\nexit-delay-ms = 4000' \
		"fallback-image = $SCRATCH/fallback.png"
	show_and_exit hidden side=16 color=1
	show_and_exit replaced side=16 x=16 color=2
	wait_until held_images_are hidden replaced
	signal_service KILL
	resume_service
	wait_until scanout_has_colors 0000000{1,2}
	wait_until scanout_has_colors $FALLBACK_COLOR
	wait_until stored_fd_count_is 2
	stop_service
}

test_name_is_kept_during_the_restart_hold() {
	start_service "[daemon]" "restart-hold-ms = 60000"
	start_client blocking main timeout-s=60
	await_shown main
	kill -STOP "${clients[main]}"
	signal_service KILL
	resume_service
	expect_error_message "in use by process ${clients[main]}" "$HELPERS/client" sleeping main
	kill -CONT "${clients[main]}"
	await_shown main
	stop_service
}

start_bus
run_tests
