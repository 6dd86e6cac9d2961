#!/bin/bash
# framepacectl against a real daemon with three planes.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 320x200@60 --virtual 64x48@50

# It has a quote, a slash, wide characters and a right-to-left override.
special_name=$'-"a/b" 画面 \xe2\x80\xae%s'

framepace-load --name game --rect 160x200 --fps 30 >/dev/null &
wait_until plane_matches game '.FramesByResult.shown > 0'
framepace-load --name "$special_name" --output Virtual-2 >/dev/null &
wait_until plane_matches "$special_name" '.Frames > 0'
framepace-load --name ticker --clock-only >/dev/null &
wait_until plane_matches ticker '.Ticks > 0'

# describe_png FILE: its size, first pixel and text. No PNG filter changes the first pixel.
describe_png() {
	python3 - "$1" <<-'END'
		import struct, sys, zlib
		data, chunks = open(sys.argv[1], "rb").read()[8:], {}
		while data:
		    size, kind = struct.unpack(">I4s", data[:8])
		    chunks[kind], data = chunks.get(kind, b"") + data[8:8 + size], data[12 + size:]
		print("%dx%d" % struct.unpack(">II", chunks[b"IHDR"][:8]),
		      zlib.decompress(chunks[b"IDAT"])[1:4].hex(), *chunks[b"tEXt"].decode().split("\0"))
	END
}

test_status_lists_each_plane_under_its_output() {
	expect_status 0 framepacectl status
	expect_equal "Virtual-1 game ticker Virtual-2 a/b" \
		"$(grep -oE 'Virtual-.|game|ticker|a/b' "$SCRATCH/stdout" | xargs)"
	expect_text "320x200 at 60.0" "$SCRATCH/stdout"
}

test_json_has_every_property_on_the_bus() {
	local kind path
	expect_status 0 framepacectl status --json
	expect_json '.Outputs[1].Width == 64 and .Planes[0].Rectangle == [0, 0, 160, 200] and
		.Planes[2].ClockOnly == true and (.Planes[0].MissesByCause | type) == "object"' \
		"$SCRATCH/stdout"
	for path in output/Virtual_2d1 plane/game; do
		kind=${path%/*}
		expect_json ".${kind^}s[0] | keys == $(busctl --json=short call org.framepace.Scheduler1 \
			"/org/framepace/Scheduler1/$path" org.freedesktop.DBus.Properties GetAll \
			s "org.framepace.Scheduler1.${kind^}" | jq -c '.data[0] | keys')" "$SCRATCH/stdout"
	done
}

test_stats_shows_one_plane() {
	expect_status 0 framepacectl stats game
	expect_text "game on Virtual-1: 160x200+0+0" "$SCRATCH/stdout"
	expect_text "33.333 ms" "$SCRATCH/stdout"
	expect_text " shown" "$SCRATCH/stdout"
	expect_status 0 framepacectl stats ticker
	expect_text "clock only" "$SCRATCH/stdout"
}

test_a_name_is_escaped() {
	local shown='-"a/b" 画面 \xe2\x80\xae%s'
	LC_ALL=C expect_status 0 framepacectl status
	expect_text "$shown" "$SCRATCH/stdout"
	expect_status 0 framepacectl stats --json -- "$special_name"
	expect_equal "$special_name" "$(jq -r .Name "$SCRATCH/stdout")"
	expect_error_message "no plane named '\x1b[2J\xff'; choose from 'game', '$shown', 'ticker'" \
		framepacectl stats $'\e[2J\xff'
}

test_a_screenshot_has_the_screen_contents_and_refresh() {
	local size pixel key first second
	expect_status 0 framepacectl screenshot "$SCRATCH/one.png"
	read -r size pixel key first < <(describe_png "$SCRATCH/one.png")
	expect_equal "320x200 5c7fe6 Refresh" "$size $pixel $key" # that plane's blue
	wait_until plane_matches game ".Frames > $(framepacectl stats game --json | jq '.Frames + 3')"
	expect_status 0 framepacectl screenshot "$SCRATCH/one.png"
	read -r size pixel key second < <(describe_png "$SCRATCH/one.png")
	((second > first)) || fail "refresh $second came after $first"
	expect_status 0 framepacectl screenshot --output Virtual-2 "$SCRATCH/two.png"
	expect_text 64x48 <(describe_png "$SCRATCH/two.png")
}

test_a_failed_screenshot_keeps_the_old_file() {
	local file=$SCRATCH/kept/old.png
	mkdir "${file%/*}"
	echo original >"$file"
	expect_error_message "choose from 'Virtual-1', 'Virtual-2'" \
		framepacectl screenshot --output HDMI-A-1 "$file"
	expect_error_message "File too large" prlimit --fsize=256 framepacectl screenshot "$file"
	expect_equal "original old.png" "$(cat "$file") $(ls -A "${file%/*}")"
	expect_error_message "No such file" framepacectl screenshot "$SCRATCH/none/new.png"
	expect_error_message "Is a directory" framepacectl screenshot "$SCRATCH"
}

test_a_screenshot_keeps_a_link_a_mode_and_an_owner() {
	local owner=$((EUID ? EUID : 65534))
	install -m 600 -o "$owner" /dev/null "$SCRATCH/private.png"
	ln -s private.png "$SCRATCH/link.png"
	expect_status 0 framepacectl screenshot "$SCRATCH/link.png"
	expect_equal "600 $owner" "$(stat -c '%a %u' "$SCRATCH/private.png")"
	expect_text 320x200 <(describe_png "$SCRATCH/private.png")
}

test_standard_output_is_written_and_never_replaced() {
	echo earlier >"$SCRATCH/log"
	framepacectl metrics /dev/stdout >>"$SCRATCH/log"
	framepacectl metrics - >>"$SCRATCH/log"
	expect_equal "earlier framepace_up 1 framepace_up 1" \
		"$(grep -E '^(earlier|framepace_up)' "$SCRATCH/log" | xargs)"
}

test_a_signal_leaves_no_temporary_file() {
	local directory=$SCRATCH/interrupted status=0
	mkdir "$directory"
	kill -STOP "$FRAMEPACE_DAEMON_PID"
	framepacectl metrics "$directory/new.prom" &
	wait_until compgen -G "$directory/.framepacectl.*"
	kill $!
	wait $! || status=$?
	kill -CONT "$FRAMEPACE_DAEMON_PID"
	expect_equal "143 " "$status $(ls -A "$directory")"
}

test_another_user_may_read_status_but_not_take_a_screenshot() {
	local as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups "$SCRATCH/framepacectl")
	if ((EUID != 0)); then
		echo "SKIP ${FUNCNAME[0]}: only root can become another user"
		return
	fi
	chmod 711 "$SCRATCH"
	install "$BUILD/bin/framepacectl" "$SCRATCH"
	expect_status 0 "${as_nobody[@]}" status
	expect_text ticker "$SCRATCH/stdout"
	expect_error_message "permission denied" "${as_nobody[@]}" screenshot "$SCRATCH/denied.png"
}

test_a_missing_daemon_is_reported() {
	expect_error_message "systemctl start framepaced" \
		env DBUS_SYSTEM_BUS_ADDRESS="unix:path=$SCRATCH/none" framepacectl status
	# shellcheck disable=SC2016
	expect_error_message "framepaced is not running;" framepace-run -- sh -c '
		kill $FRAMEPACE_DAEMON_PID
		while busctl status org.framepace.Scheduler1 >/dev/null 2>&1; do sleep 0.02; done
		framepacectl status'
}

test_usage_errors_are_reported() {
	expect_error_message "give a command" framepacectl
	expect_error_message "'stauts' is not a command" framepacectl stauts
	expect_error_message "--jsno is not an option" framepacectl status --jsno
	expect_error_message "--json takes no value" framepacectl status --json=yes
	expect_error_message "the name of one plane" framepacectl stats
	expect_error_message "one file name" framepacectl screenshot
	expect_error_message "cannot write to standard output" sh -c 'framepacectl status >/dev/full'
}

test_every_command_has_an_example_and_a_manual_entry() {
	local command commands
	commands=$(framepacectl --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
	expect_text screenshot <(echo "$commands")
	for command in $commands; do
		expect_status 0 framepacectl help "$command"
		expect_text "framepacectl $command" <(sed -n '/^Examples:/,$p' "$SCRATCH/stdout")
		expect_text "*$command*" "$SOURCE/man/framepacectl.1.scd"
	done
}

test_a_clock_only_plane_cannot_be_paced() {
	expect_error_message "no automatic pacing" framepacectl set ticker --period auto
	expect_error_message "no automatic pacing" framepacectl set ticker --caution 10
}

run_tests
