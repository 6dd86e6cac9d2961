#!/bin/bash
# The layer and cycle check of make lint, on small source trees.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"

# Creates a valid tree, in which high/a uses middle/b and middle/b uses low/c.
create_tree() {
	cd "$(mktemp -d -p "$SCRATCH")" || exit
	mkdir low middle high
	printf 'low:\nmiddle: low # a comment\nhigh: middle\n' >layers.txt
	echo 'int get_c(void);' >low/c.h
	echo 'int get_c(void) { return 1; }' >low/c.c
	echo 'int get_b(void);' >middle/b.h
	printf '#include "low/c.h"\nint get_b(void) { return get_c(); }\n' >middle/b.c
	echo 'int get_a(void);' >high/a.h
	printf '#include "middle/b.h"\nint get_a(void) { return get_b(); }\n' >high/a.c
}

check_tree() {
	local source
	for source in */*.c; do
		mkdir -p ".obj/${source%/*}"
		cc -I. -c -o ".obj/${source%.c}.o" "$source"
	done
	"$SOURCE/tools/lint/check_layers.py" layers.txt .obj ./*/*.[ch]
}

test_indirect_lower_module_is_allowed() {
	create_tree
	echo '#include "low/c.h"' >>high/a.c
	expect_status 0 check_tree
}

test_upward_include_fails() {
	create_tree
	echo '#include "high/a.h"' >low/d.h
	expect_error_message "low/d includes high/a.h, but low may not depend on high" check_tree
}

test_upward_call_without_a_header_fails() {
	create_tree
	echo 'int get_a(void); int get_d(void) { return get_a(); }' >low/d.c
	expect_error_message "low/d uses get_a, but low may not depend on high" check_tree
}

test_call_cycle_within_a_module_fails() {
	create_tree
	echo 'int get_e(void); int get_d(void) { return get_e(); }' >low/d.c
	echo 'int get_d(void); int get_e(void) { return get_d(); }' >low/e.c
	expect_error_message "dependency cycle" check_tree
	expect_text "low/d uses get_e" "$SCRATCH/stderr"
}

test_cycle_through_a_header_fails() {
	create_tree
	echo '#include "low/c.h"' >low/d.h
	echo '#include "low/d.h"' >>low/c.c
	expect_error_message "dependency cycle" check_tree
}

test_file_outside_every_module_fails() {
	create_tree
	mkdir other
	touch other/f.h
	expect_error_message "other/f is in no module" check_tree
}

run_tests
