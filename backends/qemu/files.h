/* The files in a box's directory. Each `name` is relative to it. */
#pragma once

#include "backends/backend.h"

/* Replaces it with one that anybody who can reach it may read. */
int file_write(const char *path, const struct buf *content, struct error *err);
/* Renames it, so that after a power loss too the new name is of all of it or of nothing. */
int file_publish(const char *from, const char *to, mode_t mode, struct error *err);
int box_publish(const struct box *box, const char *from, const char *to, mode_t mode,
		struct error *err);
/* Replaces it in the same way. */
int box_write_json(const struct box *box, const char *name, const json_t *value, struct error *err);
json_t *box_read_json(const struct box *box, const char *name, struct error *err);
/* Removes a file, if it is there, so that no power loss brings it back. */
int box_unlink(const struct box *box, const char *name, struct error *err);
/* One that the box's uid can pass through. Fine if it is there. */
int box_make_directory(const struct box *box, const char *name, struct error *err);
