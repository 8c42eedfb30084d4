/* Starting and stopping the durable core. Everything else goes through sessions/call.h. */
#pragma once

#include "backends/backend.h"

struct sessions_settings {
	struct backend_settings backend;
	const char *secrets_key; /* a path; NULL for the usual one */
	bool sync_full;
	uint64_t sandboxes_max;
	uint64_t snapshots_max;
	uint64_t processes_max;
	uint64_t log_bytes;
	uint64_t log_head_bytes;
	uint64_t log_total_bytes;
	uint64_t log_age_ms;
	bool no_audit;
	uint64_t audit_age_ms;
	uint64_t audit_bytes;
	/* Called when a caller has asked the server to leave, or the journal cannot go on. */
	void (*shutdown)(void);
	/* Adds the metrics that are not the core's. */
	void (*write_metrics)(struct buf *out);
	/* Called when a sandbox's link is ready, and after that when its policy changes. */
	void (*egress_changed)(const char *sandbox, const char *uid, json_t *policy);
};

/* Set by sessions_open. */
extern const struct sessions_settings *sessions_settings;

/* Opens the journal and begins to reconnect to the sandboxes. `settings` must stay valid. */
int sessions_open(const struct sessions_settings *settings, struct error *err);
/* Lets go of the sandboxes, which keep running. The loop ends when work under way is done. */
void sessions_stop(void);
bool sessions_are_stopping(void);
/* After the loop has ended. Fails if the journal could not go on. */
int sessions_close(struct error *err);
