#include "sessions/process.h"

#include "base/clock.h"
#include "base/signals.h"
#include "sessions/network/egress.h"
#include "sessions/recent_output.h"
#include "sessions/store/store.h"

struct process *process_adopt_row(struct sandbox *sandbox, struct process_row *row)
{
	struct process *process = mem_alloc(sizeof *process);
	process->row = *row;
	*row = (struct process_row){0};
	process->received = process->row.status;
	process->sandbox = sandbox_retain(sandbox);
	process->references = 1;
	TAILQ_INIT(&process->waiters);
	TAILQ_INIT(&process->batches);
	if (process->row.status.active) {
		process->listed = true;
		process_retain(process);
		TAILQ_INSERT_TAIL(&sandbox->processes, process, entry);
		map_put(&sandbox->processes_by_id, TEXT_KEY(process->row.id), process);
	}
	return process;
}

void process_unlist(struct process *process)
{
	struct sandbox *sandbox = process->sandbox;
	if (!process->listed)
		return;
	process->listed = false;
	sandbox->used_at = clock_steady_ms();
	TAILQ_REMOVE(&sandbox->processes, process, entry);
	map_remove(&sandbox->processes_by_id, TEXT_KEY(process->row.id));
	waiters_wake(&process->waiters);
	waiters_wake(&sandbox->waiters);
	process_release(process);
}

struct process *process_retain(struct process *process)
{
	process->references++;
	return process;
}

void process_release(struct process *process)
{
	if (process == NULL || --process->references > 0)
		return;
	recent_output_forget(process);
	timer_free(process->write_timer);
	process_row_free(&process->row);
	sandbox_release(process->sandbox);
	free(process);
}

struct process *process_find_active(const struct sandbox *sandbox, const char *id)
{
	return map_get(&sandbox->processes_by_id, TEXT_KEY(id));
}

struct lookup {
	struct call *call;
	call_step *next;
	int64_t sandbox;
	char id[ID_SIZE];
	struct process_row row;
	bool found;
};

static void read_row(struct db *db, void *context)
{
	struct lookup *lookup = context;
	lookup->found = process_row_find(db, lookup->sandbox, lookup->id, &lookup->row);
}

static void on_row_read(void *context, const struct error *err)
{
	struct lookup *lookup = context;
	struct call *call = lookup->call;
	if (err != NULL) {
		call_fail(call, err);
	} else if (lookup->found && lookup->row.status.active) {
		/* It started during the read, and this row may be stale already. */
		process_look_up(call, lookup->id, lookup->next);
	} else {
		if (lookup->found)
			call->process = process_adopt_row(call->sandbox, &lookup->row);
		lookup->next(call);
	}
	process_row_free(&lookup->row);
	free(lookup);
}

void process_look_up(struct call *call, const char *id, call_step *next)
{
	struct error err;
	if (sandbox_check_reachable(call->sandbox, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	struct process *active = process_find_active(call->sandbox, id);
	if (active != NULL) {
		call->process = process_retain(active);
		next(call);
		return;
	}
	struct lookup *lookup = mem_alloc(sizeof *lookup);
	*lookup = (struct lookup){.call = call, .next = next, .sandbox = call->sandbox->row.key};
	text_copy(lookup->id, sizeof lookup->id, id);
	store_read(read_row, on_row_read, lookup);
}

static json_t *integer_if(bool known, int64_t value)
{
	return known ? json_integer(value) : json_null();
}

static json_t *signal_to_json(int number)
{
	if (number == 0)
		return json_null();
	return signal_name(number) != NULL ? json_string(signal_name(number))
					   : json_sprintf("%d", number);
}

static json_t *blocked_to_json(const struct sandbox *sandbox, const struct process_row *row)
{
	if (row->status.closed_at == 0)
		return egress_refused_since(sandbox, row->started_at);
	return row->blocked != NULL ? json_incref(row->blocked) : json_array();
}

json_t *process_to_json(const struct sandbox *sandbox, const struct process_row *row)
{
	const struct process_status *status = &row->status;
	bool ended = process_has_ended(status);
	char started_at[TIME_TEXT_SIZE];
	char ended_at[TIME_TEXT_SIZE];
	json_t *gaps = json_array();
	if (row->gap.from < row->gap.to)
		json_array_append_new(gaps,
				      json_pack("{s:I, s:I}", "from", (json_int_t)row->gap.from,
						"to", (json_int_t)row->gap.to));
	/* clang-format off */
	return json_pack("{ss ss ss sO* ss? sO? so sb sb ss so so so ss? sb sI sI sI so sb sb so ss ss? sI}",
		"id", row->id,
		"sandbox", sandbox->row.id,
		"command", json_get_text(row->note, "command", ""),
		"argv", json_object_get(row->note, "argv"),
		"session", json_get_text(row->note, "session", NULL),
		"session_warning", row->session_warning,
		"blocked", blocked_to_json(sandbox, row),
		"tty", json_get_bool(row->note, "tty"),
		"stdin", json_get_bool(row->note, "stdin"),
		"state", process_state_name(status->state),
		"pid", integer_if(status->pid != 0, status->pid),
		"exit_code", integer_if(status->state == PROCESS_EXITED, status->exit_code),
		"signal", signal_to_json(status->signal),
		"reason", ended ? status->reason : NULL,
		"active", status->active,
		"output_bytes", (json_int_t)log_offset(status->size, STREAM_BOTH),
		"stdout_bytes", (json_int_t)status->size.stdout_bytes,
		"stderr_bytes", (json_int_t)status->size.stderr_bytes,
		"exit_offset", integer_if(ended, (int64_t)log_offset(status->exit, STREAM_BOTH)),
		"output_open", status->closed_at == 0,
		"output_cut_short", status->cut_short,
		"gaps", gaps,
		"started_at", clock_format(row->started_at, started_at),
		"ended_at", ended ? clock_format(status->ended_at, ended_at) : NULL,
		"number", (json_int_t)row->key);
	/* clang-format on */
}
