#include "base/clock.h"
#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"
#include "guest/files/search/walk.h"
#include "guest/files/search/wildcard.h"

#include <limits.h>
#include <string.h>

#define LIMIT_DEFAULT 1000

struct found {
	char *path;
	struct stat status;
};

struct search {
	char *top; /* the directory, with the pattern's leading plain names */
	struct glob glob;
	int depth_max;
	bool wants_directories;
	bool newest_first;
	size_t limit;
	struct found *found; /* room for twice the limit */
	size_t count;
	bool truncated;
	int64_t unreadable;
	int64_t ignored;
};

static int read_pattern(struct search *search, const char *directory, char *pattern,
			struct error *err)
{
	for (size_t end = strlen(pattern); end > 1 && pattern[end - 1] == '/'; end--) {
		search->wants_directories = true;
		pattern[end - 1] = '\0';
	}
	const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[{\\"));
	const char *rest = slash != NULL ? slash : pattern;
	auto_free char *plain =
		mem_printf("%.*s", (int)(rest - pattern) + (slash != NULL), pattern);
	auto_free char *top = path_join(directory, plain);
	search->top = path_tidy(top);
	search->depth_max = INT_MAX;
	if (strchr(rest, '/') != NULL && strstr(rest, "**") == NULL) {
		search->depth_max = 1;
		for (const char *letter = rest + 1; *letter != '\0'; letter++)
			search->depth_max += *letter == '/';
	}
	return glob_compile(&search->glob, rest, err);
}

static int by_age(const void *first, const void *second)
{
	const struct found *one = first;
	const struct found *other = second;
	struct timespec time = one->status.st_mtim;
	struct timespec other_time = other->status.st_mtim;
	if (time.tv_sec != other_time.tv_sec)
		return time.tv_sec > other_time.tv_sec ? -1 : 1;
	if (time.tv_nsec != other_time.tv_nsec)
		return time.tv_nsec > other_time.tv_nsec ? -1 : 1;
	return strcmp(one->path, other->path);
}

static void keep_best(struct search *search)
{
	if (search->newest_first)
		qsort(search->found, search->count, sizeof *search->found, by_age);
	for (; search->count > search->limit; search->truncated = true)
		free(search->found[--search->count].path);
}

static int collect(struct search *search, bool skips_ignored, struct error *err)
{
	auto_walk struct walk walk;
	if (walk_open(&walk, search->top, skips_ignored, err) < 0)
		return err->code == E_FORBIDDEN ? -1 : 0; /* the plain names match nothing */
	int64_t deadline = clock_steady_ms() + SEARCH_SECONDS * 1000;
	while ((search->newest_first || search->count <= search->limit) && walk_next(&walk)) {
		if (clock_steady_ms() > deadline) {
			search->truncated = true;
			break;
		}
		if (walk.depth >= search->depth_max)
			walk_prune(&walk);
		if (S_ISDIR(walk.status->st_mode) != search->wants_directories ||
		    !glob_matches(&search->glob, walk.relative))
			continue;
		if (search->count == 2 * search->limit)
			keep_best(search);
		search->found[search->count++] =
			(struct found){mem_strdup(walk.path), *walk.status};
	}
	keep_best(search);
	search->unreadable = walk.unreadable;
	search->ignored = walk.ignored;
	return 0;
}

static void search_free(struct search *search)
{
	for (size_t i = 0; i < search->count; i++)
		free(search->found[i].path);
	free(search->found);
	free(search->top);
	glob_free(&search->glob);
}

json_t *file_glob(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	auto_free char *pattern = name_from_args(args, "pattern");
	__attribute__((cleanup(search_free))) struct search search = {
		.newest_first = json_text_is(args, "sort", "modified"),
		.limit = (size_t)json_get_int(args, "limit", LIMIT_DEFAULT)};
	search.found = mem_alloc(2 * search.limit * sizeof *search.found);
	if (path == NULL || walk_check(path, err) < 0 ||
	    read_pattern(&search, path, pattern, err) < 0 ||
	    collect(&search, !json_get_bool(args, "include_ignored"), err) < 0)
		return NULL;
	struct items items = {.array = json_array()};
	for (size_t i = 0; i < search.count; i++)
		if (!items_add(&items,
			       info_from_status(search.found[i].path, &search.found[i].status)))
			search.truncated = true;
	return json_pack("{s:o, s:o, s:b, s:I, s:I}", "path", path_to_json(path), "items",
			 items.array, "truncated", search.truncated, "unreadable",
			 (json_int_t)search.unreadable, "ignored", (json_int_t)search.ignored);
}
