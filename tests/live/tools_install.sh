#!/bin/bash
# The service's files and the manual are installed where the system looks for them, and a missing
# library omits only the tool that needs it.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

# install_staged PREFIX [ROOT]: installs into $root, which is new unless given.
install_staged() {
	root=${2:-$(mktemp -d -p "$SCRATCH")}
	expect_status 0 env MAKEFLAGS= make -C "$SOURCE" BUILD="$SCRATCH/build" DESTDIR="$root" \
		PREFIX="$1" install-service install-man
}

test_each_prefix_is_searched() {
	local entry prefix unit
	for entry in /usr:/usr/share /usr/local:/etc; do
		prefix=${entry%:*}
		install_staged "$prefix"
		unit=$root$prefix/lib/systemd/system/framepaced.service
		expect_text "ExecStart=$prefix/bin/framepaced" "$unit"
		expect_status 0 systemctl --root="$root" list-unit-files framepaced.service
		expect_text disabled "$SCRATCH/stdout"
		expect_status 0 systemd-sysusers --root="$root" --dry-run
		expect_text "Creating user 'framepace'" "$SCRATCH/stderr"
		expect_text "allow own" "$root${entry#*:}/dbus-1/system.d/org.framepace.Scheduler1.conf"
		expect_text Screenshot "$root$prefix/share/dbus-1/interfaces/org.framepace.Scheduler1.xml"
		expect_text .TH "$root$prefix/share/man/man1/framepace-run.1"
		cmp "$SOURCE/systemd/framepaced.conf" "$root/etc/framepace/framepaced.conf"
	done
}

test_another_prefix_writes_only_below_itself() {
	install_staged /opt/framepace
	expect_equal opt "$(ls "$root")"
}

test_an_edited_configuration_is_kept() {
	install_staged /usr
	echo "# edited" >"$root/etc/framepace/framepaced.conf"
	install_staged /usr "$root"
	expect_equal "# edited" "$(cat "$root/etc/framepace/framepaced.conf")"
}

# hide_from_pkg_config NAME: as if its -dev package were not installed.
hide_from_pkg_config() {
	local directories
	IFS=: read -ra directories < <(env -u PKG_CONFIG_LIBDIR pkg-config --variable pc_path pkg-config)
	PKG_CONFIG_LIBDIR=$(mktemp -d -p "$SCRATCH")
	export PKG_CONFIG_LIBDIR
	{ find "${directories[@]}" -name '*.pc' ! -name "$1.pc" 2>/dev/null || true; } |
		xargs cp -nt "$PKG_CONFIG_LIBDIR"
}

test_a_missing_library_skips_only_its_own_tool() (
	for entry in cairo:sample sdl2:view libinput:wayland CycloneDDS:lock; do
		tool=framepace-${entry#*:} root=$SCRATCH/$tool
		hide_from_pkg_config "${entry%:*}"
		expect_status 0 env MAKEFLAGS= make -s -C "$SOURCE" DESTDIR="$root" install
		expect_equal "$tool" "$(sed -n "s/ is left out: .*${entry%:*}.*//p" "$SCRATCH/stdout")"
		expect_equal 1 "$(grep -c 'left out' "$SCRATCH/stdout")"
		expect_equal "$tool" "$(comm -3 <(ls "$BUILD/bin") <(ls "$root/usr/local/bin"))"
		rm -r "$root"

		expect_status 0 env MAKEFLAGS= make -n -C "$SOURCE" BUILD="$SCRATCH/unbuilt" install
		expect_text daemon/main.c "$SCRATCH/stdout"
		! grep "tools/$tool/" "$SCRATCH/stdout" || fail "a new build would still run the above"
	done
)

test_the_tests_stop_if_an_optional_program_is_missing() (
	hide_from_pkg_config sdl2
	for target in run-host guest-programs; do
		expect_status 0 env MAKEFLAGS= make -n -C "$SOURCE" BUILD="$SCRATCH/unbuilt" "$target"
		expect_text "The tests need framepace-view, which needs sdl2" "$SCRATCH/stdout"
	done
	expect_error_message "run: tools/bootstrap check" \
		env MAKEFLAGS= make -s -C "$SOURCE" BUILD="$SCRATCH/unbuilt" require-framepace-view
)

test_the_unit_is_hardened() {
	expect_status 0 systemd-analyze security --offline=true --threshold=20 \
		"$SOURCE/systemd/framepaced.service"
	expect_equal "" "$(grep -F framepaced.service: "$SCRATCH/stderr" || true)"
}

run_tests
