#include "base/fd.h"
#include "base/utf8.h"
#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"
#include "guest/files/search/regex.h"
#include "guest/files/search/walk.h"
#include "guest/files/search/wildcard.h"
#include "guest/files/text/lines.h"

#include <inttypes.h>
#include <sys/param.h>

#define LIMIT_DEFAULT 200
#define CONTEXT_MAX 100
#define SHOWN_BYTES_MAX ((size_t)500)
#define SHOWN_BEFORE_MATCH ((size_t)100)
#define ELLIPSIS "\xe2\x80\xa6"
#define NUL_SYMBOL "\xe2\x90\x80"

struct search {
	struct glob filter;
	bool filter_excludes;
	bool filter_is_absolute;
	bool files_only;
	uint64_t context;
	int64_t matches_left;
	struct lines lines;
	struct buf recent[CONTEXT_MAX]; /* as they would be shown, by line number */

	struct items items;
	bool truncated;
	int64_t searched;
	int64_t binary;
	int64_t unreadable;
	int64_t ignored;
};

static bool goes_on(struct search *search)
{
	search->truncated |= regex_time_is_up();
	return !search->truncated;
}

/* Takes `item`. */
static void add_item(struct search *search, json_t *item)
{
	if (!items_add(&search->items, item))
		search->truncated = true;
}

/* The result is truncated only if there really is one match too many. */
static bool count_match(struct search *search)
{
	search->truncated |= search->matches_left-- == 0;
	return !search->truncated;
}

static void show(struct buf *out, const struct lines *lines, size_t focus)
{
	const uint8_t *text = (const uint8_t *)lines->text;
	size_t start = 0;
	if (lines->length > SHOWN_BYTES_MAX && focus > SHOWN_BEFORE_MATCH)
		start = MIN(focus - SHOWN_BEFORE_MATCH, lines->length - SHOWN_BYTES_MAX);
	start += utf8_leftover_head(text + start, lines->length - start);
	size_t length = MIN(lines->length - start, SHOWN_BYTES_MAX);
	length -= utf8_unfinished_tail(text + start, length);
	out->length = 0;
	buf_append_text(out, start > 0 ? ELLIPSIS : "");
	for (size_t i = start; i < start + length; i++)
		if (text[i] == '\0')
			buf_append_text(out, NUL_SYMBOL);
		else
			buf_append_u8(out, text[i]);
	buf_append_text(out, start + length < lines->length ? ELLIPSIS : "");
}

static void add_line(struct search *search, const char *path, uint64_t number, struct buf *text,
		     bool matches)
{
	add_item(search, json_pack("{s:o, s:I, s:s, s:b}", "path", path_to_json(path), "line",
				   (json_int_t)number, "text", buf_text(text), "match", matches));
}

static int match_line(struct search *search, const char *path, size_t *start, struct error *err)
{
	const struct lines *lines = &search->lines;
	int found = regex_match(lines->text, lines->length, start, err);
	return found < 0 ? error_wrap(err, "line %" PRIu64 " of %s", lines->number, path) : found;
}

static int give_lines(struct search *search, const char *path, struct error *err)
{
	struct lines *lines = &search->lines;
	auto_buf struct buf text = {0};
	uint64_t given = 0;        /* the last line that is in the result */
	uint64_t wanted_until = 0; /* as context after a match */
	while (goes_on(search) && lines_next(lines)) {
		uint64_t number = lines->number;
		size_t start = 0;
		int found = number == given ? 0 : match_line(search, path, &start, err);
		if (found < 0)
			return -1;
		if (number == given || (found && !count_match(search)))
			continue;
		if (found) {
			for (uint64_t earlier = number - MIN(search->context, number - given - 1);
			     earlier < number; earlier++)
				add_line(search, path, earlier,
					 &search->recent[earlier % CONTEXT_MAX], false);
			wanted_until = number + search->context;
		}
		if (number <= wanted_until) {
			show(&text, lines, start);
			add_line(search, path, number, &text, found);
			given = number;
		} else if (search->context > 0) {
			show(&search->recent[number % CONTEXT_MAX], lines, 0);
		}
	}
	return 0;
}

static int give_count(struct search *search, const char *path, struct error *err)
{
	json_int_t count = 0;
	while (goes_on(search) && lines_next(&search->lines)) {
		size_t start;
		int found = match_line(search, path, &start, err);
		if (found < 0)
			return -1;
		count += found;
	}
	if (count > 0 && count_match(search))
		add_item(search,
			 json_pack("{s:o, s:I}", "path", path_to_json(path), "count", count));
	return 0;
}

static int search_file(struct search *search, int fd, const char *path, struct error *err)
{
	lines_start(&search->lines, fd);
	if ((search->files_only ? give_count : give_lines)(search, path, err) < 0)
		return -1;
	search->binary += search->lines.is_binary;
	search->searched += !search->lines.is_binary;
	search->unreadable += search->lines.failed;
	return 0;
}

static int search_directory(struct search *search, const char *path, bool skips_ignored,
			    struct error *err)
{
	auto_walk struct walk walk;
	if (walk_open(&walk, path, skips_ignored, err) < 0)
		return -1;
	while (goes_on(search) && walk_next(&walk)) {
		const char *name = search->filter_is_absolute ? walk.path + 1 : walk.relative;
		bool left_out = search->filter.count > 0 &&
				glob_matches(&search->filter, name) == search->filter_excludes;
		if (left_out && search->filter_excludes)
			walk_prune(&walk);
		if (left_out || !S_ISREG(walk.status->st_mode))
			continue;
		struct stat status;
		auto_fd int fd = path_open_regular(walk.path, &status, err);
		if (fd < 0)
			search->unreadable += err->code != E_NOT_FOUND;
		else if (search_file(search, fd, walk.path, err) < 0)
			return -1;
	}
	search->unreadable += walk.unreadable;
	search->ignored = walk.ignored;
	return 0;
}

static int search_path(struct search *search, const json_t *args, const char *path,
		       struct error *err)
{
	auto_free char *filter = name_from_args(args, "glob");
	search->filter_excludes = filter[0] == '!';
	search->filter_is_absolute = filter[search->filter_excludes] == '/';
	struct regex_options options = {.literal = json_get_bool(args, "literal"),
					.ignore_case = json_get_bool(args, "ignore_case"),
					.seconds = SEARCH_SECONDS};
	if ((filter[0] != '\0' &&
	     glob_compile(&search->filter, filter + search->filter_excludes, err) < 0) ||
	    regex_compile(json_get_text(args, "pattern", ""), options, err) < 0)
		return -1;
	struct stat status;
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return search_directory(search, path, !json_get_bool(args, "include_ignored"), err);
	auto_fd int fd = path_open_regular(path, &status, err);
	return fd < 0 ? -1 : search_file(search, fd, path, err);
}

static void search_free(struct search *search)
{
	glob_free(&search->filter);
	lines_free(&search->lines);
	for (size_t i = 0; i < CONTEXT_MAX; i++)
		buf_free(&search->recent[i]);
	json_decref(search->items.array);
}

json_t *file_grep(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	__attribute__((cleanup(search_free))) struct search search = {
		.files_only = json_get_bool(args, "files_only"),
		.context = MIN((uint64_t)json_get_int(args, "context", 0), CONTEXT_MAX),
		.matches_left = json_get_int(args, "limit", LIMIT_DEFAULT),
		.items.array = json_array()};
	if (path == NULL || search_path(&search, args, path, err) < 0)
		return NULL;
	return json_pack("{s:o, s:O, s:b, s:I, s:I, s:I, s:I}", "path", path_to_json(path), "items",
			 search.items.array, "truncated", search.truncated, "files_searched",
			 (json_int_t)search.searched, "binary_files", (json_int_t)search.binary,
			 "unreadable", (json_int_t)search.unreadable, "ignored",
			 (json_int_t)search.ignored);
}
