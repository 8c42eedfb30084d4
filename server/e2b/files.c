/* Describing, listing, making, moving, removing and downloading files. What the guest says of a
 * file is not trusted to have the right shape. */
#include "server/e2b/handlers.h"
#include "server/e2b/text_list.h"

#include <string.h>

#define LIST_BYTES_MAX (16 * MIB)
#define DEPTH_MAX 128
#define USER_ID 1000

json_t *e2b_path(const json_t *path)
{
	if (path != NULL && !json_is_null(path) && !json_is_string(path))
		return json_deep_copy(path); /* for the operation to refuse */
	const char *text = json_is_string(path) ? json_string_value(path) : "";
	size_t length = json_string_length(path);
	bool has_tilde = text[0] == '~' && (text[1] == '/' || length == 1);
	auto_buf struct buf absolute = {0};
	if (text[0] != '/')
		buf_append_text(&absolute, has_tilde || length == 0 ? E2B_HOME : E2B_HOME "/");
	buf_append(&absolute, text + has_tilde, length - has_tilde);
	return json_stringn(buf_text(&absolute), absolute.length);
}

static json_t *path_arguments(const json_t *message)
{
	return json_pack("{s:o}", "path", e2b_path(json_object_get(message, "path")));
}

/* Entries */

const char *e2b_file_name(const json_t *info)
{
	const char *path = json_get_text(info, "path", "");
	const char *slash = strrchr(path, '/');
	return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

static bool has_type(const json_t *info, const char *type)
{
	return json_text_is(info, "type", type);
}

static json_t *account_name(const json_t *info, const char *member)
{
	int64_t id = json_get_int(info, member, -1);
	if (id == 0 || id == USER_ID)
		return json_string(id == 0 ? "root" : "user");
	return json_sprintf("%lld", (long long)id);
}

static json_t *describe_entry(const json_t *info)
{
	int mode = (int)(strtol(json_get_text(info, "mode", "0"), NULL, 8) & 0777);
	const char *type = "FILE_TYPE_FILE";
	char permissions[] = "-rwxrwxrwx";
	for (int bit = 0; bit < 9; bit++)
		if (!(mode & 0400 >> bit))
			permissions[1 + bit] = '-';
	if (has_type(info, "directory")) {
		type = "FILE_TYPE_DIRECTORY";
		permissions[0] = 'd';
	} else if (has_type(info, "symlink")) {
		type = "FILE_TYPE_SYMLINK";
		permissions[0] = 'L';
	}
	/* clang-format off */
	return json_pack("{ss ss ss so si ss so so ss* ss*}",
		"name", e2b_file_name(info),
		"path", json_get_text(info, "path", ""),
		"type", type,
		"size", json_sprintf("%lld", (long long)json_get_int(info, "size", 0)),
		"mode", mode,
		"permissions", permissions,
		"owner", account_name(info, "uid"),
		"group", account_name(info, "gid"),
		"modifiedTime", json_get_text(info, "modified_at", NULL),
		"symlinkTarget", json_get_text(info, "target", NULL));
	/* clang-format on */
}

static void reply_with_entry(struct errand *errand, json_t *info)
{
	errand_reply(errand, 200, json_pack("{s:o}", "entry", describe_entry(info)));
}

void e2b_stat(struct errand *errand, json_t *message)
{
	errand_call(errand, "statFile", path_arguments(message), reply_with_entry);
}

/* Listing. E2B has no pages, so a list is gathered whole. */

static void request_page(struct errand *errand, const char *cursor);

static void on_page(struct errand *errand, json_t *page)
{
	struct buf *entries = errand->state;
	size_t index;
	json_t *info;
	json_array_foreach (json_object_get(page, "items"), index, info)
		if (entries->length <= LIST_BYTES_MAX)
			text_list_add(entries, describe_entry(info));
	const char *cursor = json_get_text(page, "next_cursor", NULL);
	if (entries->length > LIST_BYTES_MAX)
		errand_refuse(errand, E_TOO_LARGE,
			      "the list is over 16 MiB; ask for less depth, or for a subdirectory");
	else if (cursor != NULL && index > 0)
		request_page(errand, cursor);
	else
		text_list_reply(errand, "entries", entries);
}

static void request_page(struct errand *errand, const char *cursor)
{
	int64_t depth = json_get_int(errand->message, "depth", 0);
	json_t *args = path_arguments(errand->message);
	if (depth != 0)
		json_object_set_new(args, "depth",
				    json_integer(depth > DEPTH_MAX ? DEPTH_MAX : depth));
	if (cursor != NULL)
		json_object_set_new(args, "cursor", json_string(cursor));
	errand_call(errand, "listFiles", args, on_page);
}

static void free_entries(void *entries)
{
	buf_free(entries);
	free(entries);
}

void e2b_list_directory(struct errand *errand, json_t *message)
{
	errand->state = mem_alloc(sizeof(struct buf));
	errand->free_state = free_entries;
	request_page(errand, NULL);
}

/* Changes */

static void make_unless_there(struct errand *errand, json_t *info)
{
	if (has_type(info, "directory"))
		errand_fail_as(errand, 409, "already_exists", "the directory exists already");
	else
		errand_call(errand, "makeDirectory", path_arguments(errand->message),
			    reply_with_entry);
}

void e2b_make_directory(struct errand *errand, json_t *message)
{
	json_t *args = path_arguments(message);
	json_object_set_new(args, "follow", json_true());
	errand_try(errand, "statFile", args, TOLERATE(E_NOT_FOUND), make_unless_there);
}

/* A path that is left out means the home directory, which nobody wants moved or removed by that. */
static bool refuse_if_empty(struct errand *errand, const char *member)
{
	if (json_string_length(json_object_get(errand->message, member)) > 0)
		return false;
	errand_refuse(errand, E_INVALID, "%s must be a path, and not empty", member);
	return true;
}

void e2b_move(struct errand *errand, json_t *message)
{
	if (refuse_if_empty(errand, "source") || refuse_if_empty(errand, "destination"))
		return;
	errand_call(errand, "moveFile",
		    json_pack("{s:o, s:o, s:b}", "from",
			      e2b_path(json_object_get(message, "source")), "to",
			      e2b_path(json_object_get(message, "destination")), "overwrite", true),
		    reply_with_entry);
}

void e2b_remove(struct errand *errand, json_t *message)
{
	if (refuse_if_empty(errand, "path"))
		return;
	json_t *args = path_arguments(message);
	json_object_set_new(args, "recursive", json_true());
	errand_try(errand, "deleteFile", args, TOLERATE(E_NOT_FOUND), errand_succeed);
}

/* Downloading */

static void begin_download(struct errand *errand, const json_t *head)
{
	if (errand->replying)
		return;
	errand->replying = true;
	http_begin(errand->request, 200, "application/octet-stream",
		   json_get_int(head, "length", json_get_int(head, "size", -1)));
}

static bool pass_piece(struct errand *errand, const struct piece *piece)
{
	begin_download(errand, NULL);
	return piece->kind != PIECE_BYTES ||
	       http_write(errand->request, piece->data, piece->length);
}

static void end_download(struct errand *errand, json_t *result)
{
	http_end(errand->request);
	errand_free(errand);
}

void e2b_download(struct errand *errand, json_t *message)
{
	errand_ignore_input(errand);
	errand->events = (struct errand_events){.head = begin_download, .piece = pass_piece};
	errand_call(errand, "readFile", path_arguments(message), end_download);
}
