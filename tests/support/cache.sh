# shellcheck shell=bash
# The per-user cache of test inputs that are slow to produce: guest kernels, unpacked packages, the
# Debian 13 root and the previous release.

cache_directory=${XDG_CACHE_HOME:-~/.cache}/framepace
# shellcheck source=/dev/null
release_codename=$(. /etc/os-release && echo "${VERSION_CODENAME:-unknown}")
# A partial file system tree, filled by tools/unpack-packages.
# shellcheck disable=SC2034 # the scripts that source this file read it
unpacked_root=$cache_directory/unpacked-$release_codename

# Status 125 distinguishes a failure of the harness from a command's own, as in env and timeout.
exit_with_error() {
	echo "${0##*/}: $*" >&2
	exit 125
}

require_programs() {
	local program
	for program; do
		command -v "$program" >/dev/null ||
			exit_with_error "$program is not installed; 'tools/bootstrap check' installs it."
	done
}

# lock_cache_entry PATH: holds an exclusive lock on descriptor 9 until the script exits.
lock_cache_entry() {
	mkdir -p "$cache_directory" ||
		exit_with_error "cannot create $cache_directory; set XDG_CACHE_HOME to a writable directory."
	exec 9>"$1.lock"
	flock --nonblock 9 || {
		echo "Waiting for another process that is preparing $1." >&2
		flock 9
	}
}

# print_cache_entry NAME BUILD_FUNCTION: prints the path of the cached directory NAME. If it is
# missing, BUILD_FUNCTION first runs in a temporary directory and fills ./result, which then becomes
# the entry atomically. Concurrent callers wait for it.
print_cache_entry() {
	local entry=$cache_directory/$1
	[[ -d $entry ]] || lock_cache_entry "$entry"
	if [[ ! -d $entry ]]; then
		work_directory=$(mktemp -d /var/tmp/framepace-XXXXXX)
		trap 'rm -rf "$work_directory"' EXIT
		cd "$work_directory" || exit
		mkdir result
		"$2" >&2
		rm -rf "$entry.part"
		mv "$work_directory/result" "$entry.part"
		mv "$entry.part" "$entry"
	fi
	realpath "$entry"
}
