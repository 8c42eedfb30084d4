#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"
#include "guest/files/search/walk.h"

#define PAGE_SIZE_DEFAULT 1000

/* In the order of a walk, where a slash comes before any other character. */
static bool comes_after(const char *path, const char *other)
{
	while (*path != '\0' && *path == *other) {
		path++;
		other++;
	}
	if (*path == '\0' || *other == '\0')
		return *path != '\0';
	return *other == '/' || (*path != '/' && (uint8_t)*path > (uint8_t)*other);
}

/* A cursor is the last path given, so pages neither skip nor repeat while files come and go. */
json_t *file_list(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	auto_walk struct walk walk = {0};
	if (path == NULL || walk_open(&walk, path, json_get_bool(args, "skip_ignored"), err) < 0)
		return NULL;
	auto_free char *cursor = name_from_args(args, "cursor");
	int64_t depth = json_get_int(args, "depth", 1);
	size_t limit = (size_t)json_get_int(args, "limit", PAGE_SIZE_DEFAULT);
	struct items items = {.array = json_array()};
	bool more;
	while ((more = walk_next(&walk))) {
		bool is_new = comes_after(walk.relative, cursor);
		if (walk.depth >= depth || (!is_new && !path_is_within(cursor, walk.relative)))
			walk_prune(&walk);
		if (!is_new)
			continue;
		if (json_array_size(items.array) == limit ||
		    !items_add(&items, info_from_status(walk.path, walk.status)))
			break;
		free(cursor);
		cursor = mem_strdup(walk.relative);
	}
	return json_pack("{s:o, s:o, s:o, s:I}", "path", path_to_json(path), "items", items.array,
			 "next_cursor", more ? path_to_json(cursor) : json_null(), "unreadable",
			 (json_int_t)walk.unreadable);
}
