#include "clients/cli/creation.h"

#include "base/net/loop.h"
#include "clients/cli/display.h"
#include "clients/cli/wait.h"

#include <string.h>

#define LOOK_MS 1000
/* The looks notice a dead connection, so the create itself may be silent. */
#define CREATE_SILENCE_MS (24 * 3600 * 1000)

struct creation {
	struct api_call *call; /* NULL once it is answered */
	json_t *sandbox;
	struct error err;
	bool look_is_due;
};

static void on_answer(void *context, json_t *result, const struct error *err)
{
	struct creation *creation = context;
	creation->call = NULL;
	creation->sandbox = json_incref(result);
	if (err != NULL)
		creation->err = *err;
	wait_wake();
}

static void on_look_due(void *context)
{
	((struct creation *)context)->look_is_due = true;
	wait_wake();
}

/* Returns whether the sandbox is still starting. */
static bool look(struct endpoint *endpoint, const char *id, struct buf *shown)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s", id);
	struct error ignored;
	auto_json json_t *sandbox =
		api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, &ignored);
	const char *progress = json_get_text(sandbox, "progress", NULL);
	if (progress != NULL && strcmp(progress, buf_text(shown)) != 0) {
		complain("%s", progress);
		shown->length = 0;
		buf_append_text(shown, progress);
	}
	return sandbox != NULL && !json_text_is(sandbox, "state", "running");
}

json_t *create_sandbox(struct endpoint *endpoint, const json_t *body, struct error *err)
{
	struct api_request request = {.method = "POST",
				      .path = "/v1/sandboxes",
				      .body = body,
				      .repeats_safely = true,
				      .silence_ms = CREATE_SILENCE_MS};
	struct creation creation = {0};
	auto_buf struct buf shown = {0};
	struct timer *timer = timer_new(on_look_due, &creation);
	creation.call = api_start(endpoint, &request, on_answer, &creation);
	for (int overdue = 0; creation.call != NULL && !interrupts_insist();) {
		if (!timer_is_running(timer))
			timer_start(timer, LOOK_MS);
		wait_for_wake();
		if (!creation.look_is_due || creation.call == NULL)
			continue;
		creation.look_is_due = false;
		overdue = look(endpoint, json_get_text(body, "id", ""), &shown) ? 0 : overdue + 1;
		/* Its answer should have come, so its connection has died. */
		if (overdue > 2 && creation.call != NULL) {
			api_cancel(creation.call);
			creation.call = api_start(endpoint, &request, on_answer, &creation);
			overdue = 0;
		}
	}
	timer_free(timer);
	*err = creation.err;
	if (creation.call != NULL)
		fail(err, E_UNAVAILABLE, "interrupted before the server answered");
	api_cancel(creation.call);
	return creation.sandbox;
}
