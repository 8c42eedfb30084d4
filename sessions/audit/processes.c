#include "sessions/audit/processes.h"

#include "sessions/audit/recording.h"
#include "sessions/retention.h"
#include "sessions/sandbox.h"
#include "sessions/store/former_rows.h"
#include "sessions/store/log_hash.h"

#include <string.h>

#define SEGMENT_BYTES (16 * MIB)

enum {
	STARTED,
	ADOPTED,
	OUTPUT,
	EXITED,
	LOST,
	CLOSED,
	TRIMMED,
};

const char *const process_event_types[] = {
	[STARTED] = "process.started", [ADOPTED] = "process.adopted",
	[OUTPUT] = "process.output",   [EXITED] = "process.exited",
	[LOST] = "process.lost",       [CLOSED] = "process.closed",
	[TRIMMED] = "process.trimmed", NULL,
};

struct audited_start audit_prepare_start(const struct sandbox *sandbox, const struct caller *caller,
					 const char *id, const json_t *definition)
{
	struct audited_start start = {.origin = audit_origin(&sandbox->row, caller)};
	if (!audit_covers(start.origin.tenant))
		return start;
	auto_json json_t *payload =
		json_pack("{s:s, s:o}", "process", id, "args", describe_arguments(definition, MIB));
	json_t *input = json_object_get(definition, "input");
	if (input != NULL && json_is_true(sandbox_setting(sandbox, "record_input")))
		json_object_set(json_object_get(payload, "args"), "input", input);
	json_append(&start.payload, payload);
	buf_text(&start.payload);
	return start;
}

void audit_process_started(struct db *db, int64_t process, const struct audited_start *start)
{
	if (start->payload.length > 0)
		audited_log_set_event(db, process,
				      event_append_text(db, &start->origin,
							process_event_types[STARTED],
							(const char *)start->payload.data));
}

static json_t *sha256_of(struct db *db, const struct audited_log *log, uint64_t length)
{
	char hash[CHAIN_HASH_SIZE];
	return log_sha256(db, log->process, length, hash) ? json_string(hash) : NULL;
}

static json_t *describe_log(struct db *db, const struct audited_log *log)
{
	uint64_t size = log_offset(log->size, STREAM_BOTH);
	/* This spares a flood an event for each commit. */
	uint64_t keeps_newest = log->closed ? 0 : retention_newest_kept(size);
	json_t *gap = NULL;
	if (log->gap.from < log->gap.to)
		gap = json_pack("{s:I, s:I, s:o*, s:o*}", "from", (json_int_t)log->gap.from, "to",
				(json_int_t)log->gap.to, "sha256",
				log->gap.from > 0 ? sha256_of(db, log, log->gap.from) : NULL,
				"keeps_newest",
				keeps_newest > 0 ? json_integer((json_int_t)keeps_newest) : NULL);
	return json_pack("{s:I, s:I, s:o*, s:b, s:o*}", "bytes", (json_int_t)size, "stderr_bytes",
			 (json_int_t)log->size.stderr_bytes, "sha256", sha256_of(db, log, size),
			 "sealed", log->closed, "gap", gap);
}

/* Takes `details`, which may be NULL. */
static void record(struct db *db, const struct audited_log *log, int type, json_t *details)
{
	if (former_is_noted(db, log->origin.sandbox_uid)) {
		json_decref(details);
		return;
	}
	json_t *payload = json_pack("{s:s}", "process", log->id);
	json_object_update_new(payload, details);
	json_object_set_new(payload, "output", describe_log(db, log));
	audited_log_set_event(db, log->process,
			      event_append(db, &log->origin, process_event_types[type], payload));
}

void audit_process_adopted(struct db *db, const struct process_row *row)
{
	struct audited_log log;
	if (audited_log_read(db, row->key, &log) && audit_covers(log.origin.tenant))
		record(db, &log, ADOPTED,
		       json_pack("{s:s}", "command", json_get_text(row->note, "command", "")));
}

static json_t *describe_end(const struct process_status *status)
{
	if (status->state == PROCESS_LOST)
		return json_pack("{s:s}", "reason", status->reason);
	return json_pack("{s:i, s:o*, s:s}", "exit_code", status->exit_code, "signal",
			 status->signal != 0 ? json_integer(status->signal) : NULL, "reason",
			 status->reason);
}

void audit_process_changed(struct db *db, int64_t process, const struct process_status *before,
			   const struct process_status *after)
{
	uint64_t size = log_offset(after->size, STREAM_BOTH);
	bool ends = process_has_ended(after) && !process_has_ended(before);
	bool closes = after->closed_at != 0 && before->closed_at == 0;
	bool fills_segment =
		size / SEGMENT_BYTES > log_offset(before->size, STREAM_BOTH) / SEGMENT_BYTES;
	struct audited_log log;
	if (!(ends || closes || fills_segment) || !audited_log_read(db, process, &log) ||
	    log.event == 0)
		return;
	json_t *details = ends ? describe_end(after) : json_object();
	if (after->cut_short)
		json_object_set_new(details, "cut_short", json_true());
	int end_type = after->state == PROCESS_LOST ? LOST : EXITED;
	record(db, &log, ends ? end_type : closes ? CLOSED : OUTPUT, details);
}

static void cut_off(struct process_row *row, void *db)
{
	struct audited_log log;
	if (audited_log_read(db, row->key, &log) && log.event != 0 && !log.closed) {
		bool had_ended = process_has_ended(&row->status);
		log.closed = true;
		record(db, &log, had_ended ? CLOSED : LOST,
		       json_pack("{s:s*, s:b}", "reason", had_ended ? NULL : "sandbox_deleted",
				 "cut_short", true));
	}
	process_row_free(row);
}

void audit_logs_cut_off(struct db *db, int64_t sandbox)
{
	process_rows_page(db, sandbox, true, INT64_MAX, INT64_MAX, cut_off, db);
}

bool audit_allows_gap(struct db *db, const struct trail *trail, const struct audited_log *log)
{
	if (log->gap.from == 0 && log->gap.to == 0)
		return true;
	auto_json json_t *payload =
		event_payload(db, trail, log->event, log->origin.sandbox_uid, process_event_types);
	const json_t *gap = json_object_get(json_object_get(payload, "output"), "gap");
	uint64_t keeps_newest = (uint64_t)json_get_int(gap, "keeps_newest", 0);
	uint64_t to = (uint64_t)json_get_int(gap, "to", 0);
	return json_text_is(payload, "process", log->id) &&
	       json_get_int(gap, "from", -1) == (int64_t)log->gap.from &&
	       (log->gap.to == to ||
		(keeps_newest > 0 && log->gap.to > to &&
		 log->gap.to + keeps_newest <= log_offset(log->size, STREAM_BOTH)));
}

void audit_log_trimmed(struct db *db, int64_t process)
{
	struct audited_log log;
	if (!audited_log_read(db, process, &log) || log.event == 0)
		return;
	struct trail trail = trail_find(db, log.origin.tenant);
	if (!audit_allows_gap(db, &trail, &log))
		record(db, &log, TRIMMED, NULL);
}
