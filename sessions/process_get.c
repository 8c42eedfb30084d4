/* Getting, waiting for and listing processes. */
#include "sessions/excerpt.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/process.h"
#include "sessions/store/store.h"

/* Replies with more text than this are made one at a time, so that a crowd of them takes neither
 * the loop nor the readers from everyone else. */
#define SMALL_TEXT_BYTES (64 * KIB)

static bool making_large_reply;
static struct waiters large_replies = TAILQ_HEAD_INITIALIZER(large_replies);

struct reply {
	bool is_large;
	bool created;
	/* The process as it was when the wait ended, which the text must agree with. */
	json_t *result;
	int64_t key;
	struct process_status status;
	struct buf stdout_text;
	struct buf stderr_text;
	bool truncated;
};

static void read_text(struct db *db, void *context)
{
	struct reply *reply = ((struct call *)context)->state;
	reply->truncated =
		excerpt_read(db, reply->key, &reply->status, STREAM_STDOUT, &reply->stdout_text);
	reply->truncated |=
		excerpt_read(db, reply->key, &reply->status, STREAM_STDERR, &reply->stderr_text);
}

static json_t *take_text(struct buf *text)
{
	json_t *string = json_stringn_nocheck(buf_text(text), text->length);
	buf_free(text);
	return string;
}

static void on_text_read(void *context, const struct error *err)
{
	struct call *call = context;
	struct reply *reply = call->state;
	if (reply->is_large) {
		making_large_reply = false;
		waiters_wake(&large_replies);
	}
	auto_json json_t *result = reply->result;
	json_object_set_new(result, "stdout", take_text(&reply->stdout_text));
	json_object_set_new(result, "stderr", take_text(&reply->stderr_text));
	json_object_set_new(result, "truncated", json_boolean(reply->truncated));
	if (err != NULL)
		call_fail(call, err);
	else if (!call_give_up(call))
		call_succeed_created(call, json_incref(result), reply->created);
}

static void await_exit(struct call *call)
{
	struct process *process = call->process;
	struct reply *reply = call->state;
	if (call_give_up(call))
		return;
	if (!process_has_ended(&process->row.status) && !call->expired) {
		call_wait(call, &process->waiters, await_exit);
		return;
	}
	reply->is_large = log_offset(process->row.status.size, STREAM_BOTH) > SMALL_TEXT_BYTES;
	if (reply->is_large && making_large_reply) {
		call_wait(call, &large_replies, await_exit);
		return;
	}
	making_large_reply |= reply->is_large;
	reply->result = process_to_json(call->sandbox, &process->row);
	reply->key = process->row.key;
	reply->status = process->row.status;
	if (log_offset(reply->status.size, STREAM_BOTH) == 0)
		on_text_read(call, NULL);
	else
		store_read(read_text, on_text_read, call);
}

static void await_start(struct call *call)
{
	const struct reply *reply = call->state;
	if (call_give_up(call))
		return;
	if (call->process->row.status.state == PROCESS_STARTING)
		call_wait(call, &call->process->waiters, await_start);
	else
		process_reply(call, reply->created);
}

void process_reply(struct call *call, bool created)
{
	int64_t wait_ms = json_get_int(call->args, "wait_ms", -1);
	bool is_early = json_get_bool(call->args, "wait_for_start") &&
			call->process->row.status.state == PROCESS_STARTING;
	if (wait_ms < 0 && !is_early) {
		call_succeed_created(call, process_to_json(call->sandbox, &call->process->row),
				     created);
		return;
	}
	struct reply *reply = call_new_state(call, sizeof *reply);
	reply->created = created;
	if (is_early) {
		process_hasten_start(call->process);
		await_start(call);
		return;
	}
	call_set_deadline(call, (uint64_t)wait_ms);
	await_exit(call);
}

static void reply_found(struct call *call)
{
	process_reply(call, false);
}

/* A wait for a suspended process would never end. */
void get_process(struct call *call)
{
	if (json_get_int(call->args, "wait_ms", 0) > 0 &&
	    !process_has_ended(&call->process->row.status) && sandbox_is_paused(call->sandbox))
		sandbox_await_running(call, reply_found);
	else
		reply_found(call);
}

struct page {
	int64_t sandbox;
	int64_t before;
	size_t size;
	bool only_active;
	struct buf rows; /* of struct process_row: one more than `size` if there is another page */
};

static void add_row(struct process_row *row, void *context)
{
	buf_append(&((struct page *)context)->rows, row, sizeof *row);
}

static void read_page(struct db *db, void *context)
{
	struct page *page = ((struct call *)context)->state;
	process_rows_page(db, page->sandbox, page->only_active, page->before,
			  (int64_t)page->size + 1, add_row, page);
}

static void on_page_read(void *context, const struct error *err)
{
	struct call *call = context;
	struct page *page = call->state;
	struct process_row *rows = (struct process_row *)page->rows.data;
	size_t count = page->rows.length / sizeof *rows;
	int64_t next_cursor = count > page->size ? rows[page->size - 1].key : 0;
	auto_json json_t *items = json_array();
	for (size_t i = 0; i < count; i++) {
		if (i < page->size)
			json_array_append_new(items, process_to_json(call->sandbox, &rows[i]));
		process_row_free(&rows[i]);
	}
	buf_free(&page->rows);
	if (err != NULL)
		call_fail(call, err);
	else if (!call_give_up(call))
		call_succeed_page(call, json_incref(items), next_cursor);
}

void list_processes(struct call *call)
{
	struct page *page = call_new_state(call, sizeof *page);
	*page = (struct page){
		.sandbox = call->sandbox->row.key,
		.before = call_cursor(call, INT64_MAX),
		.size = call_page_size(call),
		.only_active = json_get_bool(call->args, "active"),
	};
	store_read(read_page, on_page_read, call);
}
