#include "sessions/screen/cache.h"

#define ENTRIES_MAX 256
#define REPAINT_BYTES_MAX (16 * MIB)

struct entry {
	TAILQ_ENTRY(entry) link;
	/* A process's key is used again after its sandbox is deleted; a sandbox's never is. */
	int64_t sandbox;
	int64_t process;
	struct checkpoint checkpoint;
};

/* Oldest first. */
static TAILQ_HEAD(, entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static size_t entry_count;
static size_t repaint_bytes;

static size_t size_of(const struct entry *entry)
{
	return json_string_length(json_object_get(entry->checkpoint.screen, "repaint"));
}

static struct entry *find(const struct process *process)
{
	struct entry *entry = TAILQ_FIRST(&entries);
	while (entry != NULL &&
	       (entry->process != process->row.key || entry->sandbox != process->sandbox->row.key))
		entry = TAILQ_NEXT(entry, link);
	return entry;
}

static void drop(struct entry *entry)
{
	TAILQ_REMOVE(&entries, entry, link);
	entry_count--;
	repaint_bytes -= size_of(entry);
	json_decref(entry->checkpoint.screen);
	free(entry);
}

struct checkpoint screen_cache_get(const struct process *process)
{
	const struct entry *entry = find(process);
	return entry != NULL ? entry->checkpoint : (struct checkpoint){0};
}

void screen_cache_put(const struct process *process, struct checkpoint checkpoint)
{
	struct entry *earlier = find(process);
	struct entry *entry = mem_alloc(sizeof *entry);
	*entry = (struct entry){.sandbox = process->sandbox->row.key,
				.process = process->row.key,
				.checkpoint = checkpoint};
	json_incref(checkpoint.screen);
	if (earlier != NULL)
		drop(earlier);
	TAILQ_INSERT_TAIL(&entries, entry, link);
	entry_count++;
	repaint_bytes += size_of(entry);
	for (struct entry *oldest = TAILQ_FIRST(&entries), *next;
	     oldest != entry && (entry_count > ENTRIES_MAX || repaint_bytes > REPAINT_BYTES_MAX);
	     oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		drop(oldest);
	}
}
