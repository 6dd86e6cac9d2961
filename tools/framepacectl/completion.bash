# shellcheck shell=bash
# Completion for framepacectl. Commands and options come from its own help.

# Plane names are untrusted input: they are compared and quoted, and never expanded.
_framepacectl_add_matches() {
	local word
	while IFS= read -r word; do
		printf -v word %q "$word"
		[[ $word != "${COMP_WORDS[COMP_CWORD]}"* ]] || COMPREPLY+=("$word")
	done
}

# _framepacectl_list_names output|plane
_framepacectl_list_names() {
	"${COMP_WORDS[0]}" status --names "$1" 2>/dev/null
}

_framepacectl_list_candidates() {
	local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]}
	if ((COMP_CWORD == 1)); then
		"$program" --help | sed -n 's/^  \([a-z]*\)   *[a-z].*/\1/p'
		printf '%s\n' --help --version
		return
	fi
	case ${COMP_WORDS[COMP_CWORD - 1]}:$command:${COMP_WORDS[COMP_CWORD]} in
	--output:*) _framepacectl_list_names output ;;
	--plane:*) _framepacectl_list_names plane ;;
	--names:*) printf '%s\n' output plane ;;
	--phase:*) printf '%s\n' paced float lock free-run limit ;;
	--period:*) printf '%s\n' auto 1 2 3 ;;
	--power:*) printf '%s\n' on off ;;
	--fps:* | --interval:* | --offset:* | --caution:* | --mode:*) ;;
	*:-*)
		"$program" "$command" --help 2>/dev/null | sed '/^Examples/,$d' |
			grep -o -- '--[a-z][a-z-]*' | sort -u
		;;
	*:stats:* | *:set:*) _framepacectl_list_names plane ;;
	esac
}

_framepacectl() {
	COMPREPLY=()
	_framepacectl_add_matches < <(_framepacectl_list_candidates)
}

complete -o default -F _framepacectl framepacectl
