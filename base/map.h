/* A map from byte strings to pointers. It is a balanced tree, so chosen keys cannot slow it. */
#pragma once

#include <stddef.h>

/* A zeroed map is empty and ready. Keys are copied; values stay the caller's. */
struct map {
	void *root;
	size_t count;
};

void *map_get(const struct map *map, const void *key, size_t length);
/* Replaces any value that the key had. */
void map_put(struct map *map, const void *key, size_t length, void *value);
void map_remove(struct map *map, const void *key, size_t length);
/* One of the values, or NULL if there are none. */
void *map_any(const struct map *map);
void map_clear(struct map *map);

/* A key and its length, from a string or from an integer variable. */
#define TEXT_KEY(text) (text), __builtin_strlen(text)
#define NUMBER_KEY(variable) &(variable), sizeof(variable)
