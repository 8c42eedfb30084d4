#!/usr/bin/env bash
# backup.sh STATE_DIRECTORY ARCHIVE: backs a server up while it runs. See docs/runbook.md.
set -euo pipefail
umask 077

if (($# != 2)) || [[ ! -f $1/sandbar.db ]]; then
	echo "usage: ${0##*/} STATE_DIRECTORY ARCHIVE" >&2
	exit 2
fi
state=$(realpath "$1")
archive=$(realpath "$2")
scratch=$(mktemp -d "$archive.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# One read transaction, so that it is the journal of one moment.
sqlite3 -readonly "$state/sandbar.db" "VACUUM INTO 'sandbar.db'"

# What a sandbox with a disk of its own has written is in that file only after a sync.
for disk in "$state"/boxes/*.disk; do
	[[ ! -d ${disk%.disk} ]] || sync --file-system "${disk%.disk}"
done

parts=()
for part in token boxes snapshots images projects; do
	[[ ! -e $state/$part ]] || parts+=("$part")
done
# A restored server must not take the running sandboxes' processes and cgroups for its own.
# Status 1 says that a file changed while it was read.
tar --create --file archive --sparse --xattrs --xattrs-include='*' --acls --numeric-owner \
	--one-file-system --warning=no-file-ignored --warning=no-file-changed --warning=no-file-removed \
	--anchored --no-wildcards-match-slash --exclude='boxes/*/pid' --exclude='boxes/*/cgroups' \
	sandbar.db -C "$state" "${parts[@]}" || (($? == 1))
sync archive
mv archive "$archive"
