/* Listing, getting and deleting shell sessions. None of it boots the sandbox. */
#include "base/clock.h"
#include "sessions/handlers.h"
#include "sessions/sandbox.h"
#include "sessions/store/session_rows.h"
#include "sessions/store/store.h"

#include <string.h>

struct query {
	int64_t sandbox;
	const char *name;
	int64_t cursor;
	size_t page_size;
	bool shows_values;
	json_t *result;
	bool deleted;
};

static struct query *query_new(struct call *call)
{
	struct query *query = call_new_state(call, sizeof *query);
	query->sandbox = call->sandbox->row.key;
	query->name = json_get_text(call->args, "session", "");
	query->cursor = call_cursor(call, 0);
	query->page_size = call_page_size(call);
	return query;
}

static json_t *session_to_json(const struct session_row *row)
{
	char created_at[TIME_TEXT_SIZE];
	char updated_at[TIME_TEXT_SIZE];
	return json_pack("{s:s, s:s, s:I, s:s, s:s}", "name", row->name, "cwd",
			 json_get_text(row->state, "cwd", "/workspace"), "state_bytes",
			 (json_int_t)row->state_bytes, "created_at",
			 clock_format(row->created_at, created_at), "updated_at",
			 clock_format(row->updated_at, updated_at));
}

static json_t *names_of(json_t *state, const char *kind, bool is_set)
{
	json_t *names = json_array();
	const char *key;
	json_t *value;
	json_object_foreach (state, key, value)
		if (text_starts_with(key, kind) && (json_string_length(value) > 0) == is_set)
			json_array_append_new(names, json_string(key + strlen(kind)));
	return names;
}

static void refuse_missing(struct call *call, const struct query *query)
{
	call_refuse(call, E_NOT_FOUND,
		    "sandbox \"%s\" has no session \"%s\"; a session begins with its first command",
		    call->sandbox->row.id, query->name);
}

static void read_one(struct db *db, void *context)
{
	struct query *query = ((struct call *)context)->state;
	struct session_row row;
	if (!session_find(db, query->sandbox, query->name, &row))
		return;
	query->result = session_to_json(&row);
	json_object_set_new(query->result, "variables", names_of(row.state, "variable:", true));
	json_object_set_new(query->result, "unset", names_of(row.state, "variable:", false));
	json_object_set_new(query->result, "functions", names_of(row.state, "function:", true));
	json_object_set_new(query->result, "aliases", names_of(row.state, "alias:", true));
	if (query->shows_values)
		json_object_set(query->result, "state", row.state);
	json_decref(row.state);
}

static void on_one_done(void *context, const struct error *err)
{
	struct call *call = context;
	struct query *query = call->state;
	auto_json json_t *result = query->result;
	if (err != NULL)
		call_fail(call, err);
	else if (result == NULL && !query->deleted)
		refuse_missing(call, query);
	else
		call_succeed(call, json_incref(result));
}

void get_session(struct call *call)
{
	struct query *query = query_new(call);
	query->shows_values = json_get_bool(call->args, "values");
	if (query->shows_values && call->caller.role < ROLE_USER)
		call_refuse(call, E_FORBIDDEN,
			    "a session's values may be secrets, so they need the role user");
	else
		store_read(read_one, on_one_done, call);
}

static void delete_one(struct db *db, void *context)
{
	struct query *query = ((struct call *)context)->state;
	query->deleted = session_delete(db, query->sandbox, query->name);
}

void delete_session(struct call *call)
{
	query_new(call);
	store_write(delete_one, on_one_done, call);
}

static void read_page(struct db *db, void *context)
{
	struct query *query = ((struct call *)context)->state;
	for (struct session_row row; session_find_after(db, query->sandbox, query->cursor, &row);) {
		auto_json json_t *state = row.state;
		if (json_array_size(query->result) == query->page_size)
			return;
		json_array_append_new(query->result, session_to_json(&row));
		query->cursor = row.key;
	}
	query->cursor = 0;
}

static void on_page_read(void *context, const struct error *err)
{
	struct call *call = context;
	struct query *query = call->state;
	auto_json json_t *items = query->result;
	if (err != NULL)
		call_fail(call, err);
	else
		call_succeed_page(call, json_incref(items), query->cursor);
}

void list_sessions(struct call *call)
{
	query_new(call)->result = json_array();
	store_read(read_page, on_page_read, call);
}
