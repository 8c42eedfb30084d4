# shellcheck shell=bash
# Completion for bash. The command itself works out the candidates.

_sandbar() {
	local words=() i rest=${COMP_LINE:0:COMP_POINT} word candidate
	# Bash splits words at = and : too, so those that no space divides are joined again.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		((i > 0)) && [[ $rest != [[:space:]]* ]] || words+=('')
		rest=${rest#"${rest%%[![:space:]]*}"}
		words[${#words[@]} - 1]+=${rest:0:${#word}}
		rest=${rest:${#word}}
	done
	word=${words[${#words[@]} - 1]}

	COMPREPLY=()
	while IFS=$'\t' read -r candidate _; do
		if [[ $candidate == :files ]]; then
			compopt -o filenames
			while IFS= read -r candidate; do
				COMPREPLY+=("$candidate")
			done < <(compgen -f -- "$2")
		else
			COMPREPLY+=("${candidate#"${word%"$2"}"}")
		fi
	done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
	[[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *: ]] || compopt -o nospace
}

complete -F _sandbar sandbar
