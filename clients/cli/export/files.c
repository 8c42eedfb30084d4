/* Exporting files. Each tree comes as tar from the sandbox, which is not trusted, so every entry is
 * checked and written anew. */
#include "base/clock.h"
#include "base/tar/reader.h"
#include "base/url.h"
#include "base/utf8.h"
#include "clients/cli/download.h"
#include "clients/cli/export/order.h"
#include "clients/cli/export/parts.h"

#include <string.h>

#define PREFIX "files"
/* How far to go down around what cannot be read. */
#define DEPTH_MAX 64

/* Its names are those in the archive. */
struct tree {
	struct archive *archive;
	const struct remote *remote;
	const char *path; /* of its top, in the sandbox */
	struct order order;
	const char *part; /* what is being downloaded */
	struct tar_reader reader;
	char *open; /* an entry whose content has not all arrived */
	bool is_copying;
	bool advanced;
};

/* The caller frees it. */
static char *route_to(const struct tree *tree, const char *route, const char *name)
{
	auto_free char *path = mem_printf("%s%s", tree->path, name + strlen(tree->order.top));
	return remote_route(tree->remote, route, path);
}

/* A file that was broken off cannot be taken back, but a second entry replaces it. */
static void settle_open_entry(struct tree *tree)
{
	if (tree->open == NULL)
		return;
	archive_note(tree->archive, ABSENT_UNSAVED, tree->open,
		     "broken off, and filled with zeroes");
	free(tree->open);
	tree->open = NULL;
}

static int begin_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct tree *tree = context;
	int parent = (int)(strrchr(tree->part, '/') - tree->part);
	auto_free char *name = mem_printf("%.*s/%s", parent, tree->part, entry->name);
	if (entry->type == TAR_DIRECTORY && name[strlen(name) - 1] == '/')
		name[strlen(name) - 1] = '\0';
	enum placing place = order_place(&tree->order, name);
	if (place == PLACE_INVALID ||
	    (entry->type != TAR_FILE && entry->type != TAR_DIRECTORY && entry->type != TAR_SYMLINK))
		return fail(err, E_INVALID,
			    "the sandbox sent an entry that does not belong: %.200s", entry->name);
	bool is_again =
		tree->open != NULL && strcmp(name, tree->open) == 0 && entry->type == TAR_FILE;
	tree->is_copying = place == PLACE_NEXT || is_again;
	if (!tree->is_copying)
		return 0;
	if (!is_again) {
		settle_open_entry(tree);
		tree->open = mem_strdup(name);
		order_advance(&tree->order, name, entry->type == TAR_DIRECTORY);
	}
	struct tar_header header = *entry;
	header.name = name;
	archive_begin(tree->archive, &header);
	return 0;
}

static int copy_content(void *context, const void *data, size_t length, struct error *err)
{
	struct tree *tree = context;
	if (tree->is_copying)
		archive_write(tree->archive, data, length);
	return 0;
}

static int end_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct tree *tree = context;
	if (!tree->is_copying)
		return 0;
	archive_end(tree->archive);
	free(tree->open);
	tree->open = NULL;
	tree->advanced = true;
	return 0;
}

static char *begin_try(void *context)
{
	static const struct tar_visitor visitor = {begin_entry, copy_content, end_entry};
	struct tree *tree = context;
	archive_end(tree->archive);
	tar_reader_free(&tree->reader);
	tree->reader = (struct tar_reader){.visitor = &visitor, .context = tree};
	auto_free char *route = route_to(tree, "archive", tree->part);
	const char *leaf = strrchr(tree->part, '/') + 1;
	auto_buf struct buf escaped = {0};
	auto_buf struct buf encoded = {0};
	utf8_escape_name(&escaped, leaf, strlen(leaf));
	url_encode(&encoded, buf_text(&escaped));
	return mem_printf("%s&name=%s", route, buf_text(&encoded));
}

static int take_piece(void *context, const uint8_t *data, size_t length, struct error *err)
{
	struct tree *tree = context;
	tree->advanced = false;
	if (tar_read(&tree->reader, data, length, err) < 0 || archive_check(tree->archive, err) < 0)
		return -1;
	return tree->advanced;
}

static int download_part(struct tree *tree, const char *name, struct error *err)
{
	struct download download = {.endpoint = tree->remote->endpoint,
				    .uid = tree->remote->address.uid,
				    .begin = begin_try,
				    .take = take_piece,
				    .context = tree};
	tree->part = name;
	int status = download_run(&download, err) < 0 ? -1 : tar_read_end(&tree->reader, true, err);
	if (archive_check(tree->archive, &(struct error){0}) == 0)
		archive_end(tree->archive);
	return status;
}

/* For a directory or a link, as the file API describes it. */
static void add_described(struct tree *tree, const char *name, const json_t *info, char type)
{
	if (order_place(&tree->order, name) != PLACE_NEXT)
		return;
	auto_buf struct buf target = {0};
	utf8_unescape_name(&target, json_get_text(info, "target", ""));
	int64_t modified_ms = 0;
	clock_parse(json_get_text(info, "modified_at", ""), &modified_ms);
	settle_open_entry(tree);
	order_advance(&tree->order, name, type == TAR_DIRECTORY);
	archive_begin(tree->archive,
		      &(struct tar_header){
			      .type = type,
			      .name = (char *)name,
			      .target = (char *)buf_text(&target),
			      .mode = (mode_t)strtoul(json_get_text(info, "mode", ""), NULL, 8),
			      .modified.tv_sec = modified_ms / 1000});
}

static int save(struct tree *tree, const char *name, const json_t *info, int depth,
		struct error *err);

/* One file that cannot be read fails its whole directory's download, so take the rest singly. */
static int save_each(struct tree *tree, const char *name, const json_t *info, int depth,
		     struct error *err)
{
	auto_free char *route = route_to(tree, "list", name);
	auto_json json_t *items = api_list(tree->remote->endpoint, route, err);
	if (items == NULL)
		return -1;
	add_described(tree, name, info, TAR_DIRECTORY);
	size_t index;
	const json_t *item;
	json_array_foreach (items, index, item) {
		const char *slash = strrchr(json_get_text(item, "path", ""), '/');
		auto_buf struct buf child = {0};
		buf_append_text(&child, name);
		utf8_unescape_name(&child, slash == NULL ? "/" : slash);
		if (save(tree, buf_text(&child), item, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

static int save(struct tree *tree, const char *name, const json_t *info, int depth,
		struct error *err)
{
	const char *type = json_get_text(info, "type", "");
	bool is_directory = strcmp(type, "directory") == 0;
	if (strcmp(type, "symlink") == 0)
		add_described(tree, name, info, TAR_SYMLINK);
	if ((!is_directory && strcmp(type, "file") != 0) || download_part(tree, name, err) == 0)
		return 0;
	if (archive_check(tree->archive, err) < 0)
		return -1;
	struct error cause = *err;
	size_t notes = json_array_size(tree->archive->missing);
	if (is_directory && depth < DEPTH_MAX && save_each(tree, name, info, depth, err) < 0 &&
	    (err->code == E_UNAVAILABLE || err->code == E_TIMEOUT))
		return -1;
	if (json_array_size(tree->archive->missing) == notes)
		archive_note(tree->archive, ABSENT_UNSAVED, name, "%s", cause.message);
	return archive_check(tree->archive, err);
}

static json_t *describe(const struct remote *remote, const char *path, struct error *err)
{
	auto_free char *route = remote_route(remote, "stat", path);
	struct api_request request = {.method = "GET", .path = route, .uid = remote->address.uid};
	return api_call(remote->endpoint, &request, err);
}

/* Saves what `info` describes as if it lay at `place`. Fails if the sandbox is out of reach. */
static int save_tree(struct archive *archive, const struct remote *remote, const json_t *info,
		     const char *place, struct error *err)
{
	auto_buf struct buf path = {0};
	utf8_unescape_name(&path, json_get_text(info, "path", place));
	auto_free char *name = mem_printf(PREFIX "%s", place);
	struct tree tree = {
		.archive = archive, .remote = remote, .path = buf_text(&path), .order.top = name};
	int status = save(&tree, name, info, 0, err);
	settle_open_entry(&tree);
	tar_reader_free(&tree.reader);
	free(tree.order.last);
	return status;
}

static int save_trees(struct archive *archive, const struct remote *remote, struct error *err)
{
	static const char *const others[] = {"/home/user", "/root", "/tmp", "/var/tmp"};
	auto_json json_t *workspace = describe(remote, ".", err);
	if (workspace == NULL || save_tree(archive, remote, workspace, "/workspace", err) < 0)
		return -1;
	/* Then it is not isolated, and its home is a real account's, with that account's keys. */
	if (!json_text_is(workspace, "path", "/workspace"))
		return 0;
	for (size_t i = 0; i < COUNT(others); i++) {
		auto_json json_t *info = describe(remote, others[i], err);
		if (info == NULL ? err->code != E_NOT_FOUND
				 : save_tree(archive, remote, info, others[i], err) < 0)
			return -1;
	}
	return 0;
}

int export_files(struct archive *archive, const struct remote *remote, const json_t *sandbox,
		 struct error *err)
{
	if (json_text_is(sandbox, "state", "expired")) {
		archive_note(archive, ABSENT_FOR_GOOD, PREFIX, "removed when the sandbox expired");
		return 0;
	}
	int status = save_trees(archive, remote, err);
	if (archive_check(archive, err) < 0)
		return -1;
	if (status < 0)
		archive_note(archive, ABSENT_UNSAVED, PREFIX, "%s", err->message);
	return 0;
}
