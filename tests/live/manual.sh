#!/bin/bash
# Every call, program, option and configuration key is in the manual. interfaces.sh has the D-Bus
# members, and the binding's own tests have its names.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

cd "$SOURCE/man"

# expect_entries PAGES NAME...: each name is there whole, and in bold.
expect_entries() {
	local name missing=() pages
	read -ra pages <<<"$1"
	(($# > 1)) || fail "found nothing to look up in $1"
	for name in "${@:2}"; do
		grep -qE -- "\\*([^*]* )?$name( [^*]*)?\\*" "${pages[@]}" || missing+=("$name")
	done
	((!${#missing[@]})) || fail "$1 lacks ${missing[*]}"
}

list_options() {
	"$@" --help | sed '/^Examples\?:/,$d' | { grep -oE -- '--[a-z][a-z-]+' || true; } | sort -u
}

test_every_call() {
	local name calls
	for name in framepace framepace-pipeline; do
		mapfile -t calls < <(nm -D --defined-only "$BUILD/lib/lib$name.so" | grep -oE '\bfpx_\w+')
		expect_entries "$name.3.scd" "${calls[@]}"
	done
}

# The manual pages list the calls and refer to the headers, which must describe each of them.
test_every_call_has_a_description() {
	local header
	for header in "$SOURCE"/client-lib/{include,pipeline/include}/*.h; do
		expect_equal "" "$(python3 "$SOURCE/tests/live/list_undocumented.py" "$header" | xargs)"
	done
	printf '/* A. */\nint fpx_a(void);\nint fpx_b(void);\n\nint fpx_c(void);\n' >"$SCRATCH/sample.h"
	expect_equal "fpx_b fpx_c" \
		"$(python3 "$SOURCE/tests/live/list_undocumented.py" "$SCRATCH/sample.h" | xargs)"
}

test_every_program_and_its_options() {
	local path options
	for path in "$BUILD"/bin/*; do
		[[ $path != */framepacectl ]] || continue
		mapfile -t options < <(list_options "$path")
		expect_entries "$(echo "${path##*/}".[18].scd)" "${options[@]}"
	done
}

test_every_option_of_framepacectl() {
	local command options=()
	for command in $(framepacectl --help | sed -n 's/^  \([a-z]*\)   *[a-z].*/\1/p'); do
		mapfile -t -O ${#options[@]} options < <(list_options framepacectl "$command")
	done
	expect_entries "$(echo framepacectl*.scd)" "${options[@]}"
}

# list_keys SECTION: the daemon lists them when it meets one that it does not know.
list_keys() {
	printf '[%s]\nunknown = 1\n' "$1" >"$SCRATCH/conf"
	expect_error_message "; use " framepaced --check-config --config "$SCRATCH/conf"
	sed 's/.*; use //; s/,\| or / /g; s/\.$//' "$SCRATCH/stderr"
}

test_every_configuration_key_under_its_section() {
	local section keys
	for section in daemon quotas output "plane a"; do
		read -ra keys < <(list_keys "$section")
		sed -n "/^# \\[${section% *}/,/^# /p" framepaced.conf.5.scd >"$SCRATCH/${section% *}"
		expect_entries "$SCRATCH/${section% *}" "${keys[@]}"
	done
}

run_tests
