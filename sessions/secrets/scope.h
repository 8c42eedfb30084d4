/* Which requests a secret is for. A definition is the API's {hosts, header, env?, rules?}. These
 * are pure functions. */
#pragma once

#include "sessions/network/rules.h"

struct scoped_request {
	const char *method;
	const char *path; /* as it is sent, with its query */
	/* It may do more than its method says, as a WebSocket can. */
	bool hides_method;
	bool hides_path;
};

/* Checks what the schema cannot. */
int scope_check(const json_t *definition, struct error *err);
bool scope_has_host(const json_t *definition, const struct target *target);
bool scope_has_request(const json_t *definition, const struct scoped_request *request);
