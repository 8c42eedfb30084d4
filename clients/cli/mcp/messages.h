/* The little that the relay reads in a message, and what it says to the client by itself. */
#pragma once

#include "base/json.h"

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_INVALID_PARAMS = -32602,
	RPC_INTERNAL_ERROR = -32603,
};

bool message_is(const json_t *message, const char *method);
/* These borrow, and give NULL for what is absent. The id is a string or an integer. */
json_t *message_id(const json_t *message);
json_t *message_param(const json_t *message, const char *name);
/* Requests name their revision from 2026-07-28 on. */
json_t *message_revision(const json_t *message);

/* Writes a line to the client. */
void say(const json_t *message);
/* Takes `result`. */
void say_result(const json_t *request, json_t *result);
/* `id` may be NULL. */
void say_error(json_t *id, enum rpc_error code, const char *text);
/* Answers a request, or each one in a batch. A tool call gets a result, since that is what reaches
 * the model. */
void say_failure(const json_t *message, const char *text);
/* Does nothing unless the request asked for progress. */
void say_progress(const json_t *request, int64_t progress, const char *text);
