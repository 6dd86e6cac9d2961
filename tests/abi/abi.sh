#!/bin/bash
# Both libraries keep the ABI of the previous release, and the comparison detects what would break it.
# shellcheck disable=SC2016 # $1 in single quotes is a Perl capture group
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

release=$("$SOURCE/tests/upgrade/build-release" programs) || exit

# copy_headers SOURCE_TREE DIRECTORY
copy_headers() {
	rm -rf "$2"
	mkdir "$2"
	cp "$1"/client-lib/{,pipeline/}include/*.h "$2"
}

compare_headers() {
	"$SOURCE/tests/abi/compare_headers.py" "$SCRATCH"/{old,new}
}

# compare_libraries OLD NEW: the soname, the symbols and their versions. Debug information is
# stripped, because it describes the private types behind the opaque handles.
compare_libraries() {
	strip -o "$SCRATCH/old.so" "$1"
	strip -o "$SCRATCH/new.so" "$2"
	abidiff --no-default-suppression --no-added-syms "$SCRATCH"/{old,new}.so
}

# edit_headers PERL_EXPRESSION...: new/ becomes this tree's headers after each of the edits.
edit_headers() {
	local edit checksum
	copy_headers "$SOURCE" "$SCRATCH/new"
	for edit; do
		checksum=$(cat "$SCRATCH"/new/*.h | cksum)
		perl -0pi -e "$edit" "$SCRATCH"/new/*.h
		[[ $(cat "$SCRATCH"/new/*.h | cksum) != "$checksum" ]] || fail "'$edit' matches no header"
	done
}

# swap_names A B, append_to TYPE TEXT: print an expression for edit_headers.
swap_names() {
	printf 's/\\b(?:(%s)|%s)\\b/defined $1 ? "%s" : "%s"/ge' "$1" "$2" "$2" "$1"
}

append_to() {
	printf 's/(%s \\{.*?\\n)\\};/$1%s\\n};/s' "$1" "$2"
}

# expect_rejection REPORTED_NAME PERL_EXPRESSION...
expect_rejection() {
	edit_headers "${@:2}"
	expect_status 1 compare_headers
	cat "$SCRATCH"/{stdout,stderr} >"$SCRATCH/report"
	expect_text "$1" "$SCRATCH/report"
}

test_the_headers_keep_the_released_abi() {
	edit_headers
	compare_headers
}

test_the_libraries_keep_the_released_symbols() {
	local library
	for library in libframepace.so.0 libframepace-pipeline.so.0; do
		compare_libraries {"$release","$BUILD"}/lib/"$library"
	done
}

test_swapped_fields_are_rejected() {
	expect_rejection deadline_ns "$(swap_names origin_ns deadline_ns)"
	expect_rejection fpx_stress_filter "$(swap_names low high)"
	expect_rejection deadline_ns "$(swap_names origin_ns deadline_ns)" \
		"$(append_to 'struct fpx_frame' 'int64_t added;')" \
		"$(append_to 'struct fpx_frame_statistics' 'int64_t added;')"
}

test_swapped_enum_values_are_rejected() {
	expect_rejection FPX_FRAME_TORN "$(swap_names FPX_FRAME_LATE FPX_FRAME_TORN)"
	expect_rejection FPX_STAGE_CULL "$(swap_names FPX_STAGE_CULL FPX_STAGE_DRAW)"
}

test_changed_macros_are_rejected() {
	expect_rejection FPX_SPIN_DRAW 's/(define FPX_SPIN_DRAW) .*/$1 1/'
	expect_rejection FPX_FOREVER 's/(define FPX_FOREVER) .*/$1 (INT64_MAX - 1)/'
	expect_rejection FPX_POLL_EVENT 's/(define FPX_POLL_EVENT\(event\)) .*/$1 (2u << (event))/'
}

test_changed_or_removed_functions_are_rejected() {
	expect_rejection fpx_display_close 's/(fpx_display_close\(struct[^)]*)/$1, int added/'
	expect_rejection fpx_keep_alive 's/fpx_keep_alive/fpx_renamed/g'
	echo 'FRAMEPACE_0.1 { global: fpx_present; local: *; };' >"$SCRATCH/map"
	cc -shared -o "$SCRATCH/partial.so" -Wl,-soname=libframepace.so.0,--version-script="$SCRATCH/map" \
		-xc - <<<'void fpx_present(void) {}'
	expect_status 12 compare_libraries "$release/lib/libframepace.so.0" "$SCRATCH/partial.so"
	expect_text fpx_keep_alive "$SCRATCH/stdout"
}

test_a_struct_without_a_size_cannot_grow() {
	expect_rejection fpx_format "$(append_to 'struct fpx_format' 'int64_t added;')"
}

test_compatible_additions_are_accepted() {
	edit_headers "$(append_to 'struct fpx_frame' 'int64_t added;')" \
		"$(append_to 'struct fpx_pipe_options' 'int64_t added;')" \
		"$(append_to 'enum fpx_frame_result' 'FPX_FRAME_ADDED,')" \
		's/^(int fpx_keep_alive)/int fpx_added(void);\n$1/m'
	compare_headers
}

copy_headers "$release" "$SCRATCH/old"
run_tests
