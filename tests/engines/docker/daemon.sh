#!/usr/bin/env bash
# usage: daemon.sh DIRECTORY (docker | podman)
#
# Runs a container engine on DIRECTORY/socket until standard input ends. It has a network, mounts,
# processes and cgroups of its own, so that nothing outlasts it. If it exits, it is started again as
# soon as there is no file DIRECTORY/hold.
set -eu

directory=$1 engine=$2
cgroup=$(basename "$(dirname "$directory")")-$engine
# shellcheck source=tests/engines/cgroups.sh
source "$(dirname "$0")/../cgroups.sh"

run_docker() {
	echo "{\"deprecated-key-path\": \"$directory/key.json\"}" >"$directory/daemon.json"
	rm -f "$directory/pid"
	dockerd --config-file "$directory/daemon.json" --host "unix://$directory/socket" \
		--data-root "$directory/data" --exec-root /run/docker --pidfile "$directory/pid" \
		--iptables=false --bridge=none --live-restore
}

run_podman() {
	printf '[[registry]]\nlocation = "127.0.0.1:5000"\ninsecure = true\n' >"$directory/registries.conf"
	# Its default ulimits may be above what this machine allows.
	printf '[containers]\ndefault_ulimits = []\n' >"$directory/containers.conf"
	CONTAINERS_CONF=$directory/containers.conf CONTAINERS_REGISTRIES_CONF=$directory/registries.conf \
		podman --root "$directory/data" --runroot /run/podman --runtime runc \
		--cgroup-manager cgroupfs --events-backend none \
		system service --time 0 "unix://$directory/socket"
}

if (($$ == 1)); then
	mount_cgroups
	for private in /run /opt /var/lib /var/cache /dev/shm; do
		mount -t tmpfs tmpfs "$private"
	done
	busybox ip link set lo up
	for ((round = 0; round < 10; round++)); do
		"run_$engine" || :
		while [[ -e $directory/hold ]]; do sleep 0.05; done
	done
	exit 1
fi

{
	enter_cgroups "$cgroup"
	exec unshare --net --pid --cgroup --mount-proc --kill-child bash "$0" "$@"
} </dev/null &
echo $! >"$directory/outer-pid"
# The janitor kills what writes to the test's directory, and this has to outlast that.
exec >/dev/null 2>&1
read -r _ || :
kill -KILL %1 || :
remove_cgroups "$cgroup"
