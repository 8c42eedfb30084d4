/* The MCP server, for every revision from 2024-11-05 to 2026-07-28. A transport hands it one
 * message or batch at a time. Nothing is kept between them. No callback runs from inside one of
 * these functions. */
#pragma once

#include "sessions/call.h"

/* Who is calling, and where the tools work. All the texts are optional. */
struct mcp_scope {
	struct caller caller;
	const struct toolset *toolset; /* in place of our own tools; it needs `sandbox` */
	const char *sandbox;           /* the only one within reach */
	const char *sandbox_uid;
	bool creates_sandbox; /* that one, if it is missing */
	const char *shell_session;
	const char *idempotency_key;
	int64_t waited_ms; /* in a repeat: since the first attempt */
};

/* What came with a message. All the texts are optional. */
struct mcp_envelope {
	struct mcp_scope scope;
	const char *version; /* MCP-Protocol-Version */
	const char *method;  /* Mcp-Method, decoded */
	const char *name;    /* Mcp-Name, decoded */
	const char *
		session; /* Mcp-Session-Id: it only tells one client's request ids from another's */
	bool can_notify; /* notifications can reach the client ahead of the reply */
};

enum mcp_verdict {
	MCP_ANSWERED,
	MCP_INITIALIZED, /* answered, and the transport should give the client a session id */
	MCP_ACCEPTED,    /* there is no reply, since nothing asked for one */
	MCP_CANCELLED,   /* there is no reply, since the client withdrew its request */
	MCP_REFUSED,
	MCP_NO_SUCH_METHOD,
};

struct mcp_events {
	void (*notify)(void *context, const json_t *notification);
	/* Last, exactly once, unless the exchange is abandoned. The exchange is gone. */
	void (*done)(void *context, enum mcp_verdict verdict, const json_t *reply);
};

struct mcp_exchange;

/* Keeps a reference to `body`. The envelope must outlive the exchange. */
struct mcp_exchange *mcp_start(json_t *body, const struct mcp_envelope *envelope,
			       const struct mcp_events *events, void *context);
/* The client has left. It ends waits, never a process, and no event follows. Safe with NULL. */
void mcp_abandon(struct mcp_exchange *exchange);

/* The reply to a body that could not be read. */
json_t *mcp_unreadable(const struct error *err);
