#include "sessions/screen/replay.h"

#include "backends/child.h"
#include "base/fd.h"
#include "base/net/stream.h"
#include "sessions/api.h"
#include "sessions/screen/renderer.h"
#include "sessions/store/resize_rows.h"
#include "sessions/store/store.h"
#include "sessions/validate.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Of more new output than these two, the middle is left out. The start is kept because that is
 * where a program sets its modes and draws its frame. */
#define HEAD_BYTES (1 * MIB)
#define TAIL_BYTES (31 * MIB)
#define RESIZES_MAX 256
#define ANSWER_BYTES_MAX (12 * MIB)
#define DEADLINE_MS 30000

struct replay {
	int64_t process;
	struct checkpoint base;
	struct checkpoint drawn;
	replay_done_fn *done;
	void *context;

	struct child child;
	int socket; /* until it is the stream's */
	struct stream *stream;
	struct timer *deadline;
	struct error err;
	bool log_is_to_blame;
	bool reading; /* a job of the store's has the members below */
	bool all_sent;

	uint64_t offset;
	uint64_t head_end;
	struct log_slice slice;
	struct log_resize resizes[RESIZES_MAX];
	size_t resize_count;
	size_t resizes_sent;
};

/* With a screen or an error. If a read is under way, its end calls this again. */
static void finish(struct replay *replay)
{
	stream_close(replay->stream);
	replay->stream = NULL;
	timer_stop(replay->deadline);
	if (replay->reading)
		return;
	if (replay->child.pid != 0) {
		process_signal(replay->child.pidfd, SIGKILL);
		child_release(&replay->child);
	}
	replay->done(replay->context,
		     &(struct replay_result){
			     .drawn = replay->drawn,
			     .err = replay->drawn.screen == NULL ? &replay->err : NULL,
			     .log_is_to_blame = replay->log_is_to_blame,
		     });
	fd_close(&replay->socket);
	timer_free(replay->deadline);
	json_decref(replay->base.screen);
	json_decref(replay->drawn.screen);
	buf_free(&replay->slice.data);
	free(replay);
}

/* Feeding */

static void send_record(struct replay *replay, struct record record, const void *payload)
{
	buf_append(stream_output(replay->stream), &record, sizeof record);
	buf_append(stream_output(replay->stream), payload, record.length);
}

static void send_size(struct replay *replay, int64_t rows, int64_t cols)
{
	struct record size = {.kind = RECORD_SIZE, .rows = (uint16_t)rows, .cols = (uint16_t)cols};
	send_record(replay, size, NULL);
}

/* Sends the resizes up to `offset`, and returns the offset of the next one. */
static uint64_t send_resizes(struct replay *replay, uint64_t offset)
{
	for (; replay->resizes_sent < replay->resize_count; replay->resizes_sent++) {
		const struct log_resize *resize = &replay->resizes[replay->resizes_sent];
		if (resize->offset > offset)
			return resize->offset;
		send_size(replay, resize->rows, resize->cols);
	}
	return UINT64_MAX;
}

static void send_slice(struct replay *replay)
{
	struct buf *data = &replay->slice.data;
	replay->offset = replay->slice.start;
	while (data->length > 0) {
		uint64_t next_resize = send_resizes(replay, replay->offset);
		struct record log = {.kind = RECORD_LOG,
				     .offset = replay->offset,
				     .length = MIN(data->length, next_resize - replay->offset)};
		send_record(replay, log, data->data);
		buf_consume(data, log.length);
		replay->offset += log.length;
	}
	buf_free(data);
}

static void read_slice(struct db *db, void *context)
{
	struct replay *replay = context;
	log_read(db, replay->process, STREAM_BOTH, replay->offset,
		 replay->offset < replay->head_end ? replay->head_end : replay->drawn.log_size,
		 &replay->slice);
}

/* Returns whether to go on. */
static bool end_read(struct replay *replay, const struct error *err)
{
	replay->reading = false;
	if (err != NULL)
		replay->err = *err;
	if (err == NULL && replay->stream != NULL)
		return true;
	finish(replay);
	return false;
}

static void feed(void *context);

static void on_slice_read(void *context, const struct error *err)
{
	if (end_read(context, err)) {
		send_slice(context);
		feed(context);
	}
}

static void feed(void *context)
{
	struct replay *replay = context;
	uint64_t end = replay->drawn.log_size;
	if (replay->reading || replay->all_sent || stream_backlog(replay->stream) >= 256 * KIB)
		return;
	if (replay->offset >= replay->head_end && end - replay->offset > TAIL_BYTES)
		replay->offset = end - TAIL_BYTES;
	if (replay->offset < end) {
		replay->reading = true;
		store_read(read_slice, on_slice_read, replay);
		return;
	}
	send_resizes(replay, end);
	send_record(replay, (struct record){.kind = RECORD_END}, NULL);
	replay->all_sent = true;
}

static void read_resizes(struct db *db, void *context)
{
	struct replay *replay = context;
	replay->resize_count =
		resize_rows_read(db, replay->process, replay->base.log_size, replay->drawn.log_size,
				 replay->resizes, RESIZES_MAX);
}

static void on_resizes_read(void *context, const struct error *err)
{
	struct replay *replay = context;
	if (!end_read(replay, err))
		return;
	const json_t *screen = replay->base.screen;
	const json_t *repaint = json_object_get(screen, "repaint");
	/* A program that could not start has no size. */
	struct log_resize first =
		replay->resize_count > 0 ? replay->resizes[0] : (struct log_resize){0, 24, 80};
	send_record(replay, (struct record){.kind = RECORD_BEGIN, .offset = replay->drawn.log_size},
		    NULL);
	send_size(replay, json_get_int(screen, "rows", first.rows),
		  json_get_int(screen, "cols", first.cols));
	send_record(replay,
		    (struct record){.kind = RECORD_REPAINT,
				    .offset = replay->offset,
				    .length = json_string_length(repaint)},
		    json_string_value(repaint));
	feed(replay);
}

/* The answer */

static bool is_side(int64_t length)
{
	return length >= 1 && length <= TERMINAL_SIDE_MAX;
}

/* The renderer is trusted no more than the log that it has read. */
static json_t *parse_answer(const struct replay *replay, const struct buf *answer)
{
	struct error ignored;
	if (!replay->all_sent || answer->length == 0 || answer->length > ANSWER_BYTES_MAX)
		return NULL;
	auto_json json_t *screen =
		json_parse(answer->data, answer->length, JSON_DEPTH_DEFAULT, &ignored);
	bool valid = screen != NULL && validate(api_schema("Screen"), screen, &ignored) == 0 &&
		     json_object_get(screen, "repaint") != NULL &&
		     is_side(json_get_int(screen, "rows", 0)) &&
		     is_side(json_get_int(screen, "cols", 0)) &&
		     (uint64_t)json_get_int(screen, "offset", -1) <= replay->drawn.log_size;
	return valid ? json_incref(screen) : NULL;
}

static void on_ended(void *context, int error)
{
	struct replay *replay = context;
	replay->drawn.screen = parse_answer(replay, stream_input(replay->stream));
	replay->log_is_to_blame = replay->drawn.screen == NULL;
	if (replay->log_is_to_blame)
		fail(&replay->err, E_INTERNAL,
		     "the terminal's output up to offset %llu could not be drawn; ask again for "
		     "what is written from there on, or read the log",
		     (unsigned long long)replay->drawn.log_size);
	finish(replay);
}

static void on_readable(void *context, struct buf *input)
{
	if (input->length > ANSWER_BYTES_MAX)
		on_ended(context, 0);
}

static void on_deadline(void *context)
{
	struct replay *replay = context;
	fail(&replay->err, E_UNAVAILABLE, "drawing the screen took too long; try again");
	finish(replay);
}

/* Starting */

static void start_renderer(void *context)
{
	struct replay *replay = context;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		fail_errno(&replay->err, "cannot start the screen's renderer");
		return;
	}
	replay->socket = ends[0];
	auto_fd int theirs = ends[1];
	fd_set_nonblocking(replay->socket);
	const char *libraries = getenv("LD_LIBRARY_PATH");
	auto_free char *variable =
		libraries == NULL ? NULL : mem_printf("LD_LIBRARY_PATH=%s", libraries);
	/* This very program, even after an upgrade has replaced its file. */
	struct spawn request = {.argv = (const char *[]){"/proc/self/exe", RENDERER_FLAG, NULL},
				.env = (const char *[]){variable, NULL},
				.fds = (int[]){theirs, theirs},
				.fd_count = 2,
				.new_session = true};
	if (child_start(&replay->child, &request, &replay->err) < 0 &&
	    replay->err.code != E_UNAVAILABLE)
		replay->err.code = E_INTERNAL;
}

static void on_renderer_started(void *context)
{
	static const struct stream_events events = {on_readable, feed, on_ended};
	struct replay *replay = context;
	if (replay->err.code != E_NONE) {
		finish(replay);
		return;
	}
	replay->stream = stream_open(fd_take(&replay->socket), &events, replay);
	timer_start(replay->deadline, DEADLINE_MS);
	replay->reading = true;
	store_read(read_resizes, on_resizes_read, replay);
}

void replay_start(const struct process *process, struct checkpoint base, replay_done_fn *done,
		  void *context)
{
	const struct process_status *status = &process->row.status;
	struct replay *replay = mem_alloc(sizeof *replay);
	replay->process = process->row.key;
	replay->base = base;
	json_incref(base.screen);
	replay->drawn.sequence = status->sequence;
	replay->drawn.log_size = log_offset(status->size, STREAM_BOTH);
	replay->done = done;
	replay->context = context;
	replay->socket = -1;
	replay->deadline = timer_new(on_deadline, replay);
	replay->offset = (uint64_t)json_get_int(base.screen, "offset", (int64_t)base.log_size);
	replay->head_end = MIN(replay->offset + HEAD_BYTES, replay->drawn.log_size);
	loop_offload(start_renderer, on_renderer_started, replay);
}
