/* Calling an operation. This is all that REST, WebSocket and MCP see of the core.
 *
 * An operation is named by its operationId in the OpenAPI document. Its arguments are one object:
 * the route's path and query parameters together with the members of its JSON body. No callback
 * runs from inside one of these functions. */
#pragma once

#include "base/id.h"
#include "base/json.h"
#include "sessions/log_stream.h"

/* The `reason` that tells a sandbox suspended on request from one that is only idle, or died.
 * Journals hold it, so it cannot be reworded. */
#define REASON_SUSPENDED_BY_CALLER "a caller suspended it"

#define TENANT_DEFAULT "default"

/* Each may do all that those before it may. */
enum role {
	ROLE_ANONYMOUS,
	ROLE_VIEWER,
	ROLE_USER,
	ROLE_ADMIN,
	ROLE_OPERATOR,
	ROLE_SERVER, /* its operations have no route, and their arguments are not checked */
};

/* For a request, sessions/access/access.h fills it. */
struct caller {
	enum role role;
	char tenant[ID_SIZE];      /* where its ids are looked up */
	char token[ID_SIZE];       /* the id of its token, if it has one */
	char sandbox_uid[ID_SIZE]; /* the only sandbox that it may use, if it is so limited */
	char sandbox[ID_SIZE];     /* that sandbox's id */
	unsigned rotation;         /* how often its token had been rotated */
	bool counted;              /* its request was counted against the tenant's rate */
};

/* A part of a streamed reply. */
struct piece {
	enum {
		PIECE_BYTES,
		PIECE_GAP,  /* a log's bytes from `offset` on, `length` of them, were dropped */
		PIECE_EXIT, /* a log was read up to where `process` exited or was lost */
		PIECE_END,  /* a tunnel's far side will send no more */
	} kind;
	enum log_stream stream;
	uint64_t offset;
	size_t length;
	const uint8_t *data;
	const json_t *process;
};

struct outcome {
	const struct error *err; /* NULL on success */
	json_t *result;          /* borrowed; may be NULL */
	bool created;
};

struct call_events {
	/* For an operation that streams its reply: once, before any piece. readOutput gives
	 * {offset, next_offset, process}, where next_offset is past any gap that offset lies in.
	 * Others give what the guest said; see docs/link.md. */
	void (*head)(void *context, const json_t *head);
	/* Return false to get no more until call_resume. */
	bool (*piece)(void *context, const struct piece *piece);
	/* Optional: there is room again after call_write returned false. */
	void (*writable)(void *context);
	/* Last, exactly once, unless the call is cancelled. The call is gone. */
	void (*done)(void *context, const struct outcome *outcome);
};

struct call_request {
	const char *operation;
	json_t *args; /* the call keeps a reference, so do not change them afterwards */
	struct caller caller;
	const char *idempotency_key; /* optional */
	const char *sandbox_uid;     /* optional: fail unless the sandbox is this very one */
};

struct call;

struct call *call_start(const struct call_request *request, const struct call_events *events,
			void *context);

/* For an operation that takes raw bytes. call_write always takes them, and returns false if the
 * caller should wait for `writable`. */
bool call_write(struct call *call, const void *data, size_t length);
void call_end_body(struct call *call);

void call_resume(struct call *call);
/* The caller is leaving: the call is gone and no event follows. It ends waits and transfers, never
 * a process, and a change already under way is completed. Safe with NULL, and from any event but
 * `done`. */
void call_cancel(struct call *call);
