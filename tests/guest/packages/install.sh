#!/bin/bash
# boot: --systemd --timeout 880
# Installs, uses, reinstalls and purges the packages that `make deb` has built.
# shellcheck source=tests/guest/packages/common.sh
source "$(dirname "$0")/common.sh"

cp "$BUILD"/deb/*.deb "$SOURCE/tests/guest/packages/client.c" "$SCRATCH"
hide_checkout
core=(framepace libframepace0)
others=(libframepace-{pipeline0,dev} python3-framepace framepace-{tools,sample,view,wayland,lock})
units=(framepaced.service framepace-lock.service framepace-metrics.timer)

prepare_dpkg

# query_units is-active|is-enabled: the distinct answers.
query_units() {
	{ systemctl "$1" "${units[@]}" || true; } | sort -u
}

test_1_the_daemon_needs_no_optional_library() {
	install_packages . "${core[@]}"
	dpkg-query --show --showformat='${Depends} ${Recommends}\n' "${core[@]}" >dependencies
	ldd /usr/bin/framepace{d,ctl} >>dependencies
	! grep -iE 'sdl|cairo|dds|wayland' dependencies || fail "the daemon needs the above"
}

test_2_installing_creates_the_users_and_starts_nothing() {
	install_packages . "${others[@]}"
	expect_equal "$(printf '%s\n' *.deb | cut -d _ -f 1 | sort)" \
		"$(printf '%s\n' "${core[@]}" "${others[@]}" | sort)"
	expect_equal "disabled inactive" "$(query_units is-enabled) $(query_units is-active)"
	expect_users_to_exist
	expect_each_program_to_load
}

test_3_a_member_builds_and_runs_a_client() {
	local flags
	systemctl enable --now framepaced
	useradd --user-group --groups framepace member
	read -ra flags < <(pkg-config --cflags --libs framepace)
	cc -o /usr/local/bin/client client.c "${flags[@]}"
	expect_equal shown "$(run_as member client <<<"")"
	expect_error_message "not in the group" run_as nobody client
	read -ra flags < <(pkg-config --cflags --libs framepace-pipeline)
	cc -o staged -xc - "${flags[@]}" <<-END
		#include <framepace-pipeline.h>
		int main(void) { struct fpx_pipeline *pipeline; return fpx_pipeline_create(0, &pipeline); }
	END
	./staged
}

test_4_each_optional_package_works() {
	expect_equal True "$(run_as member python3 -c 'import framepace as f
print(f.Plane(f.Display(), "python", buffers=0).wait().token == 1)')"

	expect_status 0 run_as member framepace-run --virtual 64x64@10 -- framepace-load --frames 3 --json
	expect_json '.frames == 3' stdout

	# shellcheck disable=SC2016 # the bridge sets the variable
	run_as member env -u XDG_RUNTIME_DIR framepace-wayland --no-input -- sh -c 'test -S "$WAYLAND_DISPLAY"'

	framepace-sample --fps 1 >/dev/null &
	wait_until plane_matches sample '.Frames > 0'
	kill $!
	wait $!

	SDL_VIDEODRIVER=dummy SDL_VIDEO_DUMMY_SAVE_FRAMES=1 framepace-view --fps 1 &
	wait_until compgen -G 'SDL_window*.bmp'
	kill $!
	wait $!

	/usr/share/framepace/make-keys keys alone
	install -D -m 640 -g framepace-lock -t /etc/framepace/keys keys/alone/*
	echo 'OPTIONS=--group dome --interface lo --peer 127.0.0.1 --security /etc/framepace/keys' \
		>/etc/framepace/lock.env
	systemctl enable --now framepace-lock
	wait_until sh -c "framepacectl status --json | grep 'OwnerUid\": *$(id -u framepace-lock)\\b'"
	expect_equal 0 "$(systemctl show --value --property NRestarts framepace-lock)"
	rm -r /etc/framepace/{keys,lock.env}
}

test_5_a_client_survives_a_reinstall() {
	local old_pid
	old_pid=$(get_daemon_pid)
	coproc run_as member client
	local client_output=${COPROC[0]} client_input=${COPROC[1]} answer
	echo >&"$client_input"
	read -r answer <&"$client_output"
	install_packages . "${core[@]}"
	[[ $(get_daemon_pid) != "$old_pid" && $(get_daemon_pid) != 0 ]] || fail "the daemon was not restarted"
	expect_equal enabled "$(systemctl is-enabled framepaced)"
	echo >&"$client_input"
	read -r answer <&"$client_output"
	expect_equal shown "$answer"
	exec {client_input}>&-
}

test_6_purging_stops_it_and_leaves_no_file() {
	expect_status 0 dpkg --force-unsafe-io --purge "${core[@]}" "${others[@]}"
	expect_equal inactive "$(query_units is-active)"
	expect_equal "" "$(find /etc/{.,systemd,dbus-1} /usr/{bin,include,lib/python3/dist-packages} \
		/var/lib/systemd -maxdepth 3 -name '*framepace*')"
}

run_tests
