#include "sessions/excerpt.h"

#include "base/utf8.h"

#define HALF_BYTES (512 * KIB)

struct excerpt {
	struct db *db;
	int64_t process;
	enum log_stream stream;
	struct buf *text;
	/* Consecutive bytes, not yet turned into text. */
	struct buf run;
	uint64_t run_start;
	bool truncated;
};

/* A character that a cut has split is left out, and not shown as damage. */
static void end_run(struct excerpt *excerpt, bool cut_follows)
{
	struct buf *run = &excerpt->run;
	if (excerpt->run_start > 0)
		buf_consume(run, utf8_leftover_head(run->data, run->length));
	if (cut_follows)
		run->length -= utf8_unfinished_tail(run->data, run->length);
	utf8_append_valid(excerpt->text, run->data, run->length);
	buf_free(run);
}

static void skip_to(struct excerpt *excerpt, uint64_t offset)
{
	uint64_t reached = excerpt->run_start + excerpt->run.length;
	if (offset == reached)
		return;
	end_run(excerpt, true);
	buf_printf(excerpt->text, "\n[... bytes %llu to %llu of this stream are left out ...]\n",
		   (unsigned long long)reached, (unsigned long long)offset);
	excerpt->run_start = offset;
	excerpt->truncated = true;
}

static void add_range(struct excerpt *excerpt, uint64_t from, uint64_t to)
{
	while (from < to) {
		struct log_slice slice;
		log_read(excerpt->db, excerpt->process, excerpt->stream, from, to, &slice);
		if (slice.data.length > 0)
			skip_to(excerpt, slice.start);
		buf_append(&excerpt->run, slice.data.data, slice.data.length);
		from = slice.start + slice.data.length;
		buf_free(&slice.data);
	}
}

bool excerpt_read(struct db *db, int64_t process, const struct process_status *status,
		  enum log_stream stream, struct buf *text)
{
	struct excerpt excerpt = {.db = db, .process = process, .stream = stream, .text = text};
	uint64_t size = log_offset(status->size, stream);
	if (size <= 2 * HALF_BYTES) {
		add_range(&excerpt, 0, size);
	} else {
		add_range(&excerpt, 0, HALF_BYTES);
		add_range(&excerpt, size - HALF_BYTES, size);
	}
	skip_to(&excerpt, size);
	end_run(&excerpt, status->closed_at == 0);
	return excerpt.truncated;
}
