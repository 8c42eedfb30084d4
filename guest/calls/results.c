#include "guest/calls/results.h"

#include "base/map.h"

#include <sys/queue.h>

#define RESULTS_MAX 4096

struct result {
	char *key;
	struct buf payload;
	TAILQ_ENTRY(result) entry;
};

static TAILQ_HEAD(, result) results = TAILQ_HEAD_INITIALIZER(results);
static struct map results_by_key;

const struct buf *results_find(const char *key)
{
	const struct result *result = map_get(&results_by_key, TEXT_KEY(key));
	return result != NULL ? &result->payload : NULL;
}

void results_keep(const char *key, struct buf payload)
{
	if (results_by_key.count == RESULTS_MAX)
		results_forget(TEXT_KEY(TAILQ_FIRST(&results)->key));
	struct result *result = mem_alloc(sizeof *result);
	result->key = mem_strdup(key);
	result->payload = payload;
	TAILQ_INSERT_TAIL(&results, result, entry);
	map_put(&results_by_key, TEXT_KEY(key), result);
}

void results_forget(const void *key, size_t length)
{
	struct result *result = map_get(&results_by_key, key, length);
	if (result == NULL)
		return;
	map_remove(&results_by_key, key, length);
	TAILQ_REMOVE(&results, result, entry);
	buf_free(&result->payload);
	free(result->key);
	free(result);
}
