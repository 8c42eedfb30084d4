/* Reading the trail. A page, an export and a follow are the same loop: read a slice of what is
 * committed, and wait for more. */
#include "base/clock.h"
#include "sessions/audit/recording.h"
#include "sessions/handlers.h"
#include "sessions/store/db.h"
#include "sessions/store/store.h"

#include <string.h>

#define PAGE_BYTES MIB

struct reader {
	const char *tenant;
	const char *sandbox; /* these two are NULL for any */
	const char *type;
	int64_t since;
	bool streams;
	size_t limit;

	int64_t after;
	bool caught_up;
	uint64_t commits_seen;
	json_t *items;
	size_t bytes;
};

/* The payload is last, where a verifier finds its text. */
static json_t *event_to_json(const struct chain_event *event)
{
	json_t *payload = event->payload == NULL ? NULL
						 : json_loadb(event->payload, event->payload_length,
							      JSON_ALLOW_NUL, NULL);
	/* clang-format off */
	return json_pack("{sI ss ss so so so so so so so so so so?}",
		"seq", (json_int_t)event->seq,
		"time", event->time,
		"tenant", event->tenant,
		"type", json_from_text(event->type),
		"sandbox", json_text_or_null(event->sandbox),
		"sandbox_uid", json_text_or_null(event->sandbox_uid),
		"role", json_text_or_null(event->role),
		"token", json_text_or_null(event->token),
		"digest", json_from_text(event->digest),
		"prev", json_from_text(event->prev),
		"hash", json_from_text(event->hash),
		"salt", json_text_or_null(event->salt),
		"payload", payload);
	/* clang-format on */
}

/* "process" also stands for "process.started". */
static bool has_type(const char *type, const char *wanted)
{
	size_t length = strlen(wanted);
	return strncmp(type, wanted, length) == 0 && (type[length] == '\0' || type[length] == '.');
}

static bool is_wanted(const struct reader *reader, const struct event_row *row)
{
	return row->time_ms >= reader->since &&
	       (reader->type == NULL || has_type(row->event.type, reader->type)) &&
	       (reader->sandbox == NULL || strcmp(row->event.sandbox, reader->sandbox) == 0 ||
		strcmp(row->event.sandbox_uid, reader->sandbox) == 0);
}

static bool is_full(const struct reader *reader)
{
	return json_array_size(reader->items) >= reader->limit || reader->bytes >= PAGE_BYTES;
}

static void read_slice(struct db *db, void *context)
{
	const struct call *call = context;
	struct reader *reader = call->state;
	struct trail trail = trail_find(db, reader->tenant);
	sqlite3_stmt *rows = event_rows_open(db, &trail, reader->after, trail.seq);
	struct event_row row;
	size_t bytes = 0;
	for (int count = 0; count < EVENT_SLICE_ROWS && bytes < EVENT_SLICE_BYTES; count++) {
		reader->caught_up = !event_rows_next(db, rows, &trail, &row);
		if (reader->caught_up || is_full(reader))
			return;
		reader->after = row.event.seq;
		bytes += row.event.payload_length;
		if (is_wanted(reader, &row)) {
			json_array_append_new(reader->items, event_to_json(&row.event));
			reader->bytes += row.event.payload_length;
		}
	}
}

static void send_lines(struct call *call, struct reader *reader)
{
	auto_buf struct buf lines = {0};
	for (size_t i = 0; i < json_array_size(reader->items); i++) {
		json_append(&lines, json_array_get(reader->items, i));
		buf_append_u8(&lines, '\n');
	}
	reader->limit -= json_array_size(reader->items);
	reader->bytes = 0;
	json_array_clear(reader->items);
	if (lines.length > 0)
		call_send_piece(call, &(struct piece){.data = lines.data, .length = lines.length});
}

static bool has_enough(const struct call *call, const struct reader *reader)
{
	if (is_full(reader))
		return true;
	if (!reader->caught_up || json_get_bool(call->args, "follow"))
		return false;
	return json_array_size(reader->items) > 0 || call->expired ||
	       json_get_int(call->args, "wait_ms", 0) == 0;
}

static void advance(struct call *call);

static void on_slice_read(void *context, const struct error *err)
{
	struct call *call = context;
	struct reader *reader = call->state;
	if (err != NULL) {
		json_decref(reader->items);
		call_fail(call, err);
		return;
	}
	if (reader->streams)
		send_lines(call, reader);
	advance(call);
}

static void advance(struct call *call)
{
	struct reader *reader = call->state;
	auto_json json_t *items = reader->items;
	if (call_give_up(call))
		return;
	if (has_enough(call, reader)) {
		if (reader->streams)
			call_succeed(call, NULL);
		else
			call_succeed_page(call, json_incref(items),
					  reader->caught_up ? 0 : reader->after);
		return;
	}
	json_incref(items);
	if (call->paused || (reader->caught_up && reader->commits_seen == audit_commits)) {
		call_wait(call, &audit_followers, advance);
	} else {
		reader->commits_seen = audit_commits;
		store_read(read_slice, on_slice_read, call);
	}
}

const char *audit_choose_trail(struct call *call)
{
	if (!json_get_bool(call->args, "host"))
		return call->caller.tenant;
	if (call->caller.role >= ROLE_OPERATOR)
		return TRAIL_OF_HOST;
	call_refuse(call, E_FORBIDDEN, "only an operator reads the host's trail");
	return NULL;
}

void list_events(struct call *call)
{
	const char *tenant = audit_choose_trail(call);
	if (tenant == NULL)
		return;
	const char *since = json_get_text(call->args, "since", NULL);
	struct reader *reader = call_new_state(call, sizeof *reader);
	reader->tenant = tenant;
	if (since != NULL && !clock_parse(since, &reader->since)) {
		call_refuse(call, E_INVALID,
			    "since must be a time such as 2030-01-31T12:00:00Z, or a date; in a "
			    "URL, + is %%2B");
		return;
	}
	reader->sandbox = json_get_text(call->args, "of", NULL);
	reader->type = json_get_text(call->args, "type", NULL);
	reader->streams =
		json_get_bool(call->args, "follow") || json_text_is(call->args, "format", "jsonl");
	reader->limit = reader->streams ? (size_t)json_get_int(call->args, "limit", INT64_MAX)
					: call_page_size(call);
	reader->after = call_cursor(call, 0);
	reader->items = json_array();
	if (json_get_int(call->args, "wait_ms", 0) > 0)
		call_set_deadline(call, (uint64_t)json_get_int(call->args, "wait_ms", 0));
	if (reader->streams)
		call_send_head(call, NULL);
	advance(call);
}

static void read_head(struct db *db, void *context)
{
	struct trail *trail = ((struct call *)context)->state;
	*trail = trail_find(db, trail->tenant);
}

static void reply_head(void *context)
{
	struct call *call = context;
	const struct trail *trail = call->state;
	call_succeed(call, json_pack("{s:s, s:I, s:o}", "tenant", trail->tenant, "seq",
				     (json_int_t)trail->seq, "hash", json_from_text(trail->hash)));
}

/* A head that a power loss could take back would later look like tampering. */
static void on_head_read(void *call, const struct error *err)
{
	if (err != NULL)
		call_fail(call, err);
	else
		store_after_sync(reply_head, call);
}

void get_events_head(struct call *call)
{
	const char *tenant = audit_choose_trail(call);
	if (tenant == NULL)
		return;
	struct trail *trail = call_new_state(call, sizeof *trail);
	text_copy(trail->tenant, sizeof trail->tenant, tenant);
	store_read(read_head, on_head_read, call);
}
