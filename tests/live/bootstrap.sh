#!/bin/bash
# tools/bootstrap installs the missing packages, and only unpacks those that have a service. apt,
# dpkg-query, sudo and make are stubs, so the host does not change.
# shellcheck disable=SC2016 # the stubs expand their own variables
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

export XDG_CACHE_HOME=$SCRATCH/cache STUBS=$SCRATCH/stubs
PATH=$STUBS:$PATH
unset SUDO_UID

# install_stub NAME <SCRIPT
install_stub() {
	cat <(echo '#!/bin/bash -e') - | install -D /dev/stdin "$STUBS/$1"
}

install_stub make <<<'echo "make $*"'
install_stub sudo <<<'[[ $1 == -* ]] || exec "$@"'
install_stub dpkg-query <<<'sed "s/^/installed /" "$STUBS/installed"'
# Every package has one program, NAME-tool, and depends on "library" and on a newer libc6.
install_stub apt-get <<'END'
echo "$*" >>"$STUBS/apt.log"
arguments="$*"
case $arguments in
*--simulate*)
	echo "Inst libc6 [1] (2 Debian)"
	xargs printf 'Inst %s (1 Debian)\n' <<<"library ${arguments##* install }"
	;;
*download*)
	for package in ${arguments##* download }; do
		install -D /dev/stdin "$package/bin/$package-tool" <<<"echo $package"
		install -D /dev/stdin "$package/DEBIAN/postinst" <<<"touch $STUBS/started"
		printf '%s\n' "Package: $package" "Version: 1" "Architecture: all" "Maintainer: none" \
			"Description: none" >"$package/DEBIAN/control"
		chmod 755 "$package/DEBIAN"
		dpkg-deb --build "$package" >/dev/null
	done
	;;
esac
END

# reset_host INSTALLED_PACKAGE...
reset_host() {
	rm -rf "$XDG_CACHE_HOME"
	printf '%s\n' "$@" >"$STUBS/installed"
	: >"$STUBS/apt.log"
}

# list_apt_packages satisfy|download
list_apt_packages() {
	sed -n "s/.* $1 //p" "$STUBS/apt.log" | xargs -n 1 | grep -v '^-' | sort || true
}

test_packages_with_a_service_are_never_installed() {
	local target
	for target in check check-host check-packages check-programs soak bench; do
		reset_host
		expect_status 0 "$SOURCE/tools/bootstrap" "$target"
		list_apt_packages satisfy >"$SCRATCH/requested"
		expect_text libdrm-dev "$SCRATCH/requested"
		! grep -xE 'prometheus|seatd|weston|sway|dbus|udev|unpack:.*' "$SCRATCH/requested" ||
			fail "bootstrap $target installs the packages above"
	done
	expect_equal "dbus library seatd sway udev weston" "$(list_apt_packages download | xargs)"
	[[ ! -e $STUBS/started ]] || fail "a maintainer script ran"
}

test_a_test_finds_an_unpacked_program() {
	reset_host
	expect_status 0 "$SOURCE/tools/bootstrap" --packages-only check-host
	! grep '^make' "$SCRATCH/stdout" || fail "--packages-only ran make"
	echo "source ${SOURCE@Q}/tests/support/checks.sh; prometheus-tool" >"$SCRATCH/test.sh"
	expect_equal prometheus "$(bash "$SCRATCH/test.sh" "$BUILD")"
}

test_an_installed_or_cached_package_is_not_downloaded() {
	reset_host dbus
	expect_status 0 "$SOURCE/tools/bootstrap" check
	expect_status 0 "$SOURCE/tools/bootstrap" check
	expect_equal "library prometheus udev" "$(list_apt_packages download | xargs)"
}

test_either_alternative_satisfies_an_entry() {
	reset_host libgcc-12-dev-arm64-cross
	expect_status 0 "$SOURCE/tools/bootstrap" check
	expect_equal 'libgcc-14-dev-armhf-cross|libgcc-12-dev-armhf-cross' \
		"$(list_apt_packages satisfy | grep libgcc)"
}

test_check_quick_needs_only_the_build_packages_and_two_more() {
	local build_packages
	mapfile -t build_packages < <(sed -n 's/^\*://p' "$SOURCE/tools/packages.txt" | xargs -n 1)
	reset_host "${build_packages[@]}"
	expect_status 0 "$SOURCE/tools/bootstrap" check-quick
	expect_equal "check dbus-daemon" "$(list_apt_packages satisfy | xargs)"
	expect_text "make -j$(nproc) check-quick" "$SCRATCH/stdout"
}

run_tests
