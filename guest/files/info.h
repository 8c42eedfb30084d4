/* Files as results describe them. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

/* A FileInfo of the OpenAPI document. */
json_t *info_from_status(const char *path, const struct stat *status);
/* The same for what is at `path` now, which may be a symbolic link. */
json_t *info_from_path(const char *path, struct error *err);
/* The argument "mode", or -1 without one. */
int mode_from_args(const json_t *args);

/* A list that always fits in a result. Start it with a json_array. */
struct items {
	json_t *array;
	size_t bytes;
};

/* Takes `item`. Returns false if there is no room for it. */
bool items_add(struct items *items, json_t *item);
