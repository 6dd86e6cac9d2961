#!/bin/bash
# boot: --systemd --timeout 880
# Upgrades a running service from the previous release's packages to those that `make deb` has built.
# shellcheck source=tests/guest/packages/common.sh
source "$(dirname "$0")/common.sh"

readonly packages=(framepace libframepace0 libframepace-pipeline0 libframepace-dev framepace-tools)
readonly config=/etc/framepace/framepaced.conf

mkdir "$SCRATCH"/{old,new}
cp "$BUILD"/release-packages/*.deb "$SCRATCH/old"
cp "$BUILD"/deb/*.deb "$SCRATCH/new"
cp "$SOURCE/tests/guest/packages/client.c" "$SCRATCH"
hide_checkout
prepare_dpkg

# get_version DIRECTORY
get_version() {
	dpkg-deb --field "$1"/framepace_*.deb Version
}

# get_daemon_version: of the running process, which may differ from the installed file.
get_daemon_version() {
	"/proc/$(get_daemon_pid)/exe" --version | cut -d ' ' -f 2
}

test_1_the_old_release_runs_a_client() {
	local flags
	dpkg --compare-versions "$(get_version old)" lt "$(get_version new)"
	install_packages old "${packages[@]}"
	printf '[plane client]\ncaution = 73\n' >>"$config"
	cp "$config" edited.conf
	systemctl enable --now framepaced
	expect_equal "$(get_version old)" "$(get_daemon_version)"

	read -ra flags < <(pkg-config --cflags --libs framepace)
	cc -o old-client client.c "${flags[@]}"
	cp /usr/lib/*/libframepace.so.0 old/
	mkfifo requests
	./old-client 5 <requests >old-client.out 2>old-client.err &
	old_client_pid=$!
	exec {requests}>requests
	echo >&"$requests"
	wait_until grep -x shown old-client.out
}

test_2_the_upgrade_restarts_the_service() {
	install_packages new "${packages[@]}"
	expect_equal "enabled active" "$(systemctl is-enabled framepaced) $(systemctl is-active framepaced)"
	expect_equal "$(get_version new)" "$(get_daemon_version)"
	expect_equal 0 "$(systemctl show --value --property NRestarts framepaced)"
	wait_until framepacectl health
}

test_3_a_client_that_was_running_gets_an_error() {
	local status=0
	echo >&"$requests"
	wait_until has_exited "$old_client_pid"
	wait "$old_client_pid" || status=$?
	expect_equal 1 "$status"
	expect_equal shown "$(<old-client.out)"
	expect_text 'see "systemctl status framepaced"' old-client.err
	LD_LIBRARY_PATH=$SCRATCH/old expect_error_message protocol ./old-client </dev/null
	expect_text restart stderr
}

test_4_the_old_program_runs_on_the_new_library() {
	coproc ./old-client
	local answer
	echo >&"${COPROC[1]}"
	read -r answer <&"${COPROC[0]}"
	expect_equal shown "$answer"
}

test_5_the_edited_configuration_is_kept_and_applied() {
	cmp edited.conf "$config"
	plane_matches client '.Caution == 73'
}

run_tests
