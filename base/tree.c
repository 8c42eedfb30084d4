#include "base/tree.h"

#include <errno.h>
#include <string.h>

static int by_name(const FTSENT **first, const FTSENT **second)
{
	return strcmp((*first)->fts_name, (*second)->fts_name);
}

FTS *tree_open(const char *path, bool follow_top)
{
	char *paths[] = {(char *)path, NULL};
	return fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR | (follow_top ? FTS_COMFOLLOW : 0),
			by_name);
}

FTSENT *tree_read(FTS *tree)
{
	errno = 0;
	return fts_read(tree);
}

const char *tree_relative(const FTSENT *entry, const char *top)
{
	if (entry->fts_level == FTS_ROOTLEVEL)
		return "";
	const char *below = entry->fts_path + strlen(top);
	return below + strspn(below, "/");
}

void tree_close(FTS **tree)
{
	if (*tree != NULL)
		fts_close(*tree);
	*tree = NULL;
}
