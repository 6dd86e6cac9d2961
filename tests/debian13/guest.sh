#!/bin/bash
# boot: --root debian13 --time counted --timeout 800
# The guest runs Debian 13's userspace, and the examples work on vkms with its Mesa.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

test_the_root_has_mesa_25_and_recent_wayland_protocols() {
	expect_text VERSION_CODENAME=trixie /etc/os-release
	compgen -G '/usr/lib/*/libgallium-25.*.so' || fail "Mesa 25 is not installed"
	pkg-config --print-errors --exists 'wayland-protocols >= 1.44'
}

test_the_examples_run_on_it() {
	bash "$SOURCE/tests/guest/kms_examples.sh" "$BUILD"
}

run_tests
