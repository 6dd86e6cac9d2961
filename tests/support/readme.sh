# shellcheck shell=bash
# Reads the commands out of README.md. Source it after checks.sh.

# Each line of each sh block, after its section's heading and a tab.
list_readme_commands() {
	awk '/^```/ { fenced = !fenced; commands = $0 == "```sh"; next }
		commands { print section "\t" $0 }
		!fenced && /^## / { section = substr($0, 4) }' "$SOURCE/README.md"
}

# run_readme SECTION [GREP ARGUMENTS]: from the top of the tree, with $BUILD as make's build directory.
run_readme() {
	local commands
	commands=$(list_readme_commands | sed -n "s/^$1\t//p" | grep "${2:-.}" "${@:3}")
	[[ -n $commands ]] || fail "README.md has no commands under '$1'"
	# Searching for built-in rules takes seconds in a guest.
	env -C "$SOURCE" MAKEFLAGS=--no-builtin-rules bash -ec "$commands"
}
