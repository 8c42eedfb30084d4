/* Reading a log. Replay and live follow are the same loop: read what is committed, wait for more.
 */
#include "sessions/handlers.h"
#include "sessions/process.h"
#include "sessions/recent_output.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

/* How long follow=settled waits after the exit for a log that stays open. */
#define SETTLE_MS 1000

/* Offsets count in `stream`. */
struct reader {
	enum log_stream stream;
	bool until_exit;
	bool until_settled;
	uint64_t offset;
	uint64_t stop;
	bool head_sent;
	bool exit_sent;

	/* For the read that is under way. */
	uint64_t read_end;
	uint64_t size;
	struct log_slice *slice;
	uint64_t next_offset; /* for the head: of the first stored byte, wherever the read stops */
};

static void advance(struct call *call);

static void send_head(struct call *call, uint64_t next_offset)
{
	struct reader *reader = call->state;
	if (reader->head_sent)
		return;
	reader->head_sent = true;
	auto_json json_t *head = json_pack("{s:I, s:I, s:o}", "offset", (json_int_t)reader->offset,
					   "next_offset", (json_int_t)next_offset, "process",
					   process_to_json(call->sandbox, &call->process->row));
	call_send_head(call, head);
}

static void send_exit(struct call *call)
{
	struct reader *reader = call->state;
	send_head(call, reader->offset);
	reader->exit_sent = true;
	if (reader->until_settled)
		call_set_deadline(call, SETTLE_MS);
	auto_json json_t *process = process_to_json(call->sandbox, &call->process->row);
	call_send_piece(
		call,
		&(struct piece){.kind = PIECE_EXIT, .offset = reader->offset, .process = process});
}

static bool exit_is_due(const struct call *call)
{
	const struct reader *reader = call->state;
	const struct process_status *status = &call->process->row.status;
	return process_has_ended(status) && !reader->exit_sent &&
	       reader->offset >= log_offset(status->exit, reader->stream);
}

static void send_slice(struct call *call, const struct log_slice *slice)
{
	struct reader *reader = call->state;
	send_head(call, slice->start);
	if (exit_is_due(call))
		send_exit(call);
	if (slice->start > reader->offset)
		call_send_piece(call, &(struct piece){.kind = PIECE_GAP,
						      .offset = reader->offset,
						      .length = slice->start - reader->offset});
	reader->offset = slice->start;
	for (const struct log_span *span = slice->spans; span < slice->spans + slice->span_count;
	     span++) {
		call_send_piece(call,
				&(struct piece){
					.kind = PIECE_BYTES,
					.stream = span->stream,
					.offset = reader->offset,
					.data = slice->data.data + (reader->offset - slice->start),
					.length = span->length,
				});
		reader->offset += span->length;
	}
}

static void read_slice(struct db *db, void *context)
{
	const struct call *call = context;
	struct reader *reader = call->state;
	int64_t key = call->process->row.key;
	log_read(db, key, reader->stream, reader->offset, reader->read_end, reader->slice);
	reader->next_offset = reader->slice->start;
	if (!reader->head_sent && reader->next_offset == reader->read_end) {
		struct log_slice rest;
		log_read(db, key, reader->stream, reader->read_end, reader->size, &rest);
		reader->next_offset = rest.start;
		buf_free(&rest.data);
	}
}

static void on_slice_read(void *context, const struct error *err)
{
	struct call *call = context;
	const struct reader *reader = call->state;
	struct log_slice *slice = reader->slice;
	if (err != NULL) {
		call_fail(call, err);
	} else if (!call_give_up(call)) {
		send_head(call, reader->next_offset);
		send_slice(call, slice);
		advance(call);
	}
	buf_free(&slice->data);
	free(slice);
}

static void send_next_slice(struct call *call, uint64_t end)
{
	struct reader *reader = call->state;
	struct log_slice cached;
	if (recent_output_read(call->process, reader->stream, reader->offset, end, &cached)) {
		send_slice(call, &cached);
		call_wait(call, NULL, advance);
		call_wake(call);
		return;
	}
	reader->read_end = end;
	reader->slice = mem_alloc(sizeof *reader->slice);
	store_read(read_slice, on_slice_read, call);
}

static void advance(struct call *call)
{
	struct reader *reader = call->state;
	const struct process_status *status = &call->process->row.status;
	uint64_t exit_offset = log_offset(status->exit, reader->stream);
	reader->size = log_offset(status->size, reader->stream);
	if (reader->until_settled && call->expired)
		reader->stop = MIN(reader->stop, reader->size);

	uint64_t end = MIN(reader->size, reader->stop);
	if (process_has_ended(status) && (reader->offset < exit_offset || reader->until_exit))
		end = MIN(end, exit_offset);
	bool caught_up = reader->offset >= end;
	/* The head comes first, and only a read can tell it whether the offset is in a gap. */
	if (exit_is_due(call) && (reader->head_sent || caught_up))
		send_exit(call);
	if (caught_up)
		send_head(call, reader->offset);

	if (call_give_up(call))
		return;
	if ((reader->until_exit && reader->exit_sent) || reader->offset >= reader->stop ||
	    (caught_up && status->closed_at != 0)) {
		call_succeed(call, NULL);
	} else if (caught_up || call->paused) {
		call_wait(call, &call->process->waiters, advance);
	} else {
		send_next_slice(call, end);
	}
}

static enum log_stream requested_stream(const json_t *args)
{
	const char *name = json_get_text(args, "stream", NULL);
	if (name == NULL)
		return STREAM_BOTH;
	return strcmp(name, "stdout") == 0 ? STREAM_STDOUT : STREAM_STDERR;
}

void read_output(struct call *call)
{
	const struct process_status *status = &call->process->row.status;
	const char *follow = json_get_text(call->args, "follow", NULL);
	struct reader *reader = call_new_state(call, sizeof *reader);
	call->process->has_had_readers = true;
	reader->stream = requested_stream(call->args);
	reader->until_exit = follow != NULL && strcmp(follow, "exit") == 0;
	reader->until_settled = follow != NULL && strcmp(follow, "settled") == 0;

	uint64_t size = log_offset(status->size, reader->stream);
	int64_t offset = json_get_int(call->args, "offset", 0);
	reader->offset = (uint64_t)(offset >= 0 ? offset : MAX((int64_t)size + offset, 0));
	if (reader->offset > size && status->closed_at != 0) {
		struct error err;
		fail_at(&err, E_OUT_OF_RANGE, size,
			"offset %lld is past the end: the log closed at %llu bytes",
			(long long)offset, (unsigned long long)size);
		call_fail(call, &err);
		return;
	}
	reader->stop = reader->offset + (uint64_t)json_get_int(call->args, "limit", INT64_MAX);
	if (follow == NULL)
		reader->stop = MIN(reader->stop, size);
	advance(call);
}
