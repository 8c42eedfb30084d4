#include "sessions/metrics/metrics.h"

#include "sessions/api.h"
#include "sessions/handlers.h"
#include "sessions/metrics/family.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <string.h>
#include <uv.h>

static struct family calls = {.name = "sandbar_calls_total",
			      .type = FAMILY_COUNTER,
			      .help = "Calls that have ended.",
			      .labels = {"operation", "outcome"}};
static struct family call_seconds = {.name = "sandbar_call_duration_seconds",
				     .type = FAMILY_HISTOGRAM,
				     .help = "How long calls took, waits and streams included.",
				     .labels = {"operation"}};
static struct family ended = {.name = "sandbar_processes_ended_total",
			      .type = FAMILY_COUNTER,
			      .help = "Processes that exited or were lost.",
			      .labels = {"reason"}};
static struct family commit_seconds = {.name = "sandbar_store_commit_duration_seconds",
				       .type = FAMILY_HISTOGRAM,
				       .help = "How long group commits took."};
static struct family egress = {.name = "sandbar_egress_decisions_total",
			       .type = FAMILY_COUNTER,
			       .help = "Connections from sandboxes that were made or refused.",
			       .labels = {"decision"}};
static uint64_t started;
static uint64_t output_bytes;

/* A guest may name any reason, so only those that the API declares become labels. */
static const json_t *known_reasons(void)
{
	const json_t *members = json_object_get(api_schema("Process"), "properties");
	return json_object_get(json_object_get(members, "reason"), "examples");
}

static const char *reason_label(const char *reason)
{
	return json_array_has_text(known_reasons(), reason) ? reason : "other";
}

double metrics_now(void)
{
	return (double)uv_hrtime() / 1e9;
}

void metrics_note_call(const struct call *call, const struct error *err)
{
	if (call->operation == NULL)
		return;
	const char *outcome = err == NULL       ? "ok"
			      : call->abandoned ? "abandoned"
						: error_name(err->code);
	family_add(&calls, 1, call->operation->name, outcome);
	family_add(&call_seconds, metrics_now() - call->began, call->operation->name);
}

void metrics_note_process_start(void)
{
	started++;
}

void metrics_note_progress(const struct process_status *before, const struct process_status *after)
{
	output_bytes +=
		log_offset(after->size, STREAM_BOTH) - log_offset(before->size, STREAM_BOTH);
	if (!process_has_ended(before) && process_has_ended(after))
		family_add(&ended, 1, reason_label(after->reason));
}

void metrics_note_commit(double began)
{
	family_add(&commit_seconds, metrics_now() - began);
}

void metrics_note_egress(bool allowed)
{
	family_add(&egress, 1, allowed ? "allowed" : "refused");
}

static void write_sandboxes(struct buf *out)
{
	struct family sandboxes = {.name = "sandbar_sandboxes",
				   .type = FAMILY_GAUGE,
				   .help = "Sandboxes.",
				   .labels = {"state", "backend", "tenant"}};
	uint64_t running = 0;
	for (const struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		const struct sandbox_row *row = &sandbox->row;
		family_add(&sandboxes, 1, sandbox_state_name(row->state), row->backend,
			   row->tenant);
		const struct process *process;
		TAILQ_FOREACH (process, &sandbox->processes, entry)
			running += !process_has_ended(&process->row.status);
	}
	family_write(&sandboxes, out);
	family_clear(&sandboxes);
	family_write_single(out, "sandbar_processes_running", FAMILY_GAUGE,
			    "Processes that are starting or running.", (double)running);
}

static void write_counts(struct buf *out, uint64_t log_bytes)
{
	/* A rate misses the first event of a series that did not begin at 0. */
	for (size_t i = 0; i < json_array_size(known_reasons()); i++)
		family_add(&ended, 0, json_string_value(json_array_get(known_reasons(), i)));
	family_add(&egress, 0, "allowed");
	family_add(&egress, 0, "refused");

	family_write_single(out, "sandbar_processes_started_total", FAMILY_COUNTER,
			    "Processes that were started.", (double)started);
	family_write(&ended, out);
	family_write_single(out, "sandbar_output_bytes_total", FAMILY_COUNTER,
			    "Output that was committed.", (double)output_bytes);
	family_write_single(out, "sandbar_log_bytes", FAMILY_GAUGE, "Output that is kept.",
			    (double)log_bytes);
	family_write_single(out, "sandbar_store_backlog_bytes", FAMILY_GAUGE,
			    "Bulk writes that wait for their commit.", (double)store_backlog());
	family_write(&commit_seconds, out);
	family_write(&calls, out);
	family_write(&call_seconds, out);
	family_write(&egress, out);
}

static void read_log_bytes(struct db *db, void *context)
{
	*(uint64_t *)((struct call *)context)->state = log_total_bytes(db);
}

static void on_log_bytes_read(void *context, const struct error *err)
{
	struct call *call = context;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	auto_buf struct buf out = {0};
	write_sandboxes(&out);
	write_counts(&out, *(uint64_t *)call->state);
	sessions_settings->write_metrics(&out);
	auto_json json_t *head = json_pack("{s:I}", "length", (json_int_t)out.length);
	call_send_head(call, head);
	call_send_piece(call, &(struct piece){.data = out.data, .length = out.length});
	call_succeed(call, NULL);
}

void get_metrics(struct call *call)
{
	call_new_state(call, sizeof(uint64_t));
	store_read(read_log_bytes, on_log_bytes_read, call);
}
