# The sandbox's half of a project: `bash -c THIS NAME COMMAND INBOX ARGUMENT...`, in /workspace.
# The client believes nothing that it prints or makes without checking.
#
# A store of its own holds the working files as git trees, byte for byte, with submodules as plain
# directories. BASE is the tree that both sides last agreed on.

set -euo pipefail
unset "${!GIT_@}" CDPATH
export LC_ALL=C GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_DEFAULT_REF_FORMAT=files

# These and the path are in script.h too.
readonly LACKS_OBJECTS=93 CONFLICT=94 HISTORY_FAILED=95
readonly home=/var/tmp/.sandbar
readonly store=$home/store inbox=$home/$2

store() {
	git --git-dir="$store" --work-tree=. -c core.quotePath=true "$@"
}

open_store() {
	if ! command -v git >/dev/null; then
		echo "the sandbox has no git: install it on the server's machine" >&2
		exit 1
	fi
	mkdir -p "$inbox" "$store/info"
	find "$home" -mindepth 1 -maxdepth 1 ! -path "$store" ! -path "$inbox" -exec rm -rf {} +
	rm -f "$store"/*.lock
	git init -q --bare --template= "$store"
	git --git-dir="$store" config core.compression 1
	echo '* -text -eol -filter -ident -working-tree-encoding' >"$store/info/attributes"
	[[ ! -e $inbox/exclude ]] || cp "$inbox/exclude" "$store/info/exclude"
	[[ ! -e $inbox/files.pack ]] || store index-pack --stdin <"$inbox/files.pack" >/dev/null
}

require_trees() {
	[[ -e $store/info/exclude ]] || exit $LACKS_OBJECTS
	store rev-list --objects --quiet "$@" 2>/dev/null || exit $LACKS_OBJECTS
}

# git looks into a nested repository only if the index has something there.
enter_nested_repositories() {
	local nested empty
	while mapfile -d '' nested < <(store ls-files -zo --exclude-standard | grep -z '/$') &&
		((${#nested[@]} > 0)); do
		empty=$(store hash-object -w --stdin </dev/null)
		printf "100644 $empty\t%s.sandbar-absent\0" "${nested[@]}" |
			store update-index -z --index-info 2>"$inbox/refused"
		if [[ -s $inbox/refused ]]; then
			cat "$inbox/refused" >&2
			return 1
		fi
	done
}

# git will not look beyond a link.
keep_existing() {
	local path parent
	while IFS= read -rd '' path; do
		[[ -f $path || -L $path ]] || continue
		parent=$path
		while [[ $parent == */* && ! -L ${parent%/*} ]]; do
			parent=${parent%/*}
		done
		[[ $parent == */* ]] || printf '%s\0' "$path"
	done
}

find_repositories() {
	find . -name .git -prune -printf '%h\0' 2>/dev/null || true
}

# What the user's nested repositories do not ignore. The rules around them do not hold there.
nested_files() {
	local known=$store/repositories path names
	[[ -e $known ]] || { find_repositories >"$inbox/found" && mv "$inbox/found" "$known"; }
	while IFS= read -rd '' path; do
		[[ $path != . && -d $path/.git/sandbar ]] || continue
		mapfile -d '' names < <(git -C "$path" ls-files -zco --exclude-standard 2>/dev/null)
		((${#names[@]} == 0)) || printf '%s\0' "${names[@]/#/"${path#./}/"}"
	done <"$known"
}

# snapshot BASE [INCOMING]: sets `current` to the tree of the working files. Ignored ones count if
# they are tracked, or either tree has a file or a directory in their place.
snapshot() {
	store read-tree --reset "$1"
	enter_nested_repositories
	store add -A
	{
		[[ ! -e .git ]] || git ls-files -zci --exclude-standard 2>/dev/null || true
		nested_files
		(($# == 1)) || store diff-tree -r -t -z --name-only --diff-filter=A "$1" "$2"
	} | sort -zu | comm -z -23 - <(store ls-files -z) >"$inbox/omitted"
	keep_existing <"$inbox/omitted" | store update-index -z --add --replace --stdin
	current=$(store write-tree)
}

changed_paths() {
	store diff-tree -r --name-only "$1" "$2" | sort
}

# merge BASE INCOMING: sets `merged` to the current tree with the user's changes on top.
merge() {
	local -x GIT_INDEX_FILE=$inbox/index
	store read-tree "$current"
	store diff-tree -r "$1" "$2" |
		sed -E 's/^:[0-7]+ ([0-7]+) [0-9a-f]+ ([0-9a-f]+) [A-Z]/\1 \2/' | sort -s -k1,1 |
		store update-index --index-info
	merged=$(store write-tree)
}

# The directories that a file is to replace, and that hold more than the snapshot does.
endangered_directories() {
	local path
	while IFS= read -rd '' path; do
		[[ -d $path && ! -L $path ]] || continue
		(($(find "./$path" ! -type d -printf x | wc -c) == $(store ls-files ":(literal)$path" | wc -l))) ||
			printf '%q/, with ignored files,\n' "$path"
	done < <(store diff-tree -r -z --name-only --diff-filter=A "$current" "$merged")
}

value_of() {
	git rev-parse -q --verify "$1" || true
}

head_name() {
	git symbolic-ref -q HEAD || echo HEAD
}

# holds_no_work OURS LAST_SENT NEW: whether moving from OURS to NEW drops no commit made here.
holds_no_work() {
	[[ -z $1 || $1 == "$2" ]] || git merge-base --is-ancestor "$1" "$3" 2>/dev/null
}

set_aside() {
	git update-ref "refs/sandbar/$1" "$2"
	echo "${path:+$path: }the sandbox's $1 has work of its own, and stays; yours is sandbar/$1"
	[[ $1 == HEAD || refs/heads/$1 == "$(head_name)" ]] || return 0
	# The files have arrived already, and git merges over no uncommitted change.
	printf '  to merge it, run there: git add -A; git commit -m Sync; git merge --no-edit %q\n' "sandbar/$1"
}

last_sent() {
	awk -v name="$1" '$2 == name { print $1 }' "$sent/refs"
}

# blockers NAME: prints the value and name of each ref that NAME cannot exist beside, as fix/a beside fix.
blockers() {
	local value name
	git for-each-ref --format='%(objectname) %(refname)' "$(cut -d/ -f1-3 <<<"$1")" |
		while read -r value name; do
			[[ $1 != "$name"/* && $name != "$1"/* ]] || echo "$value $name"
		done
}

may_clear_way() {
	[[ -z $(blockers "$1" | cut -d' ' -f1 | grep -vxFf "$sent/commits" || true) ]]
}

clear_way() {
	blockers "$1" | sed 's/^[^ ]*/delete/' | git update-ref --stdin
}

# move_ref NAME NEW OLD
move_ref() {
	git update-ref "$@" 2>/dev/null && return
	may_clear_way "$1" && [[ $(blockers "$1")$'\n' != *" $(head_name)"$'\n'* ]] &&
		clear_way "$1" && git update-ref "$@" ||
		echo "${path:+$path: }$1 is not updated, as the sandbox has a ref in its way"
}

# The branch that is checked out moves only with the index, in update_head.
update_refs() {
	local new name target ours
	while read -r new name target; do
		ours=$(value_of "$name")
		if [[ -n $target ]]; then
			git symbolic-ref "$name" "$target"
		elif [[ $name == refs/tags/* && -n $ours && $ours != "$new" && $ours != "$(last_sent "$name")" ]]; then
			set_aside "${name#refs/}" "$new"
		elif [[ $name != refs/heads/* ]] ||
			{ [[ $name != "$(head_name)" ]] && holds_no_work "$ours" "$(last_sent "$name")" "$new"; }; then
			move_ref "$name" "$new" "$ours"
		elif ! git merge-base --is-ancestor "$new" "$ours"; then
			set_aside "${name#refs/heads/}" "$new"
		fi
	done < <(comm -13 <(sort "$sent/refs") <(sort "$parcel/refs"))
}

index_digest() {
	git ls-files -zst | git hash-object --stdin
}

has_staged_work() {
	[[ $(index_digest) != "$(cat .git/sandbar/index 2>/dev/null)" ]] && ! git diff --cached --quiet
}

# update_index OLD_COMMIT NEW_COMMIT: fails rather than drop what was staged here.
update_index() {
	if [[ -e .git/index ]] && has_staged_work; then
		[[ $1 == "$2" ]] || git read-tree -i -m ${1:+"$1"} "$2" 2>/dev/null
	elif [[ -e $parcel/index ]]; then
		# A new index makes git read every file again, so an equal one is kept.
		GIT_INDEX_FILE=$parcel/index index_digest >"$sent/index"
		[[ $(index_digest) == "$(<"$sent/index")" ]] || cp "$parcel"/*index* .git/
	fi
}

# HEAD follows the user's, unless it was switched or committed to here.
update_head() {
	local name new last_name last ours
	read -r name new <"$parcel/head"
	read -r last_name last <"$sent/head"
	ours=$(value_of HEAD)
	if [[ -z $ours || $(head_name) == "$name" || $(head_name) == "$last_name" ]] &&
		holds_no_work "$ours" "$last" "$new" &&
		{ [[ $name == HEAD ]] || holds_no_work "$(value_of "$name")" "$(last_sent "$name")" "$new"; } &&
		may_clear_way "$name" && update_index "$ours" "$new"; then
		clear_way "$name"
		[[ -z $new ]] || git update-ref --no-deref "$name" "$new"
		[[ $name == HEAD ]] || git symbolic-ref HEAD "$name"
	elif [[ $name == HEAD && $new != "$last" ]]; then
		set_aside HEAD "$new"
	elif [[ $name != "$last_name" && $name != HEAD && $name != "$(head_name)" ]]; then
		echo "${path:+$path: }the sandbox has work of its own, and does not switch to ${name#refs/heads/};" \
			"that branch's files are uncommitted changes there"
	fi
}

# Makes the settings that are new since last time. Of several values for a key, the last counts.
configure_repository() {
	local key value
	local -A before=() now=()
	touch "$sent/config"
	while IFS= read -rd '' key && IFS= read -rd '' value; do
		[[ $key != remote.*.fetch ]] || key="$key $value"
		before[$key]="=$value"
	done <"$sent/config"
	while IFS= read -rd '' key && IFS= read -rd '' value; do
		now[$key]="=$value"
	done <"$parcel/config"
	while IFS= read -rd '' key && IFS= read -rd '' value; do
		if [[ $key == remote.*.fetch ]]; then
			[[ -n ${before["$key $value"]-} ]] || git config --fixed-value --replace-all "$key" "$value" "$value"
		elif [[ ${before[$key]-} != "${now[$key]}" ]]; then
			git config --replace-all "$key" "$value"
		fi
	done <"$parcel/config"
	cp "$parcel/config" "$sent/"
	update_info exclude
	update_info sparse-checkout
}

# update_info NAME: a file in .git/info follows the user's, unless it was edited here.
update_info() {
	[[ -e $parcel/$1 ]] || return 0
	if [[ ! -e $sent/$1 || ! -e .git/info/$1 || $(<".git/info/$1") == "$(<"$sent/$1")" ]]; then
		cp "$parcel/$1" .git/info/
	fi
	cp "$parcel/$1" "$sent/"
}

# Fails if the history has grown at its old end, which then needs sending whole.
update_shallow() {
	[[ -e $parcel/shallow || -e $sent/shallow ]] || return 0
	touch "$parcel/shallow"
	GIT_SHALLOW_FILE=$parcel/shallow git rev-list --quiet --stdin <"$parcel/tips"
	cp "$parcel/shallow" .git/
	cp "$parcel/shallow" "$sent/"
	[[ -s $parcel/shallow ]] || rm .git/shallow "$sent/shallow"
}

# In the repository's directory. `sent` keeps what the user's repository was like last time.
import_repository() {
	local sent=.git/sandbar promisor=()
	local -x GIT_DIR=.git
	git init -q --template= --object-format="$(<"$parcel/format")"
	mkdir -p .git/info $sent
	touch $sent/commits
	[[ ! -e $parcel/promisor ]] || promisor=(--promisor)
	git index-pack --stdin "${promisor[@]}" <"$parcel/pack" >/dev/null
	{ cut -d' ' -f1 "$parcel/refs" && cut -d' ' -f2 "$parcel/head"; } | sed '/^$/d' >"$parcel/tips"
	update_shallow
	git rev-list --quiet --stdin --not --all <"$parcel/tips"
	configure_repository
	if [[ ! -s $sent/head ]]; then
		touch $sent/refs $sent/index
		echo >$sent/head
		if [[ -z $(git for-each-ref --count=1) ]]; then
			sed -n 's/ $//p' "$parcel/refs" >.git/packed-refs
			sed -n '/ $/p' "$parcel/refs" >$sent/refs
			echo "$(head_name) $(value_of HEAD)" >$sent/head
		fi
	fi
	update_head
	update_refs
	sort -u -o $sent/commits $sent/commits "$parcel/tips"
	cp "$parcel/refs" "$parcel/head" $sent/
	# A submodule that is not checked out is an empty directory.
	git ls-files -zt --stage | sed -zn 's/^H 160000 [^\t]*\t//p' | xargs -0r mkdir -p -- || true
	git update-index -q --refresh >/dev/null 2>&1 || true
}

import_repositories() {
	local parcel path status=0
	for parcel in "$inbox"/repository-*; do
		[[ -d $parcel ]] || continue
		path=$(<"$parcel/path")
		# In a condition, errexit would be off inside the subshell too.
		set +e
		(
			set -e
			mkdir -p "./$path"
			cd "./$path"
			import_repository
		)
		# shellcheck disable=SC2181
		(($? == 0)) || status=$HISTORY_FAILED
		set -e
	done
	return $status
}

# agree TREE: notes the base, for rewind.c. The second place outlasts an emptied /tmp.
command_agree() {
	printf %s "$1" >"$home-received"
	[[ ! -d .git/sandbar ]] || printf %s "$1" >.git/sandbar/received
}

# receive BASE INCOMING force|careful: prints conflicts, or else notices.
command_receive() {
	require_trees "$1" "$2"
	snapshot "$1" "$2"
	merge "$1" "$2"
	if [[ $3 != force ]]; then
		changed_paths "$1" "$current" >"$inbox/ours"
		changed_paths "$current" "$merged" | comm -12 - "$inbox/ours" >"$inbox/conflicts"
		endangered_directories >>"$inbox/conflicts"
		if [[ -s $inbox/conflicts ]]; then
			head -n 1000 "$inbox/conflicts"
			exit $CONFLICT
		fi
	fi
	# This refuses, too, if a file has changed since the snapshot.
	store read-tree -m -u "$current" "$merged"
	command_agree "$2"
	rm -f "$store/repositories"
	import_repositories
	command_agree "$2" # the first copy has its .git only now
	rm -rf "$inbox"
}

# changes BASE SEEN: prints the current tree, and packs what the client lacks of it.
command_changes() {
	require_trees "$1"
	snapshot "$1"
	{
		printf '%s\n^%s\n' "$current" "$1"
		! store cat-file -e "$2" 2>/dev/null || echo "^$2"
	} | store pack-objects -q --revs --stdout >"$inbox/result"
	echo "$current"
}

exclude_sent_commits() {
	sed 's/^/^/' .git/sandbar/commits 2>/dev/null || true
}

# status BASE: prints the current tree, and how many commits and staged changes were made here. An
# ignored repository counts only if it is the user's.
command_status() {
	local path commits work=0
	require_trees "$1"
	snapshot "$1"
	while IFS= read -rd '' path; do
		[[ $path == . || -d $path/.git/sandbar ]] || ! store check-ignore -q --no-index "$path" || continue
		pushd "$path" >/dev/null
		commits=$(exclude_sent_commits | git rev-list --count --ignore-missing --all --stdin)
		work=$((work + commits))
		! has_staged_work || work=$((work + 1))
		popd >/dev/null
	done < <(find_repositories)
	echo "$current $work"
}

# bundle REVISION whole|new: prints the commit, whether it is new, and whether the working files
# differ from it.
command_bundle() {
	local commit state=clean
	local -x GIT_DIR=.git
	if ! commit=$(git rev-parse -q --verify --end-of-options "$1^{commit}"); then
		echo "the sandbox has no commit at $1" >&2
		exit 1
	fi
	[[ -z $(git --no-optional-locks status --porcelain) ]] || state=dirty
	{ [[ $2 == whole ]] || exclude_sent_commits; } >"$inbox/excluded"
	if [[ $(git rev-list --count --ignore-missing "$commit" --stdin <"$inbox/excluded") == 0 ]]; then
		echo "$commit old $state"
		return
	fi
	git update-ref refs/sandbar/outgoing "$commit"
	git bundle create -q "$inbox/result" --ignore-missing refs/sandbar/outgoing --stdin \
		<"$inbox/excluded"
	git update-ref -d refs/sandbar/outgoing
	echo "$commit new $state"
}

open_store
"command_$1" "${@:3}"
