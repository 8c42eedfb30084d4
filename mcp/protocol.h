/* What one JSON-RPC message means, in either era of MCP. Nothing here waits. */
#pragma once

#include "mcp/mcp.h"
#include "mcp/tools.h"

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_HEADER_MISMATCH = -32020,
	RPC_UNSUPPORTED_VERSION = -32022,
};

/* A message, and what to do about it. It borrows from the message's JSON. */
struct message {
	enum {
		MESSAGE_SETTLED, /* `verdict` and `reply` are all there is to it */
		MESSAGE_CALL_TOOL,
		MESSAGE_LISTEN,
		MESSAGE_CANCEL,
	} action;
	json_t *id; /* NULL unless it is a valid one */
	const char *method;
	json_t *params;
	bool modern;                   /* 2026-07-28, in which each request stands alone */
	const struct toolset *toolset; /* the scope's */
	const struct tool *tool;
	enum mcp_verdict verdict;
	json_t *reply; /* owned; may be NULL */
};

void message_read(struct message *message, json_t *json, const struct mcp_envelope *envelope,
		  bool in_batch);
/* Sets the reply. Takes `result`. */
void message_answer(struct message *message, json_t *result);
/* Sets an error as the reply. */
void message_refuse(struct message *message, enum rpc_error code, const char *format, ...)
	PRINTF(3, 4);

/* NULL unless the request asked for progress. */
json_t *message_progress(const struct message *message, int64_t progress, const char *text);
/* The first message of a subscription, and the result that ends it. */
json_t *subscription_acknowledgement(const struct message *message);
json_t *subscription_result(const struct message *message);

bool revision_has_batches(const char *version);
