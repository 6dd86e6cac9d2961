#!/bin/bash
# boot: --time counted
# The command lines in the sample's manual reproduce the GDK's figures 21 to 28.
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

# check_figure NUMBER SECONDS FILTER: times are in microseconds. The space key pauses the
# dashboard, so that the emulator does not spend time drawing it.
check_figure() {
	local command
	read -ra command < <(grep -B 1 "Figure $1\." "$SOURCE/man/framepace-sample.1.scd" | tr -d '*')
	expect_status 0 framepace-run --virtual 160x90@60 -- "${command[@]}" \
		--warmup 1.5 --duration "$2" --json < <(echo " ")
	expect_json "def near(\$value): . - \$value | fabs < 300;
		def to_vblank: .origin_to_flip_us.min - .work_us.p50; $3" "$SCRATCH/stdout"
}

steady_filter='.misses == 0 and (.fps | round) == 60 and (.work_us.p50 | near(30000))'

test_the_offset_reduces_latency_by_a_fraction_of_a_frame() {
	check_figure 21 0.5 "$steady_filter and (to_vblank | near(3333))"
	check_figure 22 0.5 "$steady_filter and (to_vblank | near(333))"
}

test_swapchain_length_adds_no_latency() {
	check_figure 23 0.5 "$steady_filter and (.origin_to_flip_us.max | near(33333))"
	check_figure 24 0.5 "$steady_filter and (.origin_to_flip_us.max | near(33333))"
}

test_the_gdkx_rule_corrects_a_schedule_that_is_too_tight() {
	check_figure 25 0.5 '.misses == .frames and .frames > 0 and .margin_us.max < 0'
	check_figure 26 0.5 '.misses == 0 and .period == 3 and (.offset_us | near(7600)) and
		(to_vblank | near(8333))'
}

test_the_gdkx_rule_prevents_misses_under_the_glitch_load() {
	check_figure 27 2 '.misses >= 2 and .misses <= 8 and .fps < 59.5 and .margin_us.p50 > 0'
	check_figure 28 2 '.misses == 0 and (.fps | round) == 60 and .margin_us.min > 0'
}

warm framepace-sample /etc/fonts /usr/share/{fontconfig,fonts/truetype/dejavu}
run_tests
