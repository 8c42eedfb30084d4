/* What the tests of access share. Every helper of the harness acts with server.token. */
#pragma once

#include "base/state_dir.h"
#include "tests/e2e/mcp/client.h"
#include "tests/support/cli.h"

#define UPGRADE_HEADERS                                                                            \
	"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"               \
	"Sec-WebSocket-Key: c2FuZGJhciB0ZXN0IGtleQ==\r\n"

struct issued {
	const char *id;
	const char *text;
};

static inline struct issued issued_by(struct reply *reply)
{
	assert_status(reply, 201);
	return (struct issued){text_of(reply, "id"), text_of(reply, "token")};
}

static inline void as(struct issued token)
{
	server.token = token.text;
}

static inline void as_operator(void)
{
	const char *line = file_text(state_path(STATE_TOKEN));
	server.token = text("%.*s", (int)strcspn(line, "\n"), line);
}

/* `sandbox` may be NULL. */
static inline struct issued issue(const char *tenant, const char *role, const char *sandbox)
{
	return issued_by(api_post("/v1/tokens", "{s:s, s:s, s:s*}", "tenant", tenant, "role", role,
				  "sandbox", sandbox));
}

/* Takes JSON that is written with ' for ". */
static inline json_t *json_literal(const char *source)
{
	char *copy = (char *)text("%s", source);
	for (char *quote = copy; (quote = strchr(quote, '\'')) != NULL;)
		*quote = '"';
	json_t *value = scratch_json(json_loads(copy, 0, NULL));
	require(value != NULL, "%s", copy);
	return value;
}

#define send_json(method, path, source) api(method, path, .json = json_literal(source))
#define assert_forbidden(reply, mention) assert_error(reply, 403, "forbidden", mention)

/* The status of a reply whose head has not been read yet. */
static inline int read_status(struct raw *raw)
{
	return (int)strtol(raw_read_through(raw, "\r\n\r\n") + strlen("HTTP/1.1 "), NULL, 10);
}
