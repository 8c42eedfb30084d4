/* The tools that find files and lines: list_dir, glob and grep. */
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define WORKSPACE "/workspace"
#define ENTRIES_MAX 300
#define FILES_DEFAULT 200
#define MATCHES_DEFAULT 100
#define IGNORED_NOTE " What .gitignore names was left out; set include_ignored to add it."

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

/* Quoted if it could otherwise pass for several lines. */
static void append_name(struct buf *out, const char *name)
{
	const char *at = name;
	while (*at != '\0' && !iscntrl((unsigned char)*at))
		at++;
	auto_json json_t *quoted = *at != '\0' ? json_string(name) : NULL;
	if (quoted != NULL)
		json_append(out, quoted);
	else
		buf_append_text(out, name);
}

static void append_path(struct buf *out, const json_t *item, const char *directory)
{
	const char *path = json_get_text(item, "path", "");
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
	bool is_below = strncmp(path, directory, length) == 0 && path[length] == '/';
	append_name(out, is_below ? path + length + 1 : path);
	if (json_text_is(item, "type", "directory"))
		buf_append_u8(out, '/');
}

/* Appends one item of the result, without the newline. */
typedef void item_fn(struct buf *out, const struct job *job, size_t index);

static const json_t *item_at(const struct job *job, size_t index)
{
	return json_array_get(json_object_get(job->result, "items"), index);
}

/* Returns how many fit. The first always does. */
static size_t append_items(struct buf *out, const struct job *job, item_fn *append)
{
	size_t count = 0;
	for (; item_at(job, count) != NULL; count++) {
		size_t before = out->length;
		append(out, job, count);
		buf_append_u8(out, '\n');
		if (out->length > OUTPUT_BYTES_MAX && count > 0) {
			out->length = before;
			break;
		}
	}
	return count;
}

static bool is_capped(const struct job *job, size_t shown)
{
	return json_get_bool(job->result, "truncated") || item_at(job, shown) != NULL;
}

static void finish_with_items(struct job *job, struct buf *items)
{
	int64_t unreadable = json_get_int(job->result, "unreadable", 0);
	if (unreadable > 0)
		buf_printf(&job->text, " %" PRId64 " path%s could not be read.", unreadable,
			   plural(unreadable));
	buf_printf(&job->text, "\n%s", buf_text(items));
	job_finish(job);
}

/* list_dir */

static void append_entry(struct buf *out, const struct job *job, size_t index)
{
	const json_t *item = item_at(job, index);
	const char *type = json_get_text(item, "type", "");
	append_path(out, item, json_get_text(job->result, "path", ""));
	if (strcmp(type, "file") == 0) {
		buf_printf(out, "\t%" PRId64, json_get_int(item, "size", 0));
	} else if (strcmp(type, "symlink") == 0) {
		buf_append_text(out, " -> ");
		append_name(out, json_get_text(item, "target", ""));
	} else if (strcmp(type, "directory") != 0) {
		buf_printf(out, "\t%s", type);
	}
}

static bool skips_ignored(const struct job *job)
{
	return json_get_int(job->args, "depth", 1) > 1 &&
	       !json_get_bool(job->args, "include_ignored");
}

static void list_entries(struct job *job, size_t limit);

static void show_entries(struct job *job)
{
	auto_buf struct buf entries = {0};
	size_t count = append_items(&entries, job, append_entry);
	size_t *asked = job->state;
	/* The cursor must follow the last entry shown. */
	if (item_at(job, count) != NULL && count < *asked) {
		list_entries(job, count);
		return;
	}
	json_t *cursor = json_object_get(job->result, "next_cursor");
	buf_printf(&job->text, "%zu %s in ", count, count == 1 ? "entry" : "entries");
	append_name(&job->text, json_get_text(job->result, "path", ""));
	buf_printf(&job->text, "%s%s", count > 0 ? "; sizes are in bytes." : ".",
		   skips_ignored(job) ? IGNORED_NOTE : "");
	if (json_is_string(cursor)) {
		json_t *args = json_copy(job->args);
		json_object_set(args, "cursor", cursor);
		buf_append_text(&job->text, " For more: ");
		job_suggest(job, &job->text, "list_dir", args);
	}
	finish_with_items(job, &entries);
}

static void list_entries(struct job *job, size_t limit)
{
	*(size_t *)job->state = limit;
	json_t *args = json_pack("{s:I, s:b}", "limit", (json_int_t)limit, "skip_ignored",
				 skips_ignored(job));
	job_pass_arguments(job, args, "path", "depth", "cursor", NULL);
	job_call(job, &(struct step){.operation = "listFiles", .args = args, .then = show_entries});
}

void tool_list_dir(struct job *job)
{
	job_keep(job, sizeof(size_t), NULL);
	list_entries(job, ENTRIES_MAX);
}

/* glob */

static void note_ignored(struct job *job, size_t shown)
{
	int64_t ignored = json_get_int(job->result, "ignored", 0);
	if (ignored > 0)
		buf_printf(&job->text, " Skipped %" PRId64 " ignored path%s%s.", ignored,
			   plural(ignored),
			   shown == 0 ? "; set include_ignored to look there" : "");
}

static void append_file(struct buf *out, const struct job *job, size_t index)
{
	append_path(out, item_at(job, index), WORKSPACE);
}

static void show_files(struct job *job)
{
	auto_buf struct buf files = {0};
	size_t count = append_items(&files, job, append_file);
	buf_printf(&job->text, "%zu path%s%s.", count, plural((int64_t)count),
		   count > 1 ? ", newest first" : "");
	if (is_capped(job, count))
		buf_append_text(
			&job->text,
			" The list was capped, so there may be more: narrow pattern or path.");
	else if (count == 0)
		note_ignored(job, count);
	finish_with_items(job, &files);
}

void tool_glob(struct job *job)
{
	json_t *args = json_pack("{s:i, s:s}", "limit", FILES_DEFAULT, "sort", "modified");
	job_pass_arguments(job, args, "pattern", "path", "include_ignored", NULL);
	job_call(job, &(struct step){.operation = "globFiles", .args = args, .then = show_files});
}

/* grep */

static bool is_in_same_file(const struct job *job, size_t index)
{
	return index > 0 && json_equal(json_object_get(item_at(job, index), "path"),
				       json_object_get(item_at(job, index - 1), "path"));
}

static void append_match(struct buf *out, const struct job *job, size_t index)
{
	const json_t *item = item_at(job, index);
	int64_t line = json_get_int(item, "line", 0);
	if (json_get_bool(job->args, "files_only")) {
		append_path(out, item, WORKSPACE);
		buf_printf(out, ":%" PRId64, json_get_int(item, "count", 0));
		return;
	}
	if (json_get_int(job->args, "context", 0) > 0 && index > 0 &&
	    (!is_in_same_file(job, index) ||
	     json_get_int(item_at(job, index - 1), "line", 0) < line - (line > 0)))
		buf_append_text(out, "--\n");
	char mark = json_get_bool(item, "match") ? ':' : '-';
	append_path(out, item, WORKSPACE);
	buf_printf(out, "%c%" PRId64 "%c%s", mark, line, mark, json_get_text(item, "text", ""));
}

static bool is_context(const json_t *item)
{
	return json_is_false(json_object_get(item, "match"));
}

/* Leaves the first match half of the room. Returns whether that took some of its context. */
static bool trim_leading_context(struct job *job)
{
	size_t first = 0;
	while (is_context(item_at(job, first)))
		first++;
	auto_buf struct buf kept = {0};
	while (first > 0 && kept.length < OUTPUT_BYTES_MAX / 2)
		append_match(&kept, job, --first);
	for (size_t i = 0; i < first; i++)
		json_array_remove(json_object_get(job->result, "items"), 0);
	return first > 0;
}

static void count_matches(struct job *job, size_t shown)
{
	int64_t lines = 0;
	int64_t files = 0;
	const json_t *last_path = NULL;
	for (size_t i = 0; i < shown; i++) {
		if (is_context(item_at(job, i)))
			continue;
		const json_t *path = json_object_get(item_at(job, i), "path");
		lines++;
		files += !json_equal(path, last_path);
		last_path = path;
	}
	int64_t searched = json_get_int(job->result, "files_searched", 0);
	if (shown == 0)
		buf_printf(&job->text, "No match in %" PRId64 " file%s.", searched,
			   plural(searched));
	else if (json_get_bool(job->args, "files_only"))
		buf_printf(&job->text, "%" PRId64 " file%s, each with its count of matching lines.",
			   files, plural(files));
	else
		buf_printf(&job->text, "%" PRId64 " matching line%s in %" PRId64 " file%s.", lines,
			   plural(lines), files, plural(files));
}

static void explain_no_match(struct job *job)
{
	int64_t binary = json_get_int(job->result, "binary_files", 0);
	int64_t selected = binary + json_get_int(job->result, "files_searched", 0) +
			   json_get_int(job->result, "unreadable", 0);
	if (selected == 0 && job_has_argument(job, "glob"))
		buf_append_text(&job->text, " glob selected no file: it is relative to path, and "
					    "choices are written *.{c,h}.");
	else if (!json_get_bool(job->args, "literal") &&
		 strstr(json_get_text(job->args, "pattern", ""), "\\n") != NULL)
		buf_append_text(&job->text, " A match cannot span lines.");
	if (binary > 0)
		buf_printf(&job->text, " Skipped %" PRId64 " binary file%s.", binary,
			   plural(binary));
}

static void show_matches(struct job *job)
{
	auto_buf struct buf matches = {0};
	size_t shown = append_items(&matches, job, append_match);
	bool trimmed = item_at(job, shown) != NULL && trim_leading_context(job);
	if (trimmed) {
		matches.length = 0;
		shown = append_items(&matches, job, append_match);
	}
	count_matches(job, shown);
	if (trimmed)
		buf_append_text(&job->text, " The context was cut to fit.");
	if (is_capped(job, shown))
		buf_printf(&job->text,
			   " The search was capped, so there may be more: narrow pattern, path or "
			   "glob%s.",
			   json_get_bool(job->args, "files_only") ? "" : ", or set files_only");
	else if (shown == 0)
		explain_no_match(job);
	note_ignored(job, shown);
	finish_with_items(job, &matches);
}

void tool_grep(struct job *job)
{
	json_t *args = json_pack("{s:i}", "limit", MATCHES_DEFAULT);
	job_pass_arguments(job, args, "pattern", "path", "glob", "literal", "ignore_case",
			   "context", "files_only", "include_ignored", "limit", NULL);
	job_call(job, &(struct step){.operation = "grepFiles", .args = args, .then = show_matches});
}
