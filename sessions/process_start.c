/* A start is recorded before it is sent, and the journal takes each id once. */
#include "base/clock.h"
#include "base/utf8.h"
#include "sessions/access/quotas.h"
#include "sessions/audit/processes.h"
#include "sessions/digest.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/link.h"
#include "sessions/metrics/metrics.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/shell/state.h"
#include "sessions/store/store.h"
#include "sessions/wall_clock.h"

#include <string.h>
#include <sys/param.h>

#define COMMAND_BYTES_MAX MIB
#define INPUT_BYTES_MAX (4 * MIB)
/* As JSON. It leaves room in a START frame for the sandbox's env and a session's state. */
#define DEFINITION_BYTES_MAX (LINK_SERVER_PAYLOAD_MAX - 3 * MIB)
/* Linux takes no longer NAME=value. */
#define VARIABLE_BYTES_MAX (128 * KIB - 1)
#define DISPLAY_BYTES_MAX KIB
/* As JSON. A note must fit a HOLDING frame. */
#define NOTED_ARGV_BYTES_MAX (2 * KIB)

struct start {
	struct call *call;
	struct process_row row;
	json_t *definition;
	struct buf definition_text;
	struct buf note_text;
	struct audited_start event;
	int64_t session_cutoff;
	bool inserted;
};

static json_t *definition_of(const struct call *call)
{
	json_t *definition = json_copy(call->args);
	json_object_del(definition, "sandbox");
	json_object_del(definition, "id");
	json_object_del(definition, "wait_ms");
	json_object_del(definition, "wait_for_start");
	return definition;
}

static void append_word(struct buf *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
	if (word[0] != '\0' && word[strspn(word, plain)] == '\0')
		buf_append_text(out, word);
	else
		buf_append_quoted(out, word);
}

static json_t *display_command(const json_t *definition)
{
	auto_buf struct buf text = {0};
	buf_append_text(&text, json_get_text(definition, "command", ""));
	const json_t *argv = json_object_get(definition, "argv");
	for (size_t i = 0; i < json_array_size(argv) && text.length < DISPLAY_BYTES_MAX; i++) {
		if (i > 0)
			buf_append_u8(&text, ' ');
		append_word(&text, json_string_value(json_array_get(argv, i)));
	}
	size_t length = MIN(text.length, DISPLAY_BYTES_MAX);
	return json_from_bytes(text.data, length - utf8_unfinished_tail(text.data, length));
}

static json_t *note_of(const json_t *definition)
{
	char hash[ID_SIZE];
	digest_json(hash, definition);
	bool tty = json_object_get(definition, "tty") != NULL;
	json_t *argv = json_object_get(definition, "argv");
	if (argv != NULL && json_text_length(argv) > NOTED_ARGV_BYTES_MAX)
		argv = NULL;
	return json_pack("{s:s, s:O*, s:o, s:b, s:b, s:s*}", "hash", hash, "argv", argv, "command",
			 display_command(definition), "tty", tty, "stdin",
			 tty || json_get_bool(definition, "stdin"), "session",
			 json_get_text(definition, "session", NULL));
}

json_t *process_start_message(const struct process *process, const json_t *definition)
{
	json_t *message = json_copy((json_t *)definition);
	json_t *env = json_object();
	json_object_update(env, sandbox_setting(process->sandbox, "env"));
	json_object_update(env, json_object_get(definition, "env"));
	json_object_set_new(message, "env", env);
	json_object_set_new(message, "id", json_string(process->row.id));
	if (json_object_get(message, "timeout_ms") == NULL)
		json_object_set(message, "timeout_ms",
				sandbox_setting(process->sandbox, "max_timeout_ms"));
	if (sandbox_setting(process->sandbox, "max_timeout_ms") != NULL)
		json_object_del(message, "timeout_ends_at_exit");
	json_object_set(message, "note", process->row.note);
	return message;
}

static void reply_existing(struct call *call)
{
	auto_json json_t *definition = definition_of(call);
	char hash[ID_SIZE];
	digest_json(hash, definition);
	if (call->process == NULL)
		call_refuse(
			call, E_CONFLICT,
			"this Idempotency-Key started a process with another id; choose a new key");
	else if (strcmp(hash, json_get_text(call->process->row.note, "hash", "")) == 0)
		process_reply(call, false);
	else
		call_refuse(call, E_CONFLICT,
			    "process \"%s\" exists with another definition, and an id runs only "
			    "once; choose another %s",
			    call->process->row.id,
			    json_object_get(call->args, "id") != NULL ? "id" : "Idempotency-Key");
}

static void insert_row(struct db *db, void *context)
{
	struct start *start = context;
	start->inserted = process_row_insert(db, &start->row, (const char *)start->note_text.data,
					     (const char *)start->definition_text.data);
	if (start->inserted) {
		audit_process_started(db, start->row.key, &start->event);
		shell_state_join(db, &start->row, start->session_cutoff);
		shell_state_load(db, start->row.key, start->definition);
	}
}

/* Without a ready link, the next handshake sends it. */
static void send_start(struct process *process, const json_t *definition)
{
	struct sandbox *sandbox = process->sandbox;
	if (strcmp(process->row.epoch, sandbox->epoch) != 0)
		process_lose(process, "start_unknown");
	else if (link_is_ready(sandbox->link))
		link_start_process(sandbox->link, process, definition);
}

static void on_inserted(void *context, const struct error *err)
{
	struct start *start = context;
	struct call *call = start->call;
	call->sandbox->starts_being_recorded--;
	if (call->sandbox->holder != NULL)
		call_wake(call->sandbox->holder);
	struct error unreachable;
	if (err == NULL && sandbox_check_reachable(call->sandbox, &unreachable) < 0)
		err = &unreachable;

	if (err != NULL) {
		call_fail(call, err);
	} else if (!start->inserted) {
		process_look_up(call, start->row.id, reply_existing);
	} else {
		call->process = process_adopt_row(call->sandbox, &start->row);
		metrics_note_process_start();
		send_start(call->process, start->definition);
		process_reply(call, true);
	}
	process_row_free(&start->row);
	json_decref(start->definition);
	buf_free(&start->definition_text);
	buf_free(&start->note_text);
	buf_free(&start->event.payload);
	free(start);
}

static int check_room(const struct sandbox *sandbox, struct error *err)
{
	size_t running = sandbox->processes_by_id.count + sandbox->starts_being_recorded;
	if (running >= sessions_settings->processes_max)
		return fail(err, E_LIMIT_REACHED,
			    "sandbox \"%s\" has %zu running processes (--max-processes); wait for "
			    "one, or kill one",
			    sandbox->row.id, running);
	return quota_check_logs(sandbox->row.tenant, err) < 0 ? -1
							      : link_check_room(sandbox->link, err);
}

static void record_start(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	struct error err;
	if (check_room(sandbox, &err) < 0) {
		call_fail(call, &err);
		return;
	}

	struct start *start = mem_alloc(sizeof *start);
	start->call = call;
	start->session_cutoff = wall_clock_cutoff((int64_t)sessions_settings->log_age_ms);
	start->definition = definition_of(call);
	start->row = (struct process_row){
		.sandbox = sandbox->row.key,
		.note = note_of(start->definition),
		.started_at = clock_wall_ms(),
		.status = {.active = true},
	};
	call_choose_id(call, "p-", start->row.id);
	text_copy(start->row.start_key, sizeof start->row.start_key, call->key);
	text_copy(start->row.epoch, sizeof start->row.epoch, sandbox->epoch);
	json_append(&start->definition_text, start->definition);
	buf_text(&start->definition_text);
	json_append(&start->note_text, start->row.note);
	buf_text(&start->note_text);
	start->event =
		audit_prepare_start(sandbox, &call->caller, start->row.id, start->definition);
	sandbox->starts_being_recorded++;
	store_write_data(start->definition_text.length, false, insert_row, on_inserted, start);
}

static void start_unless_found(struct call *call)
{
	if (call->process != NULL)
		reply_existing(call);
	else
		sandbox_await_running(call, record_start);
}

int process_check_env(const json_t *definition, struct error *err)
{
	const char *name;
	json_t *value;
	json_object_foreach (json_object_get(definition, "env"), name, value)
		if (strlen(name) + strlen("=") + json_string_length(value) > VARIABLE_BYTES_MAX)
			return fail(err, E_TOO_LARGE,
				    "the variable %.200s takes 128 KiB or more, and no program can "
				    "start with that; put the data in a file",
				    name);
	return 0;
}

static int check_request(const json_t *args, struct error *err)
{
	const json_t *command = json_object_get(args, "command");
	if ((command == NULL) == (json_object_get(args, "argv") == NULL))
		return fail(
			err, E_INVALID,
			"give either command (shell text) or argv (a program and its arguments)");
	if (command == NULL && json_object_get(args, "session") != NULL)
		return fail(err, E_INVALID,
			    "a session is shell state, so it needs command and not argv");
	if (json_string_length(command) > COMMAND_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "command is over 1 MiB; upload it as a script and run that");
	if (json_string_length(json_object_get(args, "input")) > INPUT_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "input is over 4 MiB; set stdin and send it to the process's /input");
	if (json_text_length(args) > DEFINITION_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "argv and env are too large to run; put the data in a file");
	return process_check_env(args, err);
}

static int check_timeout(const struct call *call, struct error *err)
{
	json_int_t longest = json_integer_value(sandbox_setting(call->sandbox, "max_timeout_ms"));
	if (longest != 0 && json_get_int(call->args, "timeout_ms", 0) > longest)
		return fail(err, E_INVALID,
			    "timeout_ms may be at most %lld, the template's max_timeout_ms",
			    longest);
	return 0;
}

/* A repeat is answered without booting the sandbox, and whatever the limits. Where neither is in
 * the way, the insert finds it out. */
static bool needs_look_up(const struct call *call)
{
	struct error ignored;
	bool may_repeat = json_object_get(call->args, "id") != NULL || call->key[0] != '\0';
	return may_repeat &&
	       (!sandbox_takes_work(call->sandbox) || check_room(call->sandbox, &ignored) < 0 ||
		json_text_length(call->args) > STORE_SMALL_BYTES / 2);
}

void start_process(struct call *call)
{
	struct error err;
	if (check_request(call->args, &err) < 0 || check_timeout(call, &err) < 0) {
		call_fail(call, &err);
	} else if (!needs_look_up(call)) {
		sandbox_await_running(call, record_start);
	} else {
		char id[ID_SIZE];
		call_choose_id(call, "p-", id);
		process_look_up(call, id, start_unless_found);
	}
}
