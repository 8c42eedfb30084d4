/* Each step is a call that is harmless to repeat, with ids that follow from the template. So a new
 * server takes the same steps, and finds the commands still running or their result. */
#include "sessions/templates/setup.h"

#include "base/log.h"
#include "sessions/digest.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/templates/own.h"

#include <string.h>
#include <sys/param.h>

#define PROCESS_ID "setup"
#define TIMEOUT_MS (60 * 60 * 1000)
#define WAIT_MS (2 * TIMEOUT_MS)
#define TAIL_BYTES 200
#define START_CHECK_MS 50
/* Its arguments are the commands. */
#define SCRIPT                                                                                     \
	"shell=$(command -v bash) || shell=sh; "                                                   \
	"for step; do printf '$ %s\\n' \"$step\"; \"$shell\" -c \"$step\" || exit; done"

struct setup {
	char name[ID_SIZE];
	char id[ID_SIZE]; /* of its sandbox, and of its snapshot */
	json_t *template;
	enum setup_state state;
	struct error failure;
	bool commands_failed;
	bool is_inherited; /* from an earlier server */
	struct call *step;
};

struct waiters setup_waiters = TAILQ_HEAD_INITIALIZER(setup_waiters);
static struct map setups; /* by the template's name */

static void choose_id(const char *name, const json_t *template, char id[ID_SIZE])
{
	static const char *const inputs[] = {"backend",      "image", "options", "setup",
					     "setup_egress", "env",   "mounts",  "tools"};
	auto_json json_t *recipe = json_pack("{s:s}", "name", name);
	for (size_t i = 0; i < COUNT(inputs); i++)
		json_object_set(recipe, inputs[i], json_object_get(template, inputs[i]));
	digest_json(id, recipe);
}

static struct sandbox *builder_of(const struct setup *setup)
{
	return sandbox_find(TENANT_OF_TEMPLATES, setup->id);
}

static struct snapshot *snapshot_of(const struct setup *setup)
{
	struct snapshot *snapshot = snapshot_find(TENANT_OF_TEMPLATES, setup->id);
	return snapshot != NULL && snapshot->row.whole ? snapshot : NULL;
}

/* The sandbox expires, so that its files go and its log stays. */
static void finish(struct setup *setup, const struct error *err)
{
	if (sessions_are_stopping())
		return;
	setup->state = err == NULL ? SETUP_READY : SETUP_FAILED;
	if (err != NULL) {
		setup->failure = *err;
		log_warn("setup_failed", "template", setup->name, "error", err->message);
	}
	struct sandbox *builder = builder_of(setup);
	if (builder != NULL && builder->row.expires_at == 0)
		sandbox_call(builder, "updateSandbox", json_pack("{s:i}", "ttl_s", 1), NULL, NULL);
	waiters_wake(&setup_waiters);
}

static void on_saved(void *context, const struct outcome *outcome)
{
	struct setup *setup = context;
	setup->step = NULL;
	finish(setup, outcome->err);
}

static void describe_exit(const json_t *process, struct error *err)
{
	const char *log = json_get_text(process, "stdout", "");
	const char *tail = log + strlen(log) - MIN(strlen(log), TAIL_BYTES);
	while ((*tail & 0xc0) == 0x80)
		tail++;
	fail(err, E_CONFLICT, "a command ended with status %lld (%s). The end of its log: %s",
	     (long long)json_get_int(process, "exit_code", 0), json_get_text(process, "reason", ""),
	     tail);
}

static void begin(struct setup *setup, bool afresh);

static void on_commands_ended(void *context, const struct outcome *outcome)
{
	static const struct call_events events = {.done = on_saved};
	struct setup *setup = context;
	const json_t *process = outcome->result;
	struct sandbox *builder = builder_of(setup);
	struct error err;
	setup->step = NULL;
	bool has_exited = json_is_integer(json_object_get(process, "exit_code"));
	if (!has_exited && setup->is_inherited && !sessions_are_stopping()) {
		begin(setup, true);
	} else if (outcome->err != NULL) {
		finish(setup, outcome->err);
	} else if (builder == NULL || !has_exited) {
		fail(&err, E_UNAVAILABLE, "its commands were cut off (%s)",
		     json_get_text(process, "reason", "timeout"));
		finish(setup, &err);
	} else if (json_get_int(process, "exit_code", 0) != 0) {
		setup->commands_failed = true;
		describe_exit(process, &err);
		finish(setup, &err);
	} else {
		setup->step = sandbox_call(builder, "createSnapshot",
					   json_pack("{s:s}", "id", setup->id), &events, setup);
	}
}

static void run_commands(struct setup *setup)
{
	static const struct call_events events = {.done = on_commands_ended};
	if (builder_of(setup) == NULL)
		sandbox_release(own_sandbox_start(setup->name, setup->template, setup->id,
						  json_object_get(setup->template, "setup_egress"),
						  NULL));
	json_t *argv = json_pack("[s, s, s, s]", "sh", "-c", SCRIPT, "setup");
	json_array_extend(argv, json_object_get(setup->template, "setup"));
	json_t *args =
		json_pack("{s:s, s:o, s:b, s:i, s:i}", "id", PROCESS_ID, "argv", argv,
			  "merge_stderr", true, "timeout_ms", TIMEOUT_MS, "wait_ms", WAIT_MS);
	setup->step = sandbox_call(builder_of(setup), "startProcess", args, &events, setup);
}

static void on_cleared(void *context, const struct outcome *outcome)
{
	struct setup *setup = context;
	setup->step = NULL;
	if (builder_of(setup) != NULL || sessions_are_stopping())
		finish(setup, outcome->err);
	else
		run_commands(setup);
}

static void begin(struct setup *setup, bool afresh)
{
	static const struct call_events events = {.done = on_cleared};
	struct sandbox *builder = builder_of(setup);
	setup->state = SETUP_RUNNING;
	setup->commands_failed = false;
	setup->is_inherited = !afresh;
	if (snapshot_of(setup) != NULL)
		finish(setup, NULL);
	else if (builder != NULL && (afresh || builder->row.state == SANDBOX_DELETING))
		setup->step = sandbox_call(builder, "deleteSandbox", NULL, &events, setup);
	else
		run_commands(setup);
}

static void forget(struct setup *setup)
{
	call_cancel(setup->step);
	map_remove(&setups, TEXT_KEY(setup->name));
	json_decref(setup->template);
	free(setup);
	waiters_wake(&setup_waiters);
}

static void discard(struct setup *setup)
{
	struct snapshot *snapshot = snapshot_find(TENANT_OF_TEMPLATES, setup->id);
	if (snapshot != NULL)
		snapshot_doom(snapshot);
	if (builder_of(setup) != NULL)
		sandbox_delete(builder_of(setup));
	forget(setup);
}

void setup_review(const char *name, const json_t *template, bool again)
{
	char id[ID_SIZE] = "";
	if (json_array_size(json_object_get(template, "setup")) > 0)
		choose_id(name, template, id);
	struct setup *setup = map_get(&setups, TEXT_KEY(name));
	if (setup != NULL && strcmp(setup->id, id) != 0) {
		discard(setup);
		setup = NULL;
	}
	if (id[0] == '\0')
		return;
	bool is_new = setup == NULL;
	if (is_new) {
		setup = mem_alloc(sizeof *setup);
		text_copy(setup->name, sizeof setup->name, name);
		text_copy(setup->id, sizeof setup->id, id);
		map_put(&setups, TEXT_KEY(name), setup);
	}
	json_decref(setup->template);
	setup->template = json_incref((json_t *)template);
	if (is_new || (again && setup->state == SETUP_FAILED))
		begin(setup, again);
}

void setup_retry(const char *name)
{
	struct setup *setup = map_get(&setups, TEXT_KEY(name));
	if (setup != NULL && setup->state == SETUP_FAILED && !setup->commands_failed)
		begin(setup, true);
}

enum setup_state setup_result(const char *name, struct snapshot **snapshot, struct error *err)
{
	const struct setup *setup = map_get(&setups, TEXT_KEY(name));
	*snapshot = setup != NULL ? snapshot_of(setup) : NULL;
	if (setup == NULL)
		return SETUP_READY;
	if (setup->state == SETUP_FAILED) {
		*err = setup->failure;
		error_wrap(err,
			   "the setup of template \"%s\" failed; see `sandbar template log %s`, "
			   "and set the template again",
			   name, name);
	}
	return setup->state;
}

static bool is_stray(const char *tenant, const char *id, const json_t *settings)
{
	const char *name = json_get_text(settings, "template", "");
	const struct setup *setup = map_get(&setups, TEXT_KEY(name));
	return strcmp(tenant, TENANT_OF_TEMPLATES) == 0 &&
	       (setup == NULL || strcmp(setup->id, id) != 0);
}

void setups_delete_strays(void)
{
	for (struct sandbox *each = sandbox_first(); each != NULL; each = sandbox_next(each))
		if (is_stray(each->row.tenant, each->row.id, each->row.settings))
			sandbox_delete(each);
	for (struct snapshot *each = snapshot_first(); each != NULL; each = snapshot_next(each))
		if (is_stray(each->row.tenant, each->row.id, each->row.settings))
			snapshot_doom(each);
}

void setups_stop(void)
{
	for (struct setup *setup; (setup = map_any(&setups)) != NULL;)
		forget(setup);
}

static void look_again(struct call *call)
{
	call_set_deadline(call, START_CHECK_MS);
	call_wait(call, NULL, read_setup_output);
}

static void read_if_found(struct call *call)
{
	if (call->process != NULL)
		read_output(call);
	else if (call->sandbox->row.state != SANDBOX_STARTING &&
		 call->sandbox->row.state != SANDBOX_RUNNING)
		call_refuse(call, E_NOT_FOUND, "the setup's commands never started: %s",
			    call->sandbox->row.reason);
	else if (!call_give_up(call))
		look_again(call);
}

void read_setup_output(struct call *call)
{
	const char *name = json_get_text(call->args, "name", "");
	const struct setup *setup = map_get(&setups, TEXT_KEY(name));
	if (call->sandbox == NULL && setup != NULL && builder_of(setup) != NULL)
		call->sandbox = sandbox_retain(builder_of(setup));
	if (call->sandbox != NULL)
		process_look_up(call, PROCESS_ID, read_if_found);
	else
		call_refuse(
			call, E_NOT_FOUND,
			"there is no template \"%s\" with a setup, or retention has taken its log",
			name);
}
