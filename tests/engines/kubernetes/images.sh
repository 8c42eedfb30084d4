#!/usr/bin/env bash
# usage: images.sh BUILD
#
# Writes the node's images to standard output, as an archive that `ctr images import` takes. They
# are made of this machine's programs, so that no registry is needed.
set -euo pipefail

programs=$1
work=$(mktemp -d -p "$SANDBAR_CLUSTER")
trap 'rm -r "$work"' EXIT
cd "$work"
manifests=()

# add_libraries ROOT PROGRAM...
add_libraries() {
	local root=$1
	shift
	ldd "$@" | grep -oP '\s\K/\S+' | sort -u | xargs cp --dereference --parents -t "$root"
}

# pack NAME CONFIG: of the directory NAME.
pack() {
	local digest
	tar -cf "$1.tar" -C "$1" .
	digest=$(sha256sum <"$1.tar")
	cat >"$1.json" <<-END
		{"os": "linux", "architecture": "$(dpkg --print-architecture)", "config": $2,
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}}
	END
	manifests+=("{\"Config\": \"$1.json\", \"RepoTags\": [\"$1:test\"], \"Layers\": [\"$1.tar\"]}")
}

install -D -t pause/bin "$(command -v busybox)"
pack pause '{"Entrypoint": ["/bin/busybox", "sh", "-c", "trap exit TERM; sleep 1d & wait"]}'

mapfile -t tools < <(type -P bash pgrep)
install -D -t sandbox/bin "${tools[@]}" "$(command -v busybox)"
add_libraries sandbox "${tools[@]}"
chroot sandbox /bin/busybox --install -s /bin
pack sandbox '{"Env": ["PATH=/bin", "FROM_IMAGE=yes"], "Entrypoint": ["false"], "Cmd": ["unused"]}'

# As deploy/Containerfile lays it out.
install -D -t sandbar/usr/local/bin "$programs"/{sandbard,sandbar}
install -D -t sandbar/usr/local/libexec/sandbar "$programs/sandbar-guest"
add_libraries sandbar "$programs"/{sandbard,sandbar}
cp --parents -t sandbar /usr/lib/*/libwebsockets-evlib_uv.so
pack sandbar '{"Env": ["PATH=/usr/local/bin"], "Entrypoint": ["sandbard"]}'

(IFS=, && echo "[${manifests[*]}]") >manifest.json
tar -c -- *.json *.tar
