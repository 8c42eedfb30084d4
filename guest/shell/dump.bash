# Prints the shell's state, in the sections that dump.c reads. It must work whatever options,
# functions and aliases the command has left.
\builtin pwd
\builtin printf '\0'
\builtin umask
\builtin printf '\0%s\0%s\0' "$SHELLOPTS" "$BASHOPTS"
if [[ ${DIRSTACK[1]-} ]]; then \builtin printf '%q ' "${DIRSTACK[@]:1}"; fi
\builtin printf '\0'
# After an exit inside a function, its locals hide the globals. Only a global takes the mark -t.
if [[ ${FUNCNAME-} ]]; then
	__sandbar_drop_locals() {
		\builtin compgen -v -X '@(BASH*|FUNCNAME|_|__sandbar_*)' |
			\builtin mapfile -t __sandbar_names
		# shellcheck disable=SC2154 # mapfile sets it
		for __sandbar_name in "${__sandbar_names[@]}"; do
			\builtin declare -gt "$__sandbar_name" || \builtin continue
			for _ in "${FUNCNAME[@]}"; do
				[[ $(\builtin declare -p "$__sandbar_name") =~ ^declare\ -[^\ tn]*\  ]] ||
					\builtin break
				\builtin unset -v "$__sandbar_name"
			done
		done
	}
	\builtin set +m
	\builtin shopt -s extglob lastpipe
	\builtin shopt -u nocasematch
	__sandbar_drop_locals >/dev/null
fi
\builtin declare -p
\builtin printf '\0'
\builtin alias -p
\builtin printf '\0'
\builtin declare -F
\builtin printf '\0'
\builtin declare -f
\builtin printf '\0end'
