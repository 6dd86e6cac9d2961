# shellcheck shell=bash
# For the guests that install framepace, from packages or with make. Source it first.

# shellcheck source=tests/support/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/checks.sh"

[[ -d /run/guest ]] || fail "this installs framepace, so it runs only in the guest"
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin # nothing may come from the build directory
WAIT_SECONDS=120
programs=(framepace{d,ctl,-{load,lock,run,sample,view,wayland}})

hide_checkout() {
	cd "$SCRATCH" || exit
	mount -t tmpfs none "$BUILD"
	mount -t tmpfs none "$SOURCE"
}

# run_as USER COMMAND...
run_as() {
	setpriv --reuid "$1" --regid "$(id -g "$1")" --init-groups "${@:2}"
}

# Reading the file lists of the host's packages, and running their triggers, would take many minutes,
# so dpkg gets a database with only their status. The guest's changes never reach the host.
prepare_dpkg() {
	rm -f /usr/sbin/policy-rc.d # a container's, which forbids starting services
	cp /var/lib/dpkg/status "$SCRATCH"
	mount -t tmpfs none /var/lib/dpkg
	mkdir /var/lib/dpkg/{info,triggers,updates}
	cp "$SCRATCH/status" /var/lib/dpkg
	echo 1 >/var/lib/dpkg/info/format
	# The guest runs the system bus even if the host has only unpacked it.
	dpkg-query --show --showformat='${db:Status-Status}' dbus 2>/dev/null | grep -qx installed || {
		mkdir -p "$SCRATCH/bus/DEBIAN"
		printf '%s\n' "Package: guest-bus" "Version: 1" "Architecture: all" "Maintainer: none" \
			"Provides: dbus-system-bus" "Description: none" >"$SCRATCH/bus/DEBIAN/control"
		dpkg-deb --build "$SCRATCH/bus" "$SCRATCH/bus.archive"
		dpkg --install "$SCRATCH/bus.archive"
	}
}

# install_packages DIRECTORY PACKAGE...: --force-confold is the default answer to dpkg's prompt.
install_packages() {
	local package archives=()
	for package in "${@:2}"; do
		archives+=("$1/$package"_*.deb)
	done
	expect_status 0 dpkg --force-unsafe-io --force-confold --install "${archives[@]}"
}

get_daemon_pid() {
	systemctl show --value --property MainPID framepaced
}

expect_each_program_to_load() {
	local program
	for program in "${programs[@]}"; do
		expect_status 0 "$program" --version
		expect_text "$program " "$SCRATCH/stdout"
	done
}

expect_users_to_exist() {
	expect_equal "framepace framepace-lock" "$(id -un framepace) $(id -un framepace-lock)"
}
