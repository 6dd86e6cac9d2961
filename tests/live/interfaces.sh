#!/bin/bash
# The public interfaces: the headers, the exported symbols, the D-Bus objects, and that the core
# does no I/O.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
use_private_daemon --virtual 320x240@59.94 --virtual 64x64@144

readonly service=org.framepace.Scheduler1 root=/org/framepace/Scheduler1
readonly headers=("$SOURCE"/client-lib/{include/framepace.h,pipeline/include/framepace-pipeline.h})
export CPATH=${headers[0]%/*}:${headers[1]%/*}

test_the_headers_are_strict_c_and_cxx() {
	cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "${headers[@]}"
	c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ "${headers[@]}"
}

list_declared_functions() {
	cc -E -P "$1" | grep -v '^typedef' | grep -oE '\bfpx_\w+\(' | tr -d '(' | sort -u
}

# expect_exports LIBRARY NODE_PREFIX: exactly the functions on standard input, each in a version node.
# tests/abi checks that a released function stays in its node.
expect_exports() {
	diff <(sed "s/\$/@@$2/" | sort) <(nm -D --defined-only "$BUILD/lib/$1.so" |
		awk '$2 != "A" { sub(/_[0-9.]+$/, "", $3); print $3 }' | sort)
}

test_the_libraries_export_what_the_headers_declare_and_no_more() {
	list_declared_functions "${headers[0]}" | tee "$SCRATCH/functions" | expect_exports libframepace FRAMEPACE
	list_declared_functions "${headers[1]}" | comm -23 - "$SCRATCH/functions" |
		expect_exports libframepace-pipeline FRAMEPACE_PIPELINE
	expect_equal "libc.so.6 libsystemd.so.0" "$(readelf -d "$BUILD/lib/libframepace.so" |
		sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE 'lib(a|ub)san|ld-linux' | sort | xargs)"
}

# list_objects DIRECTORY: by source file, because the build directory may hold objects of old ones.
list_objects() {
	(cd "$SOURCE" && find "$1" -name '*.c') | sed "s|^|$BUILD/obj/|; s/c\$/o/"
}

test_the_core_calls_nothing_but_arithmetic() {
	local allowed='^(mem(cpy|move|set|cmp)|strn?cmp|sqrtf?|remainder|fm(in|ax)f?|powf?|exp2?f?|log2?f?|l*round|__.*|_GLOBAL.*)$'
	local objects protocol_objects
	mapfile -t objects < <(list_objects daemon/core)
	mapfile -t protocol_objects < <(list_objects protocol)
	comm -23 <(nm -u "${objects[@]}" | awk 'NF == 2 { print $2 }' | sort -u) \
		<(nm --defined-only "${objects[@]}" "${protocol_objects[@]}" | awk 'NF == 3 { print $3 }' | sort -u) \
		>"$SCRATCH/undefined"
	[[ -s $SCRATCH/undefined ]] || fail "no symbol was found"
	! grep -vE "$allowed" "$SCRATCH/undefined" || fail "the core calls the above"
}

test_introspection_matches_the_xml_and_the_manual() {
	local path
	framepace-load --name 'a b/c' --frames 100000 >/dev/null &
	wait_until plane_matches 'a b/c' '.Frames > 0'
	for path in "" /output/Virtual_2d1 /plane/a_20b_2fc; do
		busctl introspect --xml-interface "$service" "$root$path" >"$SCRATCH/live${path//\//-}.xml"
	done
	"$SOURCE/tests/live/compare_introspection.py" "$SOURCE/protocol/wire/$service.xml" \
		"$SOURCE/man/$service.5.scd" "$SCRATCH"/live*.xml
}

test_busctl_alone_lists_and_reads() {
	framepace-load --name meter --output Virtual-2 --fps 72 --work 1ms >/dev/null &
	wait_until plane_matches meter '.Frames > 20 and .FramesPerSecond > 0'
	busctl --list tree "$service" >"$SCRATCH/tree"
	expect_text "$root/output/Virtual_2d2" "$SCRATCH/tree"
	expect_text "$root/plane/meter" "$SCRATCH/tree"

	expect_equal 'x 13889' "$(busctl get-property "$service" "$root/plane/meter" "$service.Plane" IntervalUSec)"
	expect_equal '(tt) 2997 50' \
		"$(busctl get-property "$service" "$root/output/Virtual_2d1" "$service.Output" NominalHertz)"
	busctl set-property "$service" "$root/plane/meter" "$service.Plane" Caution u 90
	plane_matches meter '.Caution == 90 and .TotalLatencyUSec > .PresentToFlipUSec and .WorkUSec >= 1000' >/dev/null
	expect_error_message 'from 0 to 100' \
		busctl set-property "$service" "$root/plane/meter" "$service.Plane" Caution u 101
}

test_the_daemon_explains_invalid_options() {
	expect_error_message '--vitrual is not an option' framepaced --vitrual 1x1
	expect_error_message '--mode needs a value' framepaced --mode
	expect_error_message 'is not a mode' framepaced --virtual 1920by1080
	expect_error_message 'rate of 1 to 1000 Hz' framepaced --virtual 640x480@0
	expect_error_message 'write a rate with a point' framepaced --virtual 640x480@59,94
	expect_error_message 'cannot open the configuration' framepaced --config "$SCRATCH/none"
	expect_error_message 'cannot open' framepaced --config /dev/null --device "$SCRATCH/none"
	expect_error_message 'is not a DRM device' framepaced --config /dev/null --device /dev/null
	expect_error_message 'another framepaced' framepaced --config /dev/null --virtual 64x64
	DBUS_SYSTEM_BUS_ADDRESS=unix:path=$SCRATCH/none \
		expect_error_message 'use framepace-run' framepaced --config /dev/null --virtual 64x64
}

run_tests
