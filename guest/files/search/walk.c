#include "guest/files/search/walk.h"

#include "guest/files/path.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int walk_check(const char *top, struct error *err)
{
	struct stat status;
	if (stat(top, &status) < 0)
		return fail_errno(err, "cannot read %s", top);
	if (!S_ISDIR(status.st_mode))
		return fail(err, E_INVALID, "%.300s is not a directory: name the one that it is in",
			    top);
	return access(top, R_OK | X_OK) < 0 ? fail_errno(err, "cannot read %s", top) : 0;
}

int walk_open(struct walk *walk, const char *top, bool skips_ignored, struct error *err)
{
	*walk = (struct walk){.top = top, .skips_ignored = skips_ignored};
	if (walk_check(top, err) < 0)
		return -1;
	walk->real_top = realpath(top, NULL);
	if (walk->real_top != NULL)
		walk->tree = tree_open(walk->real_top, false);
	return walk->tree == NULL ? fail_errno(err, "cannot read %s", top) : 0;
}

static bool is_wanted(struct walk *walk)
{
	const FTSENT *entry = walk->entry;
	int kind = entry->fts_info;
	if (kind == FTS_DNR || kind == FTS_NS || kind == FTS_ERR) {
		walk->unreadable += entry->fts_errno != ENOENT;
		return false;
	}
	if (kind == FTS_DP || entry->fts_level == FTS_ROOTLEVEL)
		return false;
	if (walk->skips_ignored && ignore_matches(&walk->ignore, entry->fts_path, kind == FTS_D)) {
		walk->ignored += strcmp(path_name(entry->fts_path), ".git") != 0;
		walk_prune(walk);
		return false;
	}
	return true;
}

bool walk_next(struct walk *walk)
{
	do
		walk->entry = tree_read(walk->tree);
	while (walk->entry != NULL && !is_wanted(walk));
	if (walk->entry == NULL) {
		walk->unreadable += errno != 0;
		return false;
	}
	walk->relative = tree_relative(walk->entry, walk->real_top);
	walk->status = walk->entry->fts_statp;
	walk->depth = walk->entry->fts_level;
	free(walk->path);
	walk->path = path_join(walk->top, walk->relative);
	return true;
}

void walk_prune(struct walk *walk)
{
	if (walk->entry->fts_info == FTS_D)
		fts_set(walk->tree, walk->entry, FTS_SKIP);
}

void walk_close(struct walk *walk)
{
	tree_close(&walk->tree);
	ignore_clear(&walk->ignore);
	free(walk->real_top);
	free(walk->path);
}
