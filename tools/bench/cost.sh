# shellcheck shell=bash
# Measures a short command from start to exit.

# measure_command RUNS COMMAND...: prints the minimum time in milliseconds and the peak RSS in MiB,
# separated by a tab. The minimum is used because other load only adds time.
measure_command() (
	times=()
	for _ in $(seq "$1"); do
		start_us=${EPOCHREALTIME/[.,]/}
		"${@:2}" >/dev/null || exit
		times+=($((${EPOCHREALTIME/[.,]/} - start_us)))
	done
	# The children's usage outlives exec. Python's own child would start out as large as Python.
	exec python3 -c 'import resource, sys
print("%.1f\t%.1f" % (min(map(int, sys.argv[1:])) / 1000,
                      resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024))' "${times[@]}"
)
