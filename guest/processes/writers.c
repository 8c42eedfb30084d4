#include "guest/processes/writers.h"

#define WRITERS_MAX 1024
#define DESCRIBED_MAX 32

void writers_init(struct writers *writers)
{
	writers->by_name = (struct map){0};
	TAILQ_INIT(&writers->by_use);
}

void writers_free(struct writers *writers)
{
	while (!TAILQ_EMPTY(&writers->by_use))
		writers_remove(writers, TAILQ_FIRST(&writers->by_use)->name);
}

uint64_t writers_offset(const struct writers *writers, const char *name)
{
	const struct writer *writer = map_get(&writers->by_name, TEXT_KEY(name));
	return writer != NULL ? writer->offset : 0;
}

struct writer *writers_use(struct writers *writers, const char *name)
{
	struct writer *writer = map_get(&writers->by_name, TEXT_KEY(name));
	if (writer != NULL) {
		TAILQ_REMOVE(&writers->by_use, writer, entry);
	} else {
		if (writers->by_name.count == WRITERS_MAX)
			writers_remove(writers, TAILQ_LAST(&writers->by_use, writer_list)->name);
		writer = mem_alloc(sizeof *writer);
		writer->name = mem_strdup(name);
		map_put(&writers->by_name, TEXT_KEY(name), writer);
	}
	TAILQ_INSERT_HEAD(&writers->by_use, writer, entry);
	return writer;
}

void writers_remove(struct writers *writers, const char *name)
{
	struct writer *writer = map_get(&writers->by_name, TEXT_KEY(name));
	if (writer == NULL)
		return;
	map_remove(&writers->by_name, TEXT_KEY(name));
	TAILQ_REMOVE(&writers->by_use, writer, entry);
	free(writer->name);
	free(writer);
}

void writers_describe(const struct writers *writers, json_t *offsets)
{
	size_t described = 0;
	const struct writer *writer;
	TAILQ_FOREACH (writer, &writers->by_use, entry) {
		if (described++ == DESCRIBED_MAX)
			break;
		json_object_set_new(offsets, writer->name,
				    json_integer((json_int_t)writer->offset));
	}
}
