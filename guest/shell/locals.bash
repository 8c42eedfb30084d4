# After an exit inside a function, its locals hide the globals. This unsets them, from a function of
# its own since only that uncovers what they hide. Only a global takes the mark -t.
__sandbar_drop_locals() {
	\builtin local __sandbar_names __sandbar_name
	\builtin mapfile -t __sandbar_names <<<"$(\builtin compgen -v)"
	for __sandbar_name in "${__sandbar_names[@]}"; do
		case $__sandbar_name in BASH* | FUNCNAME | _ | __sandbar_*) \builtin continue ;; esac
		\builtin declare -gt "$__sandbar_name" || \builtin continue
		for _ in "${FUNCNAME[@]}"; do
			[[ $(\builtin declare -p "$__sandbar_name") =~ ^declare\ -[^\ tn]*\  ]] ||
				\builtin break
			\builtin unset -v "$__sandbar_name"
		done
	done
}
__sandbar_drop_locals
