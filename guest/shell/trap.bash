# Stands in for the builtin, so that a command's EXIT trap and the one that saves the state both
# run. The state is saved before the command's action too, since that may call exit.
# shellcheck disable=SC2154,SC2064 # script.c sets __sandbar_save, and actions are expanded now
function trap {
	{
		builtin local - __sandbar_signal __sandbar_ours __sandbar_all
		builtin set +aeux
	} 2>/dev/null
	if [[ $1 == -- ]]; then
		builtin shift
	elif [[ $1 == -?* && $1 != -p ]]; then
		builtin trap "$@"
		builtin return
	fi
	if [[ $# == 0 || $1 == -p ]]; then
		__sandbar_all=$(builtin trap "$@" && builtin echo .) || builtin return
		__sandbar_ours=$(builtin trap -p EXIT && builtin echo .)
		if [[ $__sandbar_ours == *__sandbar_* ]]; then
			__sandbar_all=${__sandbar_all/"${__sandbar_ours%.}"/"$__sandbar_listing"}
		fi
		builtin printf %s "${__sandbar_all%.}"
		builtin return
	fi
	if [[ $# == 1 || ($1 && $1 != *[^0-9]*) ]]; then builtin set -- - "$@"; fi
	for __sandbar_signal in "${@:2}"; do
		case $BASH_SUBSHELL:${__sandbar_signal^^}:$1 in
		0:EXIT:- | 0:0:-)
			__sandbar_listing=
			builtin trap -- "$__sandbar_save" EXIT
			;;
		0:EXIT:* | 0:0:*)
			__sandbar_listing="trap -- '${1//\'/\'\\\'\'}' EXIT"$'\n'
			builtin trap -- "$__sandbar_save_early; $1"$'\n\n'"$__sandbar_save" EXIT
			;;
		# Leaving this function would undo a reset of these, and fire a new RETURN trap.
		*:ERR:- | *:DEBUG:- | *:RETURN:-) builtin trap -- '' "$__sandbar_signal" ;;
		*:RETURN:*) builtin trap -- "{ builtin trap -- ${1@Q} RETURN; } 2>/dev/null" RETURN ;;
		*) builtin trap -- "$1" "$__sandbar_signal" ;;
		esac
	done
}
