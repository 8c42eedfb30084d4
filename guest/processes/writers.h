/* How far each named writer has got in a process's input. */
#pragma once

#include "base/json.h"
#include "base/map.h"

#include <sys/queue.h>

#define WRITER_NAME_MAX 256

struct writer {
	char *name;
	uint64_t offset;
	bool typed_eof; /* at this offset, on a terminal */
	TAILQ_ENTRY(writer) entry;
};

struct writers {
	struct map by_name;
	TAILQ_HEAD(writer_list, writer) by_use; /* the most recent first */
};

void writers_init(struct writers *writers);
void writers_free(struct writers *writers);
/* 0 for a writer that is not known. */
uint64_t writers_offset(const struct writers *writers, const char *name);
/* Finds or adds a writer, which may evict the least recently used. Valid until the next use. */
struct writer *writers_use(struct writers *writers, const char *name);
void writers_remove(struct writers *writers, const char *name);
/* Adds the offsets of the most recent to an object, by name. */
void writers_describe(const struct writers *writers, json_t *offsets);
