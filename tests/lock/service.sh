#!/bin/bash
# boot: --systemd --timeout 800
# The installed framepace-lock.service, set up as docs/cluster.md says. Its peer is on the loopback,
# with a private daemon.
# shellcheck source=tests/unattended/service.sh
source "$(dirname "$0")/../unattended/service.sh"

has_logged() {
	journalctl -o cat -u framepace-lock | grep -- "$1"
}

get_unit_property() {
	systemctl show --value -p "$1" framepace-lock
}

is_linked() {
	plane_matches "framepace-lock-$(get_unit_property MainPID)-0" true
}

# set_options OPTION...: the timeout allows for an emulated CPU.
set_options() {
	echo "OPTIONS=--group dome --interface lo --peer 127.0.0.1:7400 --timeout 1s $*" >/etc/framepace/lock.env
}

# start_peer OPTION...
start_peer() {
	framepace-run --virtual 16x16@10 -- framepace-lock --group dome --interface lo --port 7400 \
		--peer 127.0.0.1:7390 --timeout 1s "$@" 2>peer.log &
	peer=$!
}

stop_peer() {
	kill "$peer"
	wait "$peer"
}

test_1_it_joins_at_realtime_priority() {
	set_options --node left
	systemctl enable --now framepace-lock
	start_peer --node centre
	wait_until has_logged "centre/Virtual-1 joined"
	wait_until grep "left/$OUTPUT joined" peer.log
	expect_equal "$(id -u framepace-lock)" "$(stat -c %u "/proc/$(get_unit_property MainPID)")"
	chrt --all-tasks --pid "$(get_unit_property MainPID)" >policies
	expect_text SCHED_FIFO policies
}

test_2_it_carries_the_votes_of_another_user_after_a_restart_of_the_daemon() {
	systemctl restart framepaced
	wait_until is_linked
	"${client_prefix[@]}" /usr/local/tests/lock/frame_number_client view 1000 0 &
	wait_until plane_matches view '.Frames > 60'
	kill $!
	systemctl stop framepace-lock
	expect_equal success "$(get_unit_property Result)"
	wait_until grep "left/$OUTPUT left" peer.log
	stop_peer
	grep -E ' of [1-9][0-9]* votes' peer.log
}

test_3_wrong_options_are_not_tried_again() {
	set_options --copies 99
	systemctl start framepace-lock
	wait_until systemctl is-failed framepace-lock
	expect_equal 2 "$(get_unit_property ExecMainStatus)"
}

test_4_it_reads_its_keys() {
	/usr/local/share/framepace/make-keys keys left right
	install -D -m 640 -g framepace-lock -t /etc/framepace/keys keys/left/*
	set_options --node left --security /etc/framepace/keys
	systemctl restart framepace-lock
	start_peer --node right --security keys/right
	wait_until has_logged "right/Virtual-1 joined"
	stop_peer
}

install_service
install -t /usr/local/bin "$BUILD/bin/framepace-lock"
install -D -t /usr/local/tests/lock "$BUILD/tests/lock/frame_number_client"
make -s -C "$SOURCE" -f systemd/build.mk -f tools/framepace-lock/build.mk PREFIX=/usr/local install-lock
systemd-sysusers
systemctl daemon-reload
systemctl start framepaced
trap 'journalctl -o cat -u framepace-lock; clean_up' EXIT
cd "$SCRATCH" || exit
run_tests
