#!/bin/bash
# complete.sh SHELL DIRECTORY KEYS: types the keys at a real shell that has the completion in
# DIRECTORY, and prints the command line that results. It is not run.
set -euo pipefail
# tmux starts its command with this, and the account may have no shell.
export SHELL=/bin/sh
tmux=(tmux -S "tmux$$" -f /dev/null)
result=$HOME/completed
rm -f "$result"
if [[ $1 == bash ]]; then
	shell='bash --norc'
	setup="source '$2/sandbar.bash'"
else
	shell='zsh -f'
	setup="bindkey -e; fpath+=('$2'); autoload compinit; compinit -uD"
fi
"${tmux[@]}" new-session -d -x 200 "$shell"
trap '"${tmux[@]}" kill-server' EXIT
"${tmux[@]}" send-keys "$setup; PS1=re''ady:" Enter
for ((i = 0; i < 400; i++)); do
	[[ $("${tmux[@]}" capture-pane -p) != *ready:* ]] || break
	sleep 0.05
done
"${tmux[@]}" send-keys -l "$3"
"${tmux[@]}" send-keys C-a "printf '<%s>' " C-e " >'$result'" Enter
for ((i = 0; i < 400; i++)); do
	[[ ! -s $result ]] || break
	sleep 0.05
done
cat "$result"
