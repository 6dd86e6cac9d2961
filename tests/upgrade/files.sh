#!/bin/bash
# The previous release's configuration files and recordings mean the same to this tree's programs.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

release=$("$SOURCE/tests/upgrade/build-release" programs) || exit
readonly config=$SOURCE/tests/upgrade/every-key.conf
cd "$SCRATCH"

# expect_same_output FUNCTION: it prints the same, and not nothing, for both versions' directories.
expect_same_output() {
	"$1" "$release" >old.txt
	"$1" "$BUILD" >new.txt
	[[ -s old.txt ]] || fail "$1 printed nothing"
	diff old.txt new.txt || fail "$1 differs between the release (<) and this tree (>)"
}

test_the_fixture_has_every_documented_key() {
	grep -oP '(?<=\*)[a-z-]+(?=\* = )' "$release/man/framepaced.conf.5.scd" | sort -u >documented
	sed -n 's/ = .*//p' "$config" | sort -u | diff documented -
}

test_the_configuration_files_are_valid() {
	local file
	for file in "$config" "$release/systemd/framepaced.conf"; do
		expect_status 0 "$release/bin/framepaced" --check-config --config "$file"
		expect_status 0 framepaced --check-config --config "$file"
		expect_equal "" "$(<stderr)"
	done
}

# A key that was accepted but ignored would also accept an invalid value.
list_lines_that_reject_an_invalid_value() {
	local line
	grep -n '^[a-z]' "$config" | cut -d : -f 1 | while read -r line; do
		sed "${line}s/= .*/= -2000000/" "$config" >invalid.conf
		"$1/bin/framepaced" --check-config --config invalid.conf &>/dev/null || echo "$line"
	done
}

test_each_value_is_parsed() {
	expect_same_output list_lines_that_reject_an_invalid_value
}

print_applied_settings() {
	"$1/bin/framepace-run" --config "$config" --virtual 320x240@60 --virtual 64x48@50 -- bash -ec '
		framepace-load --name meter --duration 60 >/dev/null &
		trap "kill $!" EXIT
		until framepacectl stats meter &>/dev/null; do
			kill -0 $!
			sleep 0.05
		done
		framepace-load --frames 1 2>&1 | grep -o quotas
		framepacectl status --json' >status.txt
	head -n 1 status.txt
	tail -n +2 status.txt | jq '(.Planes[] | {Name, Rectangle, Caution}), (.Outputs[] |
		{Name, Width, Height, RotationDegrees, Position, HardwarePlanes, CanTear, Exact})'
	head -n 1 scanout.csv
	rm scanout.csv
}

test_the_settings_have_the_same_effect() {
	expect_same_output print_applied_settings
	expect_text '"Caution": 73' new.txt
}

# Only numbers are compared, because the wording of the report may change.
print_recording_statistics() {
	local plane
	"$1/bin/framepacectl" report frames.csv report.html | grep -oE '^\w+: [0-9]+ frames, [0-9]+'
	grep -oP '<td[^>]*>\K-?[0-9][0-9.]*' report.html
	for plane in paced manual free; do
		"$1/bin/framepacectl" replay --json --process "$plane" frames.csv |
			jq '{format, processes, column, frames, skipped_rows, mean_work_ms, rate_hz}'
	done
}

test_every_frame_of_a_recording_is_read() {
	"$release/bin/framepace-run" --virtual 64x48@120 -- bash -ec '
		framepace-load --name paced --frames 60 --work "1ms*20,30ms" &
		framepace-load --name manual --frames 50 --period 1 --offset 4ms --work "1ms*5,9ms" &
		framepace-load --name free --frames 40 --phase free-run
		wait
		framepacectl record --last 600 frames.csv' >/dev/null
	expect_same_output print_recording_statistics
	expect_equal "$(tail -n +2 frames.csv | wc -l)" \
		"$(awk '/ frames, / { total += $2 } END { print total }' new.txt)"
	expect_text "paced: 60 frames" new.txt
}

"$release/bin/framepace-run" --virtual 64x48@60 -- framepacectl screenshot fallback.png
run_tests
