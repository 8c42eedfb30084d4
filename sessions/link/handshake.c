/* Opening a link: comparing what the guest holds with what the journal has. */
#include "base/clock.h"
#include "base/log.h"
#include "sessions/audit/processes.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/connection.h"
#include "sessions/process.h"
#include "sessions/shell/state.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define HOLDING_BYTES_MAX (8 * KIB)
/* All the notes of one handshake together. */
#define STRANGERS_BYTES_MAX (16 * MIB)

/* A process that the guest holds and the journal may lack. */
struct stranger {
	uint32_t channel;
	struct process_row row;
};

/* A start that the guest never got. */
struct resend {
	struct process *process;
	json_t *definition;
};

struct reconciliation {
	struct link *link;
	struct stranger *strangers;
	struct process_row *found; /* the journal's row for each stranger */
	size_t stranger_count;
	struct resend *resends;
	size_t resend_count;
};

static void reconcile(struct link *link);

static void consult_journal(struct db *db, void *context)
{
	struct reconciliation *work = context;
	for (size_t i = 0; i < work->stranger_count; i++) {
		struct process_row *row = &work->strangers[i].row;
		auto_free char *note = json_dumps(row->note, JSON_COMPACT);
		if (process_row_insert(db, row, note, NULL)) {
			shell_state_join(db, row, 0);
			audit_process_adopted(db, row);
		}
		process_row_free(&work->found[i]);
		process_row_find(db, row->sandbox, row->id, &work->found[i]);
	}
	for (size_t i = 0; i < work->resend_count; i++) {
		struct resend *resend = &work->resends[i];
		json_decref(resend->definition);
		resend->definition = process_row_definition(db, resend->process->row.key);
		shell_state_load(db, resend->process->row.key, resend->definition);
	}
}

/* A row that was just added must be listed even if the link has gone, or it would stay active. */
static void adopt(struct link *link, const struct stranger *stranger, struct process_row *row)
{
	struct sandbox *sandbox = link->sandbox;
	struct process *active = process_find_active(sandbox, row->id);
	struct process *process =
		active != NULL ? process_retain(active) : process_adopt_row(sandbox, row);
	if (stranger->row.key != 0)
		log_info("process_adopted", "sandbox", sandbox->row.id, "process", process->row.id);
	if (strcmp(process->row.epoch, sandbox->epoch) != 0)
		process_lose(process, "sandbox_died");
	if (link->phase != LINK_CLOSED && process->channel == 0 &&
	    map_get(&link->processes, NUMBER_KEY(stranger->channel)) == NULL)
		link_bind_process(link, process, stranger->channel);
	process_release(process);
}

static void resend_start(struct link *link, const struct resend *resend)
{
	if (resend->definition != NULL)
		link_start_process(link, resend->process, resend->definition);
	else
		process_lose(resend->process, "link_failed");
}

static void on_journal_consulted(void *context, const struct error *err)
{
	struct reconciliation *work = context;
	struct link *link = work->link;
	struct error unreachable;
	bool usable = err == NULL && sandbox_check_reachable(link->sandbox, &unreachable) == 0;
	for (size_t i = 0; i < work->stranger_count; i++) {
		if (usable)
			adopt(link, &work->strangers[i], &work->found[i]);
		process_row_free(&work->strangers[i].row);
		process_row_free(&work->found[i]);
	}
	for (size_t i = 0; i < work->resend_count; i++) {
		if (usable && link->phase != LINK_CLOSED)
			resend_start(link, &work->resends[i]);
		process_release(work->resends[i].process);
		json_decref(work->resends[i].definition);
	}
	if (link->phase != LINK_CLOSED && usable)
		reconcile(link); /* another start may have been recorded meanwhile */
	else if (link->phase != LINK_CLOSED)
		sandbox_link_lost(link->sandbox, NULL);
	link_release(link);
	free(work->strangers);
	free(work->found);
	free(work->resends);
	free(work);
}

static void collect_strangers(struct reconciliation *work)
{
	struct link *link = work->link;
	work->stranger_count = json_array_size(link->strangers);
	work->strangers = mem_alloc(work->stranger_count * sizeof *work->strangers);
	work->found = mem_alloc(work->stranger_count * sizeof *work->found);
	for (size_t i = 0; i < work->stranger_count; i++) {
		const json_t *holding = json_array_get(link->strangers, i);
		struct process_row *row = &work->strangers[i].row;
		work->strangers[i].channel = (uint32_t)json_get_int(holding, "channel", 0);
		row->sandbox = link->sandbox->row.key;
		row->note = json_incref(json_object_get(holding, "note"));
		row->started_at = clock_wall_ms();
		text_copy(row->id, sizeof row->id, json_get_text(holding, "id", ""));
		text_copy(row->epoch, sizeof row->epoch, link->sandbox->epoch);
	}
	json_array_clear(link->strangers);
}

static bool is_missing_in_guest(const struct process *process)
{
	return process->channel == 0 && process->received.active;
}

static void collect_resends(struct reconciliation *work)
{
	struct sandbox *sandbox = work->link->sandbox;
	work->resends = mem_alloc(sandbox->processes_by_id.count * sizeof *work->resends);
	struct process *process;
	TAILQ_FOREACH (process, &sandbox->processes, entry)
		if (is_missing_in_guest(process))
			work->resends[work->resend_count++].process = process_retain(process);
}

static void reconcile(struct link *link)
{
	bool needs_journal = json_array_size(link->strangers) > 0;
	struct process *process;
	TAILQ_FOREACH (process, &link->sandbox->processes, entry) {
		if (is_missing_in_guest(process) && process->received.sequence > 0)
			process_lose(process, "link_failed");
		needs_journal = needs_journal || is_missing_in_guest(process);
	}
	if (!needs_journal) {
		link->phase = LINK_OPEN;
		timer_stop(link->handshake_deadline);
		link_open_window(link, 0);
		sandbox_link_ready(link->sandbox);
		return;
	}
	struct reconciliation *work = mem_alloc(sizeof *work);
	work->link = link;
	link->references++;
	collect_strangers(work);
	collect_resends(work);
	store_write(consult_journal, on_journal_consulted, work);
}

static int receive_welcome(struct link *link, const struct link_frame *frame, struct error *err)
{
	auto_json json_t *welcome = link_parse_object(frame, err);
	if (welcome == NULL)
		return -1;
	int64_t version = json_get_int(welcome, "version", 0);
	const char *epoch = json_get_text(welcome, "epoch", "");
	if (version < 1 || version > LINK_VERSION)
		return fail(err, E_UNSUPPORTED,
			    "it speaks version %lld, and this server at most %d",
			    (long long)version, LINK_VERSION);
	if (!id_is_valid(epoch))
		return fail(err, E_INVALID, "its epoch is not an id");
	text_copy(link->sandbox->epoch, sizeof link->sandbox->epoch, epoch);
	processes_lose_others(link->sandbox, "sandbox_died");
	link->phase = LINK_AWAITING_READY;
	return 0;
}

static int receive_holding(struct link *link, const struct link_frame *frame, struct error *err)
{
	link->holding_bytes += MAX(frame->length, STRANGERS_BYTES_MAX / LINK_PROCESSES_MAX);
	if (frame->length > HOLDING_BYTES_MAX || link->holding_bytes > STRANGERS_BYTES_MAX)
		return fail(err, E_TOO_LARGE, "it says too much about the processes that it holds");
	auto_json json_t *holding = link_parse_object(frame, err);
	if (holding == NULL)
		return -1;
	const char *id = json_get_text(holding, "id", "");
	struct process *process = process_find_active(link->sandbox, id);
	if (!id_is_valid(id) || !json_is_object(json_object_get(holding, "note")) ||
	    frame->channel == 0 || map_get(&link->processes, NUMBER_KEY(frame->channel)) != NULL ||
	    (process != NULL && process->channel != 0))
		return fail(err, E_INVALID, "a process that it holds is malformed or repeated");

	link->last_channel = MAX(link->last_channel, frame->channel);
	if (process != NULL) {
		link_bind_process(link, process, frame->channel);
	} else {
		json_object_set_new(holding, "channel", json_integer(frame->channel));
		json_array_append(link->strangers, holding);
	}
	return 0;
}

int handshake_receive(struct link *link, const struct link_frame *frame, struct error *err)
{
	if (link->phase == LINK_AWAITING_WELCOME && frame->type == LINK_WELCOME)
		return receive_welcome(link, frame, err);
	if (link->phase == LINK_AWAITING_READY && frame->type == LINK_HOLDING)
		return receive_holding(link, frame, err);
	if (link->phase != LINK_AWAITING_READY || frame->type != LINK_READY)
		return fail(err, E_INVALID, "a frame of type %d is out of place in the handshake",
			    frame->type);
	link->phase = LINK_RECONCILING;
	reconcile(link);
	return 0;
}
