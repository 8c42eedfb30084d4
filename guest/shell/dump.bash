# Prints the shell's state, in the sections that dump.c reads. It must work whatever options,
# functions and aliases the command has left.
\builtin pwd
\builtin printf '\0'
\builtin umask
\builtin printf '\0%s\0%s\0' "$SHELLOPTS" "$BASHOPTS"
if [[ ${DIRSTACK[1]-} ]]; then \builtin printf '%q ' "${DIRSTACK[@]:1}"; fi
\builtin printf '\0'
\builtin declare -p
\builtin printf '\0'
\builtin alias -p
\builtin printf '\0'
\builtin declare -F
\builtin printf '\0'
\builtin declare -f
\builtin printf '\0end'
