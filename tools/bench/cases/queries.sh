#!/bin/bash
# On this machine itself: asking the daemon about 1, 16 and 256 planes, each with a frame on screen.
# shellcheck source=tools/bench/case.sh
source "$(dirname "$0")/../case.sh"
# shellcheck source=tools/bench/cost.sh
source "$SOURCE/tools/bench/cost.sh"

# run_with_planes COUNT COMMAND...
run_with_planes() {
	PYTHONPATH=$SOURCE/client-lib/python run_quietly framepace-run --virtual 640x480@60 -- \
		/usr/bin/python3 -B -c 'import framepace, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
with framepace.Display() as display:
    for i in range(int(sys.argv[1])):
        plane = framepace.Plane(display, f"tile{i}", buffers=1,
                                rectangle=(i % 16 * 24, i // 16 * 24, 24, 24))
        plane.present(frame := plane.wait(), plane.acquire())
    plane.statistics(frame)
    sys.exit(subprocess.call(sys.argv[2:]))' "$@"
}

run_measurement() {
	measure_command 21 framepacectl status
	measure_command 21 framepacectl stats tile0
	measure_command 21 framepacectl metrics
	measure_command 21 busctl get-property org.framepace.Scheduler1 /org/framepace/Scheduler1/plane/tile0 \
		org.framepace.Scheduler1.Plane FramesPerSecond
}

export -f measure_command run_measurement
{
	printf 'planes\tstatus, ms\tMiB\tstats, ms\tMiB\tmetrics, ms\tMiB\tbusctl get-property, ms\tMiB\n'
	for planes in 1 16 256; do
		printf '%s\t' "$planes"
		run_with_planes "$planes" bash -ec run_measurement | paste -s
	done
} | print_table "Time from a command's start to its exit, and its peak RSS"
