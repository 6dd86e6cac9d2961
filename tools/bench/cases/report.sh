#!/bin/bash
# On this machine itself: report and replay of up to a million frames, made by repeating a real
# recording. Ten times the frames may take eleven times the time and memory.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"
# shellcheck source=tools/bench/cost.sh
source "$SOURCE/tools/bench/cost.sh"

directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory"

# extend_recording FRAMES: writes long.csv, and its work as a list of microseconds in long.txt.
extend_recording() {
	awk -F , -v OFS=, -v frames="$1" '
		NR == 1 { print; for (i = 1; i <= NF; i++) column[$i] = i; next }
		{ rows[count++] = $0 }
		END {
			for (i = 0; i < frames; i++) {
				$0 = rows[i % count]
				$column["Token"] = i + 1
				$column["OriginSeconds"] = sprintf("%.6f", 1000 + i / 60)
				print
				print int($column["MsWork"] * 1000) >"long.txt"
			}
		}' short.csv >long.csv
}

print_megabytes() {
	wc -c <"$1" | awk '{ printf "%.2f", $1 / 1e6 }'
}

run_quietly framepace-run -- sh -c 'framepace-load --name game --load glitch --duration 5 >/dev/null &&
	framepacectl record --last 10 short.csv 2>/dev/null'
{
	printf 'frames\tCSV, MB\tpage, MB\treport, ms\tMiB\treplay, ms\tMiB\treplay of a list, ms\tMiB\n'
	for frames in 10000 100000 1000000; do
		extend_recording "$frames"
		report=$(measure_command 5 framepacectl report long.csv long.html)
		replay=$(measure_command 5 framepacectl replay long.csv)
		list=$(measure_command 5 framepacectl replay long.txt)
		printf '%s\t' "$frames" "$(print_megabytes long.csv)" "$(print_megabytes long.html)" "$report" "$replay"
		echo "$list"
	done
} | print_table "Time and peak RSS. A report of a million frames may take 2000 ms and 5 MB"
