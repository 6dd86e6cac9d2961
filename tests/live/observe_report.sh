#!/bin/bash
# The recommendations of `report`, from synthetic recordings with one fault each.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
cd "$SCRATCH"

# write_recording [AWK]: 200 on-time frames with period 1 and offset 8 ms. AWK may modify frame i.
write_recording() {
	awk -v OFS=, 'BEGIN {
		print "Application,Output,Token,Result,MissCause,Schedule,Period,Buffers,OriginSeconds," \
			"MsInterval,MsBetweenDisplayChange,MsOriginToFlip,MsWork,MsMargin," \
			"MsOriginToWake,MsBufferWait,MsPresentToWait,MsEarlyStart"
		for (i = 1; i <= 200; i++) {
			plane = "game"
			cause = ""; period = 1; buffers = 2; work = 6.5; blocked = 0; busy = 0.1; early = "NA"
			'"${1:-}"'
			margin = 8.167 - work - blocked
			print plane, "HDMI-A-1", i, margin < 0 ? "late" : "shown", cause, "manual", period,
				buffers, 100 + i / 50, 16.667, 16.667, margin < 0 ? 25.333 : 8.667, work,
				margin, 0, blocked, busy, early
		}
	}' >frames.csv
}

# expect_recommendations TITLES
expect_recommendations() {
	expect_status 0 framepacectl report frames.csv page.html
	expect_equal "$1" "$(sed -n 's/^  \([^ ]\)/\1/p' stdout | xargs)"
}

test_on_time_frames_get_no_recommendation() {
	write_recording
	expect_recommendations ""
	expect_text "Nothing to change" page.html
	expect_equal 4 "$(grep -c '<svg' page.html)"
}

test_a_short_swapchain() {
	write_recording 'period = 2; if (i % 2) { blocked = 4; cause = "no free buffer" }'
	expect_recommendations "The chain of buffers is too short."
	expect_text "Create 3 buffers instead of 2" page.html
}

test_a_tight_schedule_gets_a_smaller_offset() {
	write_recording 'if (i % 10 == 0) { work = 10.167; cause = "client cpu" }'
	expect_recommendations "The schedule is too tight. Frames were presented late."
	expect_text "period 1 with an offset of 5.0 ms" stdout
}

test_a_loose_schedule_gets_a_larger_offset() {
	write_recording 'work = 1.167'
	expect_recommendations "The schedule is too loose."
	expect_text "period 1 with an offset of 14.0 ms" stdout
}

test_work_before_origin() {
	write_recording 'early = 3'
	expect_recommendations "Work begins before ORIGIN."
	write_recording 'busy = 7; work = 0.1'
	expect_recommendations "The schedule is too loose. Work may begin before ORIGIN."
}

test_a_late_frame_is_listed_first() {
	write_recording 'if (i == 77) { work = 20; cause = "fence" }'
	expect_recommendations "Frames were presented late."
	expect_equal "<tr><td>1.52 s<td>77<td class=l>late<td class=l>fence" \
		"$(grep -A 1 'Worst frames' page.html | tail -n 1 | cut -c -53)"
}

test_a_driver_miss_is_attributed_to_the_driver() {
	write_recording 'if (i == 9) cause = "driver"'
	expect_recommendations "Frames that were ready in time appeared late."
	expect_text "The cause was the driver for 1." stdout
}

test_a_plane_that_is_not_plotted_gets_recommendations() {
	write_recording 'plane = "tile" i % 40; if (i == 40) cause = "driver"'
	expect_recommendations "Frames that were ready in time appeared late."
	expect_text "The first 32 are plotted" page.html
}

test_a_spreadsheets_copy_gives_the_same_page() {
	write_recording 'if (i % 10 == 0) { work = 10.167; cause = "client cpu" }'
	expect_status 0 framepacectl report frames.csv plain.html
	mkdir -p saved
	{
		printf '\xef\xbb\xbfMy frames\r\n\r\n'
		sed 's/,/;/g; s/\./,/g; s/;-/;\xe2\x88\x92/g; s/$/\r/; 1s/.*/\U&/' frames.csv
		printf 'Total;;;;\r\n'
	} >saved/frames.csv
	expect_status 0 framepacectl report saved/frames.csv saved.html
	cmp plain.html saved.html
}

test_concatenated_recordings_may_order_their_columns_differently() {
	write_recording
	{
		cat frames.csv
		awk -F , -v OFS=, '{ work = $13; $13 = $14; $14 = work; print }' frames.csv
	} >joined.csv
	expect_status 0 framepacectl report joined.csv page.html
	expect_text "game: 400 frames" stdout
	expect_text "Work<td>6.50<td>6.50<td>6.50<td>6.50<td>6.50<td>6.50" page.html
}

test_invalid_input_is_reported_and_keeps_the_old_page() {
	echo old >page.html
	write_recording 'if (i == 5) busy = "soon"'
	expect_error_message 'line 6 has "soon" under MsPresentToWait' framepacectl report frames.csv page.html
	write_recording
	sed '3s/manual/manuell/' frames.csv >edited.csv
	expect_error_message 'line 3 has "manuell" under Schedule' framepacectl report edited.csv page.html
	expect_error_message 'no plane named "other"' framepacectl report --plane other frames.csv page.html
	expect_error_message "would replace the recording" framepacectl report frames.csv ./frames.csv
	expect_error_message "end it in .html" framepacectl report frames.csv second.CSV
	cut -d , -f -12 frames.csv >cut.csv
	expect_error_message "no column MsWork" framepacectl report cut.csv page.html
	expect_error_message "cannot read" framepacectl report absent.csv page.html
	expect_equal old "$(<page.html)"
}

test_the_metrics_timer_is_installed() {
	MAKEFLAGS='' expect_status 0 make -C "$SOURCE" BUILD="$BUILD" PREFIX="$BUILD" \
		UNITDIR="$SCRATCH/units" install-metrics
	expect_status 0 systemd-analyze verify --man=no units/framepace-metrics.{timer,service}
	expect_equal "" "$(grep framepace-metrics stderr || true)"
}

run_tests
