/* The events of processes. Each is part of the commit that it tells of, and each says how long the
 * log is, what it hashes to, and what it has lost. */
#pragma once

#include "sessions/call.h"
#include "sessions/store/audited_logs.h"
#include "sessions/store/process_rows.h"

struct sandbox;

/* A start's event, made on the loop and stored with the process's row. */
struct audited_start {
	struct event_origin origin;
	struct buf payload; /* the caller frees it */
};

struct audited_start audit_prepare_start(const struct sandbox *sandbox, const struct caller *caller,
					 const char *id, const json_t *definition);

/* These are for jobs of the writer, after their change. */

void audit_process_started(struct db *db, int64_t process, const struct audited_start *start);
void audit_process_adopted(struct db *db, const struct process_row *row);
void audit_process_changed(struct db *db, int64_t process, const struct process_status *before,
			   const struct process_status *after);
/* Seals the logs that are still open as a sandbox is deleted. */
void audit_logs_cut_off(struct db *db, int64_t sandbox);
/* Records the log's gap, unless an event allows for it already. */
void audit_log_trimmed(struct db *db, int64_t process);

/* For readers. */

/* The types of these events. It ends with NULL. */
extern const char *const process_event_types[];
/* Whether the log's last event allows for its gap. */
bool audit_allows_gap(struct db *db, const struct trail *trail, const struct audited_log *log);
