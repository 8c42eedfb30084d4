#include "server/e2b/changes.h"

#include "server/e2b/handlers.h"

#include <string.h>

#define EVENT_BYTES_MAX (64 * KIB)
#define TYPE_START "event: "
#define DATA_START "\ndata: "
#define EVENT_END "\n\n"

json_t *changes_arguments(const json_t *message)
{
	return json_pack("{s:o, s:b}", "path", e2b_path(json_object_get(message, "path")),
			 "recursive", json_get_bool(message, "recursive"));
}

void changes_free(struct changes *changes)
{
	buf_free(&changes->text);
	free(changes->directory);
}

static void add_event(const struct changes *changes, const char *path, const char *type,
		      json_t *events)
{
	size_t length = strlen(changes->directory);
	const char *name = strncmp(path, changes->directory, length) == 0 ? path + length : path;
	name += name[0] == '/';
	json_array_append_new(events, json_pack("{s:s, s:s}", "name", name[0] != '\0' ? name : ".",
						"type", type));
}

static int translate(struct changes *changes, const char *type, const json_t *data, json_t *events,
		     struct error *err)
{
	const char *path = json_get_text(data, "path", "");
	bool is_directory = json_get_bool(data, "directory");
	if (strcmp(type, "error") == 0)
		return json_to_error(data, err);
	if (strcmp(type, "overflow") == 0)
		return fail(err, E_CONFLICT,
			    "changes came faster than they were read, and some were dropped; watch "
			    "again, and list the directory");
	if (changes->directory == NULL) {
		if (!is_directory)
			return fail(err, E_INVALID, "%.300s is not a directory", path);
		changes->directory = mem_strdup(path);
		return 0;
	}
	bool created = strcmp(type, "created") == 0;
	if (created)
		add_event(changes, path, "EVENT_TYPE_CREATE", events);
	/* A file that is written through the API appears with its content. */
	if (strcmp(type, "modified") == 0 || (created && !is_directory))
		add_event(changes, path, "EVENT_TYPE_WRITE", events);
	if (strcmp(type, "deleted") == 0)
		add_event(changes, path, "EVENT_TYPE_REMOVE", events);
	return 0;
}

static int read_event(struct changes *changes, char *event, json_t *events, struct error *err)
{
	char *text = strstr(event, DATA_START);
	if (text == NULL || !text_starts_with(event, TYPE_START))
		return 0; /* a comment */
	*text = '\0';
	text += strlen(DATA_START);
	auto_json json_t *data = json_parse(text, strlen(text), JSON_DEPTH_DEFAULT, err);
	return data == NULL ? -1
			    : translate(changes, event + strlen(TYPE_START), data, events, err);
}

int changes_read(struct changes *changes, const struct piece *piece, json_t *events,
		 struct error *err)
{
	struct buf *text = &changes->text;
	if (piece->kind != PIECE_BYTES)
		return 0;
	buf_append(text, piece->data, piece->length);
	for (uint8_t *end;
	     (end = memmem(buf_text(text), text->length, EVENT_END, strlen(EVENT_END))) != NULL;) {
		*end = '\0';
		if (read_event(changes, (char *)text->data, events, err) < 0)
			return -1;
		buf_consume(text, (size_t)(end - text->data) + strlen(EVENT_END));
	}
	if (text->length > EVENT_BYTES_MAX)
		return fail(err, E_INTERNAL, "the sandbox sent an event that is too long");
	return 0;
}
