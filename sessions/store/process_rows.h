/* The processes table. */
#pragma once

#include "base/id.h"
#include "base/json.h"
#include "sessions/store/log_rows.h"
#include "sessions/store/log_trim.h"

enum process_state {
	PROCESS_STARTING,
	PROCESS_RUNNING,
	PROCESS_EXITED,
	PROCESS_LOST,
};

/* What the guest's events have told us. */
struct process_status {
	uint64_t sequence;
	enum process_state state;
	bool active;
	int pid;
	struct log_position size;
	int exit_code;
	int signal;
	char reason[32];
	struct log_position exit;
	int64_t ended_at;
	int64_t closed_at;
	bool cut_short;
};

struct process_row {
	int64_t key;
	int64_t sandbox;
	char id[ID_SIZE];
	char epoch[ID_SIZE];
	json_t *note;
	int64_t started_at;
	char start_key[ID_SIZE]; /* only written; may be empty */
	struct process_status status;
	struct log_gap gap;
	json_t *writers;
	json_t *session_warning;
	json_t *blocked;
};

const char *process_state_name(enum process_state state);
bool process_has_ended(const struct process_status *status);
void process_row_free(struct process_row *row);

/* Gives the row its key, or returns false if its id or start_key is taken. The texts are JSON, and
 * `definition` may be NULL. */
bool process_row_insert(struct db *db, struct process_row *row, const char *note,
			const char *definition);
/* Also drops the definition. A NULL `writers` changes nothing. */
void process_row_update(struct db *db, int64_t key, const struct process_status *status,
			const char *writers);
/* The same, where only the sequence and the size have changed. It writes to no index. */
void process_row_advance(struct db *db, int64_t key, const struct process_status *status);
/* Fails the job unless the row is at that sequence. */
void process_row_expect(struct db *db, int64_t key, uint64_t sequence);
void process_row_set_blocked(struct db *db, int64_t key, const json_t *targets);
void process_row_warn(struct db *db, int64_t key, const char *session_warning);

/* The caller frees a row that was found. */
bool process_row_find(struct db *db, int64_t sandbox, const char *id, struct process_row *row);
json_t *process_row_definition(struct db *db, int64_t key);

/* `visit` takes the row. */
typedef void process_row_fn(struct process_row *row, void *context);
/* Newest first, from the key before `before`. */
void process_rows_page(struct db *db, int64_t sandbox, bool only_active, int64_t before,
		       int64_t count, process_row_fn *visit, void *context);
/* Those of all sandboxes, oldest first within each. */
void process_rows_active(struct db *db, process_row_fn *visit, void *context);
