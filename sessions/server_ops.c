/* Operations on the server as a whole. */
#include "backends/limits/limits.h"
#include "backends/mounts/toolchains.h"
#include "backends/run.h"
#include "base/net/blocking.h"
#include "base/net/loop.h"
#include "sessions/api.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/sessions.h"
#include "sessions/templates/pool.h"

#include <string.h>

#define STOP_PATIENCE_MS 30000

void get_health(struct call *call)
{
	call_succeed(call, json_pack("{s:s, s:s}", "status", "ok", "version", PACKAGE_VERSION));
}

void get_openapi(struct call *call)
{
	call_succeed(call, json_incref(api_document()));
}

struct survey {
	size_t next;
	json_t *items;
	json_t *unenforced; /* on this machine */
	struct box box;
};

static void probe_next(struct call *call);

static void on_probed(void *context, int fd, const struct error *err)
{
	struct call *call = context;
	struct survey *survey = call->state;
	const struct backend *backend = backends[survey->next++];
	json_t *capabilities = json_array();
	for (const char *const *name = backend->capabilities; *name != NULL; name++)
		json_array_append_new(capabilities, json_string(*name));
	json_t *modes = json_pack("[s, s, s*]", "disk", "freeze",
				  backend->hibernate != NULL ? "memory" : NULL);
	json_t *reason = err == NULL ? json_null() : json_from_text(err->message);
	json_array_append_new(survey->items,
			      json_pack("{s:s, s:b, s:o, s:o, s:o, s:O*}", "name", backend->name,
					"available", err == NULL, "reason", reason, "capabilities",
					capabilities, "suspend_modes", modes, "unenforced_limits",
					backend->keeps_files_here ? survey->unenforced : NULL));
	probe_next(call);
}

static void probe_next(struct call *call)
{
	struct survey *survey = call->state;
	const struct backend *backend = backends[survey->next];
	const struct backend_settings *settings = &sessions_settings->backend;
	free(survey->box.directory);
	if (backend == NULL) {
		json_decref(survey->unenforced);
		call_succeed_page(call, survey->items, 0);
		return;
	}
	survey->box = (struct box){
		.settings = settings,
		.name = "probe",
		.hostname = "probe",
		.directory = mem_printf("%s/probe-%s", settings->state_dir, backend->name)};
	backend_run(backend, TASK_PROBE, &survey->box, on_probed, call);
}

static void survey_limits(void *context)
{
	struct survey *survey = ((struct call *)context)->state;
	survey->unenforced = limits_unenforced(&sessions_settings->backend);
}

static void on_limits_surveyed(void *call)
{
	probe_next(call);
}

void list_backends(struct call *call)
{
	struct survey *survey = call_new_state(call, sizeof *survey);
	survey->items = json_array();
	blocking_run(survey_limits, on_limits_surveyed, call);
}

struct tools {
	json_t *items;
	struct error err;
};

static void find_tools(void *context)
{
	struct tools *tools = ((struct call *)context)->state;
	tools->items =
		toolchains_list(&sessions_settings->backend, backends[0]->interior, &tools->err);
}

static void on_tools_found(void *context)
{
	struct call *call = context;
	struct tools *tools = call->state;
	if (tools->items != NULL)
		call_succeed_page(call, tools->items, 0);
	else
		call_fail(call, &tools->err);
}

void list_tools(struct call *call)
{
	call_new_state(call, sizeof(struct tools));
	loop_offload(find_tools, on_tools_found, call);
}

/* Each turn stops them all again, since another caller may have woken one. */
static void stop_sandboxes(struct call *call)
{
	struct sandbox *unsettled = NULL;
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		if (sandbox->row.mode != SUSPEND_MEMORY)
			sandbox_stop(sandbox, "the server was shut down");
		/* The next server finishes a delete that has been failing. */
		if (sandbox->row.state == SANDBOX_DELETING && sandbox->retries > 0)
			continue;
		if (!sandbox_is_at_rest(sandbox))
			unsettled = sandbox;
	}
	if (unsettled == NULL) {
		call_succeed(call, NULL);
		sessions_settings->shutdown();
	} else if (call->expired || sessions_are_stopping()) {
		pools_set_closed(false);
		call_refuse(call, E_UNAVAILABLE,
			    "sandbox \"%s\" has not stopped; see the server's log",
			    unsettled->row.id);
	} else {
		call_wait(call, &unsettled->waiters, stop_sandboxes);
	}
}

void shut_down(struct call *call)
{
	pools_set_closed(true);
	call_set_deadline(call, STOP_PATIENCE_MS);
	stop_sandboxes(call);
}
