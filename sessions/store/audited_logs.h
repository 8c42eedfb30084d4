/* What the audit trail needs of the processes and sandboxes tables. */
#pragma once

#include "sessions/store/event_rows.h"
#include "sessions/store/log_rows.h"
#include "sessions/store/log_trim.h"

struct audited_log {
	int64_t process;
	int64_t sandbox;
	struct event_origin origin;
	char id[ID_SIZE];
	struct log_position size;
	struct log_gap gap;
	bool closed;
	int64_t event; /* the last that describes it; 0 if it is not audited */
};

bool audited_log_read(struct db *db, int64_t process, struct audited_log *log);
bool audited_log_find(struct db *db, const struct chain_event *event, const char *id,
		      struct audited_log *log);
/* Moves on to the tenant's next log. Start with a zeroed one. */
bool audited_log_next(struct db *db, const char *tenant, struct audited_log *log);
void audited_log_set_event(struct db *db, int64_t process, int64_t seq);

bool audited_sandbox_has_state(struct db *db, int64_t sandbox, const char *state);
