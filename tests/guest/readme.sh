#!/bin/bash
# boot: --systemd --timeout 800
# The README's commands for installing, after which nothing needs the checkout. Building is slow
# here, so tests/live/tools_demo.sh runs that one.
# shellcheck source=tests/guest/packages/common.sh
source "$(dirname "$0")/packages/common.sh"
# shellcheck source=tests/support/readme.sh
source "$SOURCE/tests/support/readme.sh"

# The guest's commands already run as root, and the checkout may be unreadable by other users.
sudo() {
	"$@"
}

test_1_the_commands_leave_a_working_service() {
	useradd --user-group member
	export -f sudo
	USER=member expect_status 0 run_readme Install -v ^tools/bootstrap
	expect_text Virtual- "$SCRATCH/stdout"
	expect_equal "enabled active" "$(systemctl is-enabled framepaced) $(systemctl is-active framepaced)"
	expect_users_to_exist
}

test_2_nothing_needs_the_checkout() {
	hide_checkout
	expect_each_program_to_load
	expect_status 0 run_as member framepace-load --rect 16x16+0+0 --frames 2 --json
	expect_json '.frames == 2' "$SCRATCH/stdout"
	run_as member python3 -c 'import framepace; framepace.Display()'
}

run_tests
