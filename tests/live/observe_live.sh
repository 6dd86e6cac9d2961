#!/bin/bash
# The observers and `set`, against a running daemon.
# shellcheck disable=SC2016 # names that look like commands
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 320x240@60
cd "$SCRATCH"

# Each of these characters is special to a shell, a spreadsheet, HTML or Prometheus.
LC_ALL=C.UTF-8 printf -v special_name %b '=<b>"a,b"\\ $(touch expanded) \u202e'

# start_client NAME [OPTION...]
start_client() {
	framepace-load --name "$1" --rect 32x32 "${@:2}" >/dev/null &
	client=$!
	wait_until plane_matches "$1" '.Frames > 5'
}

stop_client() {
	kill "$client" && wait "$client"
}

get_daemon_pid() {
	busctl call org.freedesktop.DBus / org.freedesktop.DBus GetConnectionUnixProcessID \
		s org.framepace.Scheduler1 | cut -c 3-
}

output_has() {
	framepacectl status --json | jq -e ".Outputs[0] | $1"
}

test_a_name_is_escaped_in_every_format() {
	start_client "$special_name" --load default
	expect_status 0 framepacectl metrics metrics.prom
	stop_client
	expect_status 0 promtool check metrics <metrics.prom
	expect_text 'latency_seconds_bucket{plane="=<b>\"a,b\"\\ $(touch' metrics.prom

	expect_status 0 framepacectl trace --last 1h --plane "$special_name" trace.json
	expect_equal "$special_name" \
		"$(jq -r '.traceEvents[] | select(.name == "process_name").args.name' trace.json)"
	expect_json '[.traceEvents[] | select(.cat == "span").name] | unique - ["render"] ==
		["GPU", "compute", "graphics", "update"]' trace.json
	# Frames are in flight together here, but a viewer drops slices that overlap on one track.
	expect_json '[.traceEvents[] | select(.ph == "X" and .cat != "stage")] | group_by(.tid) |
		all(.[] | . as $track | range(1; length) | $track[.].ts >= $track[. - 1].ts + $track[. - 1].dur;
		.)' trace.json

	expect_status 0 framepacectl record --last 1h --plane "$special_name" frames.csv
	expect_text '"'"'"'=<b>""a,b""' frames.csv
	expect_status 0 framepacectl report --plane "$special_name" frames.csv page.html
	expect_text '\xe2\x80\xae' stdout
	expect_text '<bdi>=&#60;b&#62;&#34;a,b' page.html
	expect_status 0 framepacectl replay frames.csv
	expect_text "Column:  MsWork" stdout
	expect_text "$(($(wc -l <frames.csv) - 1)) frames" stdout
}

test_a_running_recording_gets_late_gpu_times() {
	framepacectl record --last 1h --duration 1h --plane late-gpu - >gpu.csv 2>/dev/null &
	local recorder=$!
	wait_until test -s gpu.csv
	"$BUILD/tests/observe/late_gpu_times"
	wait_until grep -q late-gpu gpu.csv
	kill "$recorder"
	wait "$recorder"
	expect_equal 40 "$(awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		NR > 1 && $column["MsGPUTime"] == 1.25' gpu.csv | wc -l)"
}

test_names_that_resemble_keywords_survive_a_recording() {
	local name names=(Total total Mean //x '#1' NA 007 1e3 -5 '=A1' "'q" ' padded ' MsWork Result)
	for name in "${names[@]}"; do
		framepace-load --name "$name" --rect 4x4 --frames 3 >/dev/null
	done
	expect_status 0 framepacectl record --last 1h names.csv
	expect_status 0 framepacectl report names.csv names.html
	cp stdout report.txt
	for name in "${names[@]}"; do
		grep -qxE -- "$name: 3 frames, [0-9] missed" report.txt || fail "report lacks '$name'"
		expect_status 0 framepacectl replay --json --process="$name" names.csv
		expect_equal "$name|3" "$(jq -r '"\(.process.name)|\(.frames)"' stdout)"
	done
}

test_an_empty_capture_keeps_the_old_file() {
	echo old >kept.csv
	expect_error_message "no plane named 'absent'" framepacectl record --last 1 --plane absent kept.csv
	expect_equal old "$(<kept.csv)"
	expect_error_message "choose from 'Virtual-1'" framepacectl trace --output absent kept.csv
	expect_error_message "cannot save" framepacectl record --last 1h absent/frames.csv
	expect_error_message "Is a directory" framepacectl record --duration 1h absent/
}

test_completion_offers_commands_options_and_quoted_names() {
	# shellcheck source=tools/framepacectl/completion.bash
	source "$SOURCE/tools/framepacectl/completion.bash"
	get_completions() {
		COMP_WORDS=(framepacectl "$@") COMP_CWORD=$#
		_framepacectl
		echo "${COMPREPLY[*]}"
	}
	start_client '$(touch expanded)'
	expect_equal "record report remove replay" "$(get_completions re)"
	expect_equal "--period --phase --power" "$(get_completions set --p)"
	expect_equal Virtual-1 "$(get_completions trace --output '')"
	expect_equal '\$\(touch\ expanded\)' "$(get_completions stats '')"
	[[ ! -e expanded ]] || fail "a name was run as a command"
	stop_client
}

test_health_and_metrics_report_an_unavailable_daemon() {
	local daemon
	daemon=$(get_daemon_pid)
	expect_status 0 framepacectl health
	expect_text "Virtual-1: healthy" stdout
	expect_error_message "has not flipped" framepacectl health --flip-within 0
	kill -STOP "$daemon"
	framepacectl health 2>reason && echo passed >reason
	kill -CONT "$daemon"
	expect_text "did not answer" reason
	DBUS_SYSTEM_BUS_ADDRESS=unix:path=$SCRATCH/no-bus expect_status 1 framepacectl metrics down.prom
	expect_equal "framepace_up 0" "$(grep -v '^#' down.prom)"
}

test_set_overrides_a_schedule_until_reset() {
	start_client controlled
	expect_status 0 framepacectl set controlled --fps 30 --period 2 --offset 3ms --phase lock --caution 80
	wait_until plane_matches controlled '(.IntervalUSec / 100 | floor) == 333 and .Period == 2 and
		.OriginOffsetUSec == 3000 and .Phase == "lock" and .Caution == 80'
	expect_error_message 33333 framepacectl set controlled --fps 25
	expect_error_message "part of the change" framepacectl set controlled --period 1 --offset 1s
	expect_error_message "one at a time" framepacectl set controlled --fps 30 --power off
	expect_error_message "--output 'Virtual-1'" framepacectl set Virtual-1 --power off
	expect_status 0 framepacectl set controlled --reset
	wait_until plane_matches controlled '.Automatic and .Phase == "paced" and .IntervalUSec < 17000'
	stop_client
}

test_set_changes_an_output() {
	expect_status 0 framepacectl set --power off
	wait_until output_has '.Powered == false and .State != "on"'
	expect_status 0 framepacectl health --flip-within 0
	expect_status 1 framepacectl selftest
	expect_text "FAIL   display" stdout
	expect_status 0 framepacectl set --power on --mode 400x300@60
	wait_until output_has '.State == "on" and .Width == 400'
}

run_tmux() {
	tmux -u -S "$SCRATCH/tmux" "$@"
}

screen_has() {
	run_tmux capture-pane -p | tee /dev/stderr | grep -E -- "$1" >/dev/null
}

test_top_shows_planes_and_handles_keys() {
	local first
	start_client first --period 1 --work 20ms
	first=$client
	start_client $'second\xe2\x80\xae'
	expect_error_message "needs a terminal" framepacectl top
	LC_ALL=C.UTF-8 tmux -S "$SCRATCH/tmux" -f /dev/null -D &
	wait_until test -S tmux
	run_tmux new-session -d -x 100 -y 30 'framepacectl top --delay 0.1; echo $? >top-status'
	wait_until screen_has '^> first '
	wait_until screen_has '^  work +2[0-9.]+ '
	wait_until screen_has 'frames missed.*client cpu: [0-9]+'
	run_tmux send-keys Down
	wait_until screen_has '^> second\\xe2\\x80\\xae '
	run_tmux resize-window -x 12 -y 3
	wait_until screen_has '^ framepace'
	run_tmux send-keys q
	wait_until test -s top-status
	expect_equal 0 "$(<top-status)"
	kill $! "$first"
	stop_client
}

run_tests
