#include "clients/cli/project/place.h"

#include "base/fd.h"
#include "base/tar/unpack.h"
#include "base/tree.h"
#include "clients/cli/display.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/objections.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define NAME_SIZE 32
#define READ_BITS (S_IRUSR | S_IRGRP | S_IROTH)
#define EXECUTE_BITS (S_IXUSR | S_IXGRP | S_IXOTH)

struct step {
	enum {
		MOVED_AWAY,
		PLACED,
		MADE_DIRECTORY
	} kind;
	char *path;
	char staged[NAME_SIZE];
	SLIST_ENTRY(step) entry;
};

struct placing {
	const struct changes *changes;
	int top;
	const char *staging_path;
	int staging;
	SLIST_HEAD(, step) steps; /* the latest first */
};

/* Staged files go by number, so that git never sees a name that the sandbox chose. */
static void name_staged(char name[NAME_SIZE], const char *age, size_t number)
{
	snprintf(name, NAME_SIZE, "%s-%010zu", age, number);
}

static bool is_to_write(const struct change *change)
{
	return change->verdict == TO_DO && change->new.mode != 0;
}

static int stage(const struct placing *placing, const struct project *project, struct error *err)
{
	auto_buf struct buf entries = {0};
	for (size_t i = 0; i < placing->changes->count; i++) {
		const struct change *change = &placing->changes->items[i];
		char name[NAME_SIZE];
		name_staged(name, "new", i);
		if (is_to_write(change))
			buf_printf(&entries, "%o %s\t%s\n", change->new.mode, change->new.oid,
				   name);
	}
	auto_free char *index = mem_printf("%s/staging-index", project->scratch);
	struct git git = {.directory = placing->staging_path,
			  .store = project->store,
			  .has_work_tree = true,
			  .index = index,
			  .input = &entries};
	if (git_run(&git, err, "update-index", "--index-info") < 0)
		return -1;
	return git_run(&git, err, "checkout-index", "--all");
}

static int check_links(const struct placing *placing, struct error *err)
{
	size_t refused = 0;
	for (size_t i = 0; i < placing->changes->count; i++) {
		const struct change *change = &placing->changes->items[i];
		if (!is_to_write(change) || change->new.mode != MODE_LINK)
			continue;
		char name[NAME_SIZE];
		char target[PATH_MAX + 1] = "";
		name_staged(name, "new", i);
		if (readlinkat(placing->staging, name, target, PATH_MAX) < 0)
			return fail_errno(err, "cannot make the symbolic link %s", change->path);
		const char *objection = link_objection(change->path, target);
		if (objection != NULL) {
			complain("refused: %s %s: %s", change->path, objection, target);
			refused++;
		}
	}
	return refused == 0 ? 0
			    : fail(err, E_FORBIDDEN,
				   "remove such links in the sandbox, or give --any-link if you "
				   "want them");
}

static void note(struct placing *placing, struct step step)
{
	struct step *kept = mem_alloc(sizeof *kept);
	*kept = step;
	SLIST_INSERT_HEAD(&placing->steps, kept, entry);
}

static bool holds_only_directories(const struct placing *placing, const char *name)
{
	auto_free char *path = mem_printf("%s/%s", placing->staging_path, name);
	auto_tree FTS *tree = tree_open(path, false);
	for (const FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			return false;
	return tree != NULL && errno == 0;
}

static int fail_changed(const char *path, struct error *err)
{
	return fail(err, E_CONFLICT,
		    "%s was changed meanwhile, or two names are one on this file system", path);
}

/* What is there is checked after it has been moved, when no editor can save over it. */
static int move_away(struct placing *placing, size_t number, const struct parent *parent,
		     struct error *err)
{
	const struct change *change = &placing->changes->items[number];
	struct step step = {.kind = MOVED_AWAY};
	name_staged(step.staged, "old", number);
	if (renameat(parent->fd, parent->leaf, placing->staging, step.staged) < 0) {
		if (errno != ENOENT)
			return fail_errno(err, "cannot replace %s", change->path);
		return change->old.mode == 0 ? 0 : fail_changed(change->path, err);
	}
	step.path = mem_strdup(change->path);
	note(placing, step);
	bool is_expected = change->old.mode == 0
				   ? holds_only_directories(placing, step.staged)
				   : file_matches(placing->staging, step.staged, change->old.mode,
						  change->old.oid) == 1;
	return is_expected ? 0 : fail_changed(change->path, err);
}

static int make_parents(struct placing *placing, struct parent *parent, const char *path,
			struct error *err)
{
	while (parent->fd < 0) {
		if (parent->is_blocked)
			return fail_changed(path, err);
		auto_free char *missing = mem_printf("%.*s", (int)parent->stop, path);
		auto_parent struct parent above;
		if (parent_open(&above, placing->top, missing, err) < 0)
			return -1;
		if (mkdirat(above.fd, above.leaf, ACCESSPERMS) < 0)
			return fail_errno(err, "cannot create %s", missing);
		note(placing, (struct step){.kind = MADE_DIRECTORY, .path = mem_strdup(missing)});
		if (parent_open(parent, placing->top, path, err) < 0)
			return -1;
	}
	return 0;
}

/* Of the permissions, the sandbox decides only whether a file is a program. */
static void keep_permissions(const struct placing *placing, const struct change *change,
			     const struct parent *parent, const char *staged)
{
	struct stat old;
	if (change->new.mode == MODE_LINK ||
	    fstatat(parent->fd, parent->leaf, &old, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(old.st_mode))
		return;
	mode_t mode = old.st_mode & ACCESSPERMS;
	if (change->new.mode == MODE_FILE && change->old.mode != MODE_FILE)
		mode &= ~(mode_t)EXECUTE_BITS;
	if (change->new.mode == MODE_PROGRAM && change->old.mode != MODE_PROGRAM)
		mode |= (mode & READ_BITS) >> 2;
	fchmodat(placing->staging, staged, mode, 0);
}

static int carry_out(struct placing *placing, size_t number, struct error *err)
{
	const struct change *change = &placing->changes->items[number];
	auto_parent struct parent parent;
	if (parent_open(&parent, placing->top, change->path, err) < 0)
		return -1;
	if (change->new.mode == 0)
		return parent.fd < 0 ? fail_changed(change->path, err)
				     : move_away(placing, number, &parent, err);
	struct step step = {.kind = PLACED};
	name_staged(step.staged, "new", number);
	if (make_parents(placing, &parent, change->path, err) < 0)
		return -1;
	keep_permissions(placing, change, &parent, step.staged);
	if (move_away(placing, number, &parent, err) < 0)
		return -1;
	if (renameat(placing->staging, step.staged, parent.fd, parent.leaf) < 0)
		return fail_errno(err, "cannot write %s", change->path);
	step.path = mem_strdup(change->path);
	note(placing, step);

	/* git obeys the settings in any directory that looks like one of its own. */
	parent_close(&parent);
	if (parent_open(&parent, placing->top, change->path, err) < 0)
		return -1;
	return parent.is_in_git
		       ? fail(err, E_FORBIDDEN,
			      "%s is refused, since it would make a git directory", change->path)
		       : 0;
}

static int carry_out_all(struct placing *placing, struct error *err)
{
	for (int deletions = 1; deletions >= 0; deletions--) {
		for (size_t i = 0; i < placing->changes->count; i++) {
			const struct change *change = &placing->changes->items[i];
			if (change->verdict == TO_DO && (change->new.mode == 0) == deletions &&
			    carry_out(placing, i, err) < 0)
				return -1;
		}
	}
	return 0;
}

static bool undo(const struct placing *placing, const struct step *step)
{
	struct error ignored;
	auto_parent struct parent parent;
	if (parent_open(&parent, placing->top, step->path, &ignored) < 0 || parent.fd < 0)
		return false;
	if (step->kind == MOVED_AWAY)
		return renameat(placing->staging, step->staged, parent.fd, parent.leaf) == 0;
	return unlinkat(parent.fd, parent.leaf, step->kind == PLACED ? 0 : AT_REMOVEDIR) == 0;
}

static bool is_current_directory(const struct parent *parent)
{
	struct stat one;
	struct stat other;
	return stat(".", &one) == 0 &&
	       fstatat(parent->fd, parent->leaf, &other, AT_SYMLINK_NOFOLLOW) == 0 &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static void remove_empty_parents(int top, char *path)
{
	for (char *slash; (slash = strrchr(path, '/')) != NULL;) {
		*slash = '\0';
		struct error ignored;
		auto_parent struct parent parent;
		if (parent_open(&parent, top, path, &ignored) < 0 || parent.fd < 0 ||
		    is_current_directory(&parent) ||
		    unlinkat(parent.fd, parent.leaf, AT_REMOVEDIR) < 0)
			return;
	}
}

/* Returns whether the staging directory holds nothing that is still needed. */
static bool conclude(struct placing *placing, bool succeeded)
{
	bool is_clean = true;
	while (!SLIST_EMPTY(&placing->steps)) {
		struct step *step = SLIST_FIRST(&placing->steps);
		SLIST_REMOVE_HEAD(&placing->steps, entry);
		if (succeeded && step->kind == MOVED_AWAY) {
			remove_empty_parents(placing->top, step->path);
		} else if (!succeeded && !undo(placing, step)) {
			if (step->kind == MOVED_AWAY)
				complain("your %s is now %s/%s", step->path, placing->staging_path,
					 step->staged);
			is_clean = false;
		}
		free(step->path);
		free(step);
	}
	return is_clean;
}

int place_changes(const struct changes *changes, const struct project *project, int top,
		  bool allows_any_link, struct error *err)
{
	char name[ID_SIZE];
	id_random(name, TEMPORARY_PREFIX, TEMPORARY_DIGITS);
	auto_free char *path = mem_printf("%s/%s", project->directory, name);
	auto_fd int staging =
		mkdirat(top, name, 0700) < 0
			? -1
			: openat(top, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (staging < 0)
		return fail_errno(err, "nothing was applied: cannot write in %s",
				  project->directory);
	struct placing placing = {
		.changes = changes, .top = top, .staging_path = path, .staging = staging};
	bool succeeded = stage(&placing, project, err) == 0 &&
			 (allows_any_link || check_links(&placing, err) == 0) &&
			 carry_out_all(&placing, err) == 0;
	if (!conclude(&placing, succeeded))
		return error_wrap(err, "not all could be put back after this failure");
	tree_remove(path);
	return succeeded ? 0 : error_wrap(err, "nothing was applied");
}
