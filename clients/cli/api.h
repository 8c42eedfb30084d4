/* JSON calls to the server. Each is repeated until it is answered, and a change carries an
 * Idempotency-Key so that it is made once. Any number may be under way. */
#pragma once

#include "base/id.h"
#include "base/json.h"
#include "clients/cli/endpoint.h"

struct api_request {
	const char *method;
	const char *path;
	const json_t *body;  /* optional */
	const char *uid;     /* optional: of the sandbox that the path must still name */
	bool repeats_safely; /* as with an id in the body, so it needs no key */
	uint64_t silence_ms; /* optional: how long an answer may take */
};

struct api_call;

/* Exactly one of `result` and `err` is NULL. An empty response gives an empty object. */
typedef void api_done_fn(void *context, json_t *result, const struct error *err);

/* Calls `done` once, from the loop, unless cancelled first. */
struct api_call *api_start(struct endpoint *endpoint, const struct api_request *request,
			   api_done_fn *done, void *context);
/* Safe with NULL. */
void api_cancel(struct api_call *call);

/* These wait, so they are not for callbacks. The caller owns the result. */
json_t *api_call(struct endpoint *endpoint, const struct api_request *request, struct error *err);
/* An array of the items of every page. */
json_t *api_list(struct endpoint *endpoint, const char *path, struct error *err);

/* A process, in a sandbox that cannot be mistaken for a later one with the same id. */
struct process_address {
	char sandbox[ID_SIZE];
	char uid[ID_SIZE];
	char process[ID_SIZE];
};

/* Fill in the sandbox: from its description, or by asking the server. */
int address_set_sandbox(struct process_address *address, const json_t *sandbox, struct error *err);
int address_find_sandbox(struct process_address *address, struct endpoint *endpoint, const char *id,
			 struct error *err);
/* Fills in the whole address, and returns the process's description. */
json_t *address_find_process(struct process_address *address, struct endpoint *endpoint,
			     const char *sandbox, const char *process, struct error *err);
/* The process's path and then `suffix`. The caller frees it. */
char *address_path(const struct process_address *address, const char *suffix);
