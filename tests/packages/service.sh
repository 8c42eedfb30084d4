#!/bin/bash
# Runs as root in the virtual machine of scripts/check-packages, where the package is installed.
# shellcheck disable=SC2016 # the sandbox expands these
set -euo pipefail
[[ $(</proc/cmdline) == *systemd.unit=check.service* ]] || exit 2
trap 'echo "Line $LINENO failed: $BASH_COMMAND"; journalctl -n 30 --no-pager -u "sandbar*"' ERR

same() {
	[[ $1 == "$2" ]] || { echo "Expected \"$2\", and got \"$1\"" && false; }
}

server_pid() {
	systemctl show --property MainPID --value sandbar
}

as_user() {
	setpriv --reuid 1000 --regid 1000 --clear-groups env -i -C / PATH=/usr/bin HOME=/home/user "$@"
}

guests() {
	grep -lsx sandbar-guest /proc/[0-9]*/comm | wc -l || true
}

echo "The package has its pages, completion and console, and starts nothing"
ls /usr/share/{man/man1/sandbar{,d}.1.gz,bash-completion/completions/sandbar.bash,zsh/vendor-completions/_sandbar}
ls /usr/share/sandbar/console/index.html
same "$(systemctl is-enabled sandbar || true)" disabled

echo "The service runs sandboxes, each as a user of its own"
systemctl enable --now sandbar
SANDBAR_TOKEN=$(</var/lib/sandbar/token)
export SANDBAR_URL=http://127.0.0.1:7777 SANDBAR_TOKEN
sandbar create plain
sandbar create limited --limit memory_mb=24
same "$(stat -c %u /var/lib/sandbar/boxes/*/workspace | sort -u | grep -cvx 0)" 2
for box in plain limited; do
	sandbar exec $box -d --id job -c 'mkfifo go; echo before; read -r word <go; echo "$word"; exit 7'
done

echo "They outlive a restart, a crash and an upgrade"
systemctl restart sandbar
before=$(server_pid)
kill -KILL "$before"
until [[ $(server_pid) != @(0|"$before") ]]; do sleep 0.2; done
systemctl start sandbar
before=$(server_pid)
dpkg --install /sandbar.deb
[[ $(server_pid) != @(0|"$before") ]]
for box in plain limited; do
	sandbar exec $box -n -c 'echo after >go'
	same "$(sandbar attach -n $box job || echo "status $?")" $'before\nafter\nstatus 7'
done

echo "A limit still holds, and reaching it ends nothing else"
before=$(server_pid)
sandbar exec limited -n --id hog -c 'head -c 200M /dev/zero | tail' >/dev/null || true
[[ $(sandbar ps -a limited) =~ hog\ +exited\ +137\ +oom ]]
same "$(server_pid)" "$before"

echo "An ordinary user gets a server of their own"
install -d -o 1000 -g 1000 /home/user
same "$(as_user sandbar run -n -- pwd)" /workspace
as_user sandbar down

echo "Removing the package ends the sandboxes, and keeps their data"
(($(guests) >= 2))
dpkg --purge sandbar
same "$(guests)" 0
[[ -f /var/lib/sandbar/sandbar.db ]]

echo "All checks passed"
