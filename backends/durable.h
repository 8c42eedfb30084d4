/* Changes to files that no loss of power undoes or leaves half made. Each `name` is relative to the
 * box's directory. */
#pragma once

#include "backends/backend.h"

/* Renames it, so that the new name is of all of it or of nothing. */
int file_publish(const char *from, const char *to, mode_t mode, struct error *err);
int box_publish(const struct box *box, const char *from, const char *to, mode_t mode,
		struct error *err);
/* Replaces it in the same way. */
int box_write_json(const struct box *box, const char *name, const json_t *value, struct error *err);
json_t *box_read_json(const struct box *box, const char *name, struct error *err);
/* Removes a file, if it is there. */
int box_unlink(const struct box *box, const char *name, struct error *err);

/* A mark is an empty file at the top. In doubt, it counts as made. */
int box_mark(const struct box *box, const char *name, struct error *err);
bool box_is_marked(const struct box *box, const char *name);
