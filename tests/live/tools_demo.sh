#!/bin/bash
# The README's commands, except those that install, which tests/guest/readme.sh runs. The demo shows
# its three planes, saves a screenshot and exits.
# shellcheck source=tests/support/checks.sh
source "$(dirname "$0")/../support/checks.sh"
# shellcheck source=tests/support/readme.sh
source "$SOURCE/tests/support/readme.sh"

# install_stub NAME <SCRIPT
install_stub() {
	cat <(echo '#!/bin/bash -e') - | install -D /dev/stdin "$SCRATCH/stubs/$1"
}

# A test installs nothing on the host, so the stubs report every package as installed.
PATH=$SCRATCH/stubs:$PATH
install_stub apt-get <<<false
install_stub dpkg-query <<<"sed -n 's/^[^#]*: //p' ${SOURCE@Q}/tools/packages.txt |
	sed 's/unpack://g; s/|/ /g' | xargs printf 'installed %s\n'"

test_the_demo_runs_to_completion() {
	rm -f "$BUILD/demo.png"
	expect_status 0 run_readme "Try it"
	expect_equal "game gauges video" \
		"$(awk '/ automatic / { print $1 }' "$SCRATCH/stdout" | sort -u | xargs)"
	expect_text '$ busctl get-property' "$SCRATCH/stdout"
	expect_text 'a{st}' "$SCRATCH/stdout"
	expect_text PNG "$BUILD/demo.png"
}

test_an_empty_build_directory_is_explained() {
	expect_error_message "run: make demo" "$SOURCE/tools/demo" "$SCRATCH/none"
}

test_the_step_before_installing_builds() {
	expect_status 0 run_readme Install ^tools/bootstrap
}

test_every_block_of_commands_has_a_test() {
	expect_equal "Try it,Install,Test it" "$(list_readme_commands | cut -f 1 | uniq | paste -sd ,)"
}

# These targets would run this test recursively, or take hours. A stub of make checks that they exist.
test_the_other_targets_exist() (
	cd "$SOURCE"
	{ MAKEFLAGS='' make -npq clean || true; } | sed -n 's/^\.PHONY://p' | xargs -n 1 >"$SCRATCH/targets"
	install_stub make <<<"[[ \${!#} == -j* ]] || grep -x -- \"\${!#}\" ${SCRATCH@Q}/targets"
	trap 'rm "$SCRATCH/stubs/make"' EXIT

	expect_status 0 run_readme "Test it"
	expect_text check "$SCRATCH/stdout"
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	{
		grep -oE '`(make|tools/bootstrap) [^`]*`' README.md | tr -d '`'
		sed -n '/^| target /,/^$/s/^| `\([^`]*\)`.*/tools\/bootstrap \1/p' README.md
		sed -n 's/^\([^#*:]*\):.*/\1/p' tools/packages.txt | xargs printf 'tools/bootstrap %s\n'
	} | sort -u >"$SCRATCH/mentioned"
	expect_status 0 bash -ex "$SCRATCH/mentioned"
	expect_error_message "is not a target; choose bench, build, check," tools/bootstrap chek
)

run_tests
