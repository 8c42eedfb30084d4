# Stands in for the builtin, so that a command's EXIT trap and the one that saves the state both
# run.
# shellcheck disable=SC2154,SC2064,SC2016 # script.c sets __sandbar_save, and the rest is meant

# Before the command's action, which may fail or call exit. It keeps $?.
__sandbar_before='__sandbar_status=$?
if [[ $BASHPID == $$ ]]; then
	(__sandbar_saver=$BASHPID; \builtin eval "$__sandbar_save")
	function exit { { \builtin set +x; \builtin eval "$__sandbar_after"; } 2>/dev/null; \builtin exit "$@"; }
fi
(\builtin exit "$__sandbar_status") && \builtin :'
__sandbar_after='\builtin unset -f exit; \builtin eval "$__sandbar_save"'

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
			builtin trap -- '{ \builtin eval "$__sandbar_before" && \builtin :; } 2>/dev/null; '"$1"'

{ \builtin eval "$__sandbar_after"; } 2>/dev/null' EXIT
			;;
		# Leaving this function would undo a reset of these, and fire a new RETURN trap.
		*:ERR:- | *:DEBUG:- | *:RETURN:-) builtin trap -- '' "$__sandbar_signal" ;;
		*:RETURN:*) builtin trap -- "{ builtin trap -- ${1@Q} RETURN; } 2>/dev/null" RETURN ;;
		*) builtin trap -- "$1" "$__sandbar_signal" ;;
		esac
	done
}
