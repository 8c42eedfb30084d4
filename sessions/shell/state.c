#include "sessions/shell/state.h"

#include "base/clock.h"
#include "base/link.h"
#include "sessions/store/session_rows.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#define WARNING_BYTES_MAX (2 * KIB)
#define NAMES_LISTED_MAX 8
/* Each `sandbar mcp` makes up such a name, which nobody knows once it has ended. */
#define FOUR_DIGITS "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define MADE_UP_NAME "mcp-" FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS

void shell_state_join(struct db *db, const struct process_row *row, int64_t cutoff)
{
	const char *name = json_get_text(row->note, "session", "");
	if (!id_is_valid(name))
		return;
	bool is_new = session_join(db, row->sandbox, name, row->key, row->started_at);
	if (fnmatch(MADE_UP_NAME, name, 0) != 0)
		return;
	if (is_new)
		session_rows_expire(db, row->sandbox, MADE_UP_NAME, cutoff);
	else
		session_touch(db, row->sandbox, name, row->started_at);
}

void shell_state_load(struct db *db, int64_t process, json_t *definition)
{
	if (json_object_get(definition, "session") == NULL)
		return;
	struct session_row session;
	json_t *state = session_of_process(db, process, &session) ? session.state : json_object();
	/* A command's own env wins. */
	const char *name;
	json_t *value;
	json_object_foreach (json_object_get(definition, "env"), name, value) {
		auto_free char *key = mem_printf("variable:%s", name);
		json_object_del(state, key);
	}
	json_object_set_new(definition, "state", state);
}

/* As it is stored: "key":"value", with a comma. */
static int64_t entry_bytes(const char *key, const json_t *value)
{
	if (!json_is_string(value))
		return 0;
	auto_json json_t *name = json_string(key);
	return (int64_t)(json_dumpb(name, NULL, 0, JSON_ENCODE_ANY) +
			 json_dumpb(value, NULL, 0, JSON_ENCODE_ANY) + 2);
}

static int64_t growth_from(const struct session_row *session, const char *key, const json_t *value)
{
	return entry_bytes(key, value) - entry_bytes(key, json_object_get(session->state, key));
}

static void apply(struct session_row *session, const char *key, json_t *value)
{
	session->state_bytes += growth_from(session, key, value);
	if (json_is_string(value))
		json_object_set(session->state, key, value);
	else
		json_object_del(session->state, key);
}

/* What frees room goes first. */
static void merge(struct session_row *session, json_t *changes, struct buf *warning)
{
	size_t refused = 0;
	const char *key;
	json_t *value;
	json_object_foreach (changes, key, value)
		if (growth_from(session, key, value) <= 0)
			apply(session, key, value);
	json_object_foreach (changes, key, value) {
		int64_t growth = growth_from(session, key, value);
		if (session->state_bytes + growth <= (int64_t)LINK_SESSION_STATE_MAX)
			apply(session, key, value);
		else if (refused++ == 0)
			buf_printf(
				warning,
				"%sThe session is full (1 MiB); unset something. Not saved: %.100s",
				warning->length > 0 ? " " : "", key);
		else if (refused <= NAMES_LISTED_MAX)
			buf_printf(warning, ", %.100s", key);
	}
	if (refused > 0)
		buf_append_text(warning, refused > NAMES_LISTED_MAX ? " and more." : ".");
}

/* A slow `cd build && make` must not undo a cd that was asked for after it. */
static void drop_overtaken_move(struct db *db, int64_t session, int64_t process, json_t *changes)
{
	static const char *const keys[] = {LINK_DIRECTORY_KEYS};
	for (size_t i = 0; i < COUNT(keys); i++)
		if (json_object_get(changes, keys[i]) != NULL &&
		    !session_claim_move(db, session, process))
			json_object_del(changes, keys[i]);
}

json_t *shell_state_save(struct db *db, int64_t process, bool exited)
{
	auto_buf struct buf text = {0};
	session_report_take(db, process, &text);
	if (text.length == 0 || !exited)
		return NULL;
	struct error err;
	auto_json json_t *report = json_parse(text.data, text.length, 2, &err);
	const char *reported = report != NULL ? json_get_text(report, "warning", "")
					      : "Nothing was saved: the changes were too large.";
	auto_buf struct buf warning = {0};
	buf_append(&warning, reported, MIN(strlen(reported), WARNING_BYTES_MAX));

	json_t *changes = json_object_get(report, "changes");
	struct session_row session;
	if (json_object_size(changes) > 0 && session_of_process(db, process, &session)) {
		drop_overtaken_move(db, session.key, process, changes);
		merge(&session, changes, &warning);
		session_save(db, session.key, session.state, clock_wall_ms());
		json_decref(session.state);
	}
	if (warning.length == 0)
		return NULL;
	json_t *result = json_from_bytes(warning.data, warning.length);
	process_row_warn(db, process, json_string_value(result));
	return result;
}
