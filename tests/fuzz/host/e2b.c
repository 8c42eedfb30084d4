/* What E2B's routes parse themselves: a sandbox's events for a watch, and an access token. */
#include "server/access/access.h"
#include "server/e2b/access_token.h"
#include "server/e2b/changes.h"
#include "server/e2b/handlers.h"
#include "server/state.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/host/fake_request.h"

#include <strings.h>

/* "tenant box uid token", sealed with a key of zeroes. */
#define TOKEN                                                                                      \
	"0000000000000000000000006d759ee1448c29dbfeea75c1319f50b6bac22e5c23144b0c6836e5a6d397bd6c" \
	"1d0b66a4"

int token_identify_text(const struct http_request *request, const char *token,
			struct caller *caller, struct error *err)
{
	caller->role = ROLE_ADMIN;
	return token != NULL && strcmp(token, "token") == 0 ? 0 : fail(err, E_UNAUTHORIZED, "no");
}

/* clang-format off */
json_t *e2b_path(const json_t *path) { abort(); }
char *state_path(const char *name) { abort(); }
int state_write(const char *name, const char *line, bool durable, struct error *err) { abort(); }
/* clang-format on */

static void read_events(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct changes changes = {0};
	auto_json json_t *events = json_array();
	struct error err;
	int status = 0;
	for (struct input piece; status == 0 && pieces_next(pieces, &piece);)
		status = changes_read(&changes,
				      &(struct piece){.data = piece.data, .length = piece.length},
				      events, &err);
	CHECK(changes.directory != NULL || json_array_size(events) == 0);
	for (size_t i = 0; i < json_array_size(events); i++)
		CHECK(json_get_text(json_array_get(events, i), "name", "")[0] != '\0');
	json_append(seen, events);
	buf_append_text(seen, status < 0 ? err.message : "");
	changes_free(&changes);
}

static void run_events(struct input input)
{
	check_any_split(input, read_events, NULL);
}

/* A sandbox and a token. Only the sealed one passes, for its own sandbox and as a mere user. */
static void run_token(struct input input)
{
	auto_free char *sandbox = take_text(&input);
	auto_free char *digits = input_text(input);
	auto_free char *token = mem_printf("sbe_%s", digits);
	struct http_request request = {0};
	request_add_header(&request, "x-access-token", token);
	struct caller caller = {0};
	struct error err;
	bool passes = access_token_identify(&request, sandbox, &caller, &err) == 0;
	CHECK(passes == (strcasecmp(digits, TOKEN) == 0 && strcmp(sandbox, "box") == 0));
	CHECK(!passes || (caller.role == ROLE_USER && strcmp(caller.sandbox_uid, "uid") == 0));
	http_headers_free(&request.headers);
}

static const struct input event_seeds[] = {
	SEED("event: ready\ndata: {\"path\":\"/a\",\"directory\":true}\n\n: comment\n\n"
	     "event: created\ndata: {\"path\":\"/a/b\"}\n\nevent: deleted\ndata: "
	     "{\"path\":\"/a\"}\n\n"
	     "event: error\ndata: {\"code\":\"gone\"}\n\n"),
	SEED("event: overflow\ndata: {}\n\n"),
	{0},
};

static const struct input token_seeds[] = {SEED("box\n" TOKEN), SEED("other\n" TOKEN), {0}};

FUZZ_TARGET(e2b_events, .run = run_events, .short_run = 1000, .seeds = event_seeds)
FUZZ_TARGET(e2b_token, .run = run_token, .short_run = 1000, .seeds = token_seeds)
