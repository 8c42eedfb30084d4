/* Editing a settings file in place. Bytes that an edit does not concern stay as they are, and a
 * removal undoes an insertion. A path is a JSON array of keys, and of indexes into arrays. */
#pragma once

#include "base/json.h"

struct format {
	/* The content, as an object. The other functions take only text that this accepts. */
	json_t *(*read)(struct buf *text, struct error *err);
	/* The value at a path as it is written, or NULL if it is not written in one piece. */
	char *(*source)(struct buf *text, const json_t *path);
	/* Replaces a value that has a source. */
	void (*replace)(struct buf *text, const json_t *path, const char *source);
	/* Adds what is not there, with any missing parents. */
	void (*insert)(struct buf *text, const json_t *path, const json_t *value);
	void (*remove)(struct buf *text, const json_t *path);
};

extern const struct format json_format, jsonc_format, toml_format;

/* The value at the first `depth` steps of a path, or NULL. */
json_t *value_at(const json_t *root, const json_t *path, size_t depth);
json_t *path_prefix(const json_t *path, size_t depth);

/* Puts `part` in place of the bytes from `start` to `end`. */
void text_splice(struct buf *text, size_t start, size_t end, const char *part);
/* "\r\n" if the text uses that, else "\n". */
const char *text_line_end(const char *text);
