# shellcheck shell=bash
# Completion for bash. The command itself works out the candidates.

# _sandbar_files LEAD REST: of a name that bash has split after the = or : that ends LEAD.
_sandbar_files() {
	local name
	compopt -o filenames
	while IFS= read -r name; do
		COMPREPLY+=("${name#"$1"}")
	done < <(compgen -f -- "$1$2")
}

_sandbar() {
	local words=() arguments=() i rest=${COMP_LINE:0:COMP_POINT} word lead candidate
	local redirection='^[0-9&]?[<>]+[&|]?' is_target='' awaits_target=''
	# Bash splits words at = and : too, so those that no space divides are joined again.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		((i > 0)) && [[ $rest != [[:space:]]* ]] || words+=('')
		rest=${rest#"${rest%%[![:space:]]*}"}
		words[${#words[@]} - 1]+=${rest:0:${#word}}
		rest=${rest:${#word}}
	done
	# No id or option has a quote in it.
	for word in "${words[@]:1}"; do
		is_target=$awaits_target awaits_target=
		[[ ! $word =~ $redirection ]] || is_target=yes
		[[ ! $word =~ $redirection$ ]] || awaits_target=yes
		[[ -n $is_target ]] || arguments+=("${word//[\'\"]/}")
	done
	lead=${word%"$2"}
	lead=${lead//[\'\"]/}

	COMPREPLY=()
	if [[ -n $is_target ]]; then
		_sandbar_files "${lead##*[<>]}" "$2"
		return
	fi
	while IFS=$'\t' read -r candidate _; do
		if [[ $candidate == :files ]]; then
			_sandbar_files "${lead#--*=}" "$2"
		else
			COMPREPLY+=("${candidate#"$lead"}")
		fi
	done < <("${1/#\~\//$HOME/}" --complete "${arguments[@]}" 2>/dev/null)
	[[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *: ]] || compopt -o nospace
}

complete -F _sandbar sandbar
