#include "base/map.h"

#include "base/memory.h"

#include <search.h>
#include <string.h>

struct pair {
	const void *key;
	size_t length;
	void *value;
};

static int compare(const void *left, const void *right)
{
	const struct pair *a = left;
	const struct pair *b = right;
	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(a->key, b->key, a->length);
}

static struct pair *find(const struct map *map, const void *key, size_t length)
{
	struct pair wanted = {.key = key, .length = length};
	struct pair **found = tfind(&wanted, &map->root, compare);
	return found == NULL ? NULL : *found;
}

void *map_get(const struct map *map, const void *key, size_t length)
{
	struct pair *pair = find(map, key, length);
	return pair == NULL ? NULL : pair->value;
}

void map_put(struct map *map, const void *key, size_t length, void *value)
{
	struct pair *pair = find(map, key, length);
	if (pair == NULL) {
		pair = mem_alloc(sizeof *pair + length);
		pair->key = memcpy(pair + 1, key, length);
		pair->length = length;
		if (tsearch(pair, &map->root, compare) == NULL)
			abort();
		map->count++;
	}
	pair->value = value;
}

void map_remove(struct map *map, const void *key, size_t length)
{
	struct pair *pair = find(map, key, length);
	if (pair == NULL)
		return;
	tdelete(pair, &map->root, compare);
	free(pair);
	map->count--;
}

void *map_any(const struct map *map)
{
	return map->root == NULL ? NULL : (*(struct pair **)map->root)->value;
}

void map_clear(struct map *map)
{
	while (map->root != NULL) {
		const struct pair *pair = *(struct pair **)map->root;
		map_remove(map, pair->key, pair->length);
	}
}
