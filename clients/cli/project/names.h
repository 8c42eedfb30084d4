/* A list of names as git writes it with -z: a buf in which each ends with a NUL. */
#pragma once

#include "base/buf.h"
#include "base/map.h"

#include <stdbool.h>
#include <string.h>

static inline void names_add(struct buf *names, const char *name)
{
	buf_append(names, name, strlen(name) + 1);
}

/* The first if `name` is NULL, and NULL after the last. */
static inline const char *names_next(const struct buf *names, const char *name)
{
	size_t offset = name == NULL ? 0 : (size_t)(name - (char *)names->data) + strlen(name) + 1;
	return offset < names->length ? (char *)names->data + offset : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define names_foreach(names, name)                                                                 \
	for (const char *name = NULL; (name = names_next(names, name)) != NULL;)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t names_count(const struct buf *names)
{
	size_t count = 0;
	names_foreach (names, name)
		count++;
	return count;
}

/* A map serves as a set of names. */
#define auto_set __attribute__((cleanup(map_clear)))

static inline void set_add(struct map *set, const char *name)
{
	map_put(set, TEXT_KEY(name), set);
}

static inline bool set_has(const struct map *set, const char *name)
{
	return map_get(set, TEXT_KEY(name)) != NULL;
}

static inline void set_add_all(struct map *set, const struct buf *names)
{
	names_foreach (names, name)
		set_add(set, name);
}

/* Whether `path` is `directory`, or below it. */
static inline bool path_is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);
	return strncmp(path, directory, length) == 0 &&
	       (path[length] == '\0' || path[length] == '/');
}
