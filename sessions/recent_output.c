#include "sessions/recent_output.h"

#include "sessions/process.h"

#include <sys/param.h>

#define MEMORY_MAX (8 * MIB)
#define COMMITS_MAX 64

struct commit {
	TAILQ_ENTRY(commit) entry;
	const struct process *process;
	struct buf chunks;
	struct buf data;
};

static TAILQ_HEAD(commits, commit) newest_first = TAILQ_HEAD_INITIALIZER(newest_first);
static size_t commit_count;
static size_t memory_used;

static size_t memory_of(const struct commit *commit)
{
	return commit->chunks.capacity + commit->data.capacity;
}

static void drop(struct commit *commit)
{
	TAILQ_REMOVE(&newest_first, commit, entry);
	commit_count--;
	memory_used -= memory_of(commit);
	buf_free(&commit->chunks);
	buf_free(&commit->data);
	free(commit);
}

void recent_output_add(const struct process *process, struct buf *chunks, struct buf *data)
{
	if (!process->has_had_readers || data->length == 0)
		return;
	struct commit *commit = mem_alloc(sizeof *commit);
	*commit = (struct commit){
		.process = process, .chunks = buf_take(chunks), .data = buf_take(data)};
	TAILQ_INSERT_HEAD(&newest_first, commit, entry);
	commit_count++;
	memory_used += memory_of(commit);
	while (commit_count > COMMITS_MAX || memory_used > MEMORY_MAX)
		drop(TAILQ_LAST(&newest_first, commits));
}

void recent_output_forget(const struct process *process)
{
	for (struct commit *commit = TAILQ_FIRST(&newest_first), *next; commit != NULL;
	     commit = next) {
		next = TAILQ_NEXT(commit, entry);
		if (commit->process == process)
			drop(commit);
	}
}

static bool is_in_stream(const struct log_chunk *chunk, enum log_stream stream)
{
	return stream == STREAM_BOTH || chunk->stream == stream;
}

/* Whether a reader may have the byte at `offset` from this chunk. Retention may have dropped it. */
static bool holds(const struct commit *commit, const struct log_chunk *chunk,
		  enum log_stream stream, uint64_t offset)
{
	uint64_t start = log_offset(chunk->start, stream);
	return is_in_stream(chunk, stream) && start <= offset && offset < start + chunk->size &&
	       log_offset(chunk->start, STREAM_BOTH) >= commit->process->row.gap.to;
}

static bool read_commit(const struct commit *commit, enum log_stream stream, uint64_t from,
			uint64_t to, struct log_slice *slice)
{
	const struct log_chunk *chunk = (const struct log_chunk *)commit->chunks.data;
	const struct log_chunk *end = chunk + commit->chunks.length / sizeof *chunk;
	uint8_t *bytes = commit->data.data;
	if (log_offset(chunk->start, stream) > from)
		return false;
	for (; chunk < end && !holds(commit, chunk, stream, from); chunk++)
		bytes += chunk->size;
	if (chunk == end)
		return false;

	slice->start = from;
	slice->data = (struct buf){.data = bytes + (from - log_offset(chunk->start, stream))};
	slice->span_count = 0;
	for (; chunk < end && is_in_stream(chunk, stream) && from < to && log_slice_has_room(slice);
	     chunk++) {
		size_t length = MIN(log_offset(chunk->start, stream) + chunk->size, to) - from;
		log_slice_extend(slice, chunk->stream, length);
		from += length;
	}
	return true;
}

bool recent_output_read(const struct process *process, enum log_stream stream, uint64_t from,
			uint64_t to, struct log_slice *slice)
{
	const struct commit *commit;
	TAILQ_FOREACH (commit, &newest_first, entry)
		if (commit->process == process && read_commit(commit, stream, from, to, slice))
			return true;
	return false;
}
