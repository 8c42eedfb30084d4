# shellcheck shell=bash
# Sourced by scripts that give an engine cgroups of its own, so that it leaves none behind.

hierarchies=$(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS)

# enter_cgroups NAME: beneath our own, except in version 2, where a cgroup with processes shares out
# no controllers.
enter_cgroups() {
	local self=$BASHPID target type options parent
	while read -r target type options; do
		parent=$target
		if [[ $type == cgroup ]]; then
			parent=$(dirname "$(grep -rlsx --include cgroup.procs "$self" "$target")")
		fi
		mkdir "$parent/$1"
		if [[ $type == cgroup && $options == *cpuset* ]]; then
			cp "$parent"/cpuset.{cpus,mems} "$parent/$1"
		fi
		echo "$self" >"$parent/$1/cgroup.procs"
	done <<<"$hierarchies"
}

# For the first process of new namespaces. Makes those the roots, since engines put their cgroups at
# the top.
mount_cgroups() {
	local target type options
	while read -r target type options; do
		umount "$target"
		mount -t "$type" -o "$options" "$type" "$target"
	done <<<"$hierarchies"
	if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
		mkdir /sys/fs/cgroup/engine
		echo 1 >/sys/fs/cgroup/engine/cgroup.procs
	fi
}

# remove_cgroups NAME
remove_cgroups() {
	local round
	for ((round = 0; round < 100; round++)); do
		# Its status says little, since other cgroups come and go as it looks.
		[[ $(find /sys/fs/cgroup -depth -type d -path "*/$1*" -print -delete 2>/dev/null) ]] || return 0
		sleep 0.1
	done
	return 1
}
