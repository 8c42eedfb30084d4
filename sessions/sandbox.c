#include "sessions/sandbox.h"

#include "base/clock.h"
#include "base/net/loop.h"
#include "sessions/network/rules.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/wall_clock.h"

#include <string.h>
#include <sys/param.h>

#define SETTINGS_BYTES_MAX MIB
#define IDLE_SUSPEND_DEFAULT_S 300
/* More than a guest holds without its spool file. */
#define URGENT_BYTES (8 * MIB)

static TAILQ_HEAD(, sandbox) sandboxes = TAILQ_HEAD_INITIALIZER(sandboxes);
static struct map by_name;
static struct map by_uid;
static struct map by_key;
static size_t expired_count;

struct scoped_id scoped_id(const char *tenant, const char *id)
{
	struct scoped_id name;
	snprintf(name.text, sizeof name.text, "%s/%s", tenant, id);
	return name;
}

static void enter_name(struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	struct scoped_id name = scoped_id(row->tenant, row->id);
	map_put(&by_name, TEXT_KEY(name.text), sandbox);
	sandbox->box.definition = row->settings;
	sandbox->box.hostname = json_get_text(row->settings, "hostname", row->id);
}

static void remove_name(const struct sandbox *sandbox)
{
	struct scoped_id name = scoped_id(sandbox->row.tenant, sandbox->row.id);
	map_remove(&by_name, TEXT_KEY(name.text));
}

static void define(struct sandbox_row *row, const struct sandbox_plan *plan)
{
	text_copy(row->tenant, sizeof row->tenant, plan->tenant);
	text_copy(row->id, sizeof row->id, plan->id);
	json_decref(row->definition);
	json_decref(row->settings);
	row->definition = json_incref(plan->definition);
	row->settings = json_incref(plan->settings);
	row->created_at = wall_clock_now();
	row->expires_at = sandbox_expiry(row->settings, row->created_at, row->created_at);
}

struct sandbox *sandbox_new(const struct sandbox_plan *plan)
{
	struct sandbox_row row = {0};
	define(&row, plan);
	id_random(row.uid, "", 20);
	text_copy(row.backend, sizeof row.backend, json_get_text(row.settings, "backend", ""));
	return sandbox_add(&row);
}

void sandbox_redefine(struct sandbox *sandbox, const struct sandbox_plan *plan)
{
	remove_name(sandbox);
	define(&sandbox->row, plan);
	enter_name(sandbox);
	sandbox->used_at = clock_steady_ms();
}

struct sandbox *sandbox_add(const struct sandbox_row *row)
{
	struct sandbox *sandbox = mem_alloc(sizeof *sandbox);
	sandbox->row = *row;
	sandbox->references = 1;
	sandbox->used_at = clock_steady_ms();
	sandbox->backend = backend_find(row->backend);
	sandbox->box = (struct box){
		.settings = &sessions_settings->backend,
		.name = sandbox->row.uid,
		.directory =
			mem_printf("%s/boxes/%s", sessions_settings->backend.state_dir, row->uid),
	};
	TAILQ_INIT(&sandbox->waiters);
	TAILQ_INIT(&sandbox->processes);
	TAILQ_INSERT_TAIL(&sandboxes, sandbox, entry);
	enter_name(sandbox);
	map_put(&by_uid, TEXT_KEY(row->uid), sandbox);
	if (row->key != 0)
		sandbox_set_key(sandbox, row->key);
	if (row->state == SANDBOX_EXPIRED)
		sandbox_count_as_expired(sandbox);
	return sandbox;
}

void sandbox_set_key(struct sandbox *sandbox, int64_t key)
{
	sandbox->row.key = key;
	map_put(&by_key, NUMBER_KEY(key), sandbox);
}

void sandbox_remove(struct sandbox *sandbox)
{
	sandbox->removed = true;
	expired_count -= sandbox->counts_as_expired;
	TAILQ_REMOVE(&sandboxes, sandbox, entry);
	remove_name(sandbox);
	map_remove(&by_uid, TEXT_KEY(sandbox->row.uid));
	map_remove(&by_key, NUMBER_KEY(sandbox->row.key));
	waiters_wake(&sandbox->waiters);
	sandbox_release(sandbox);
}

struct sandbox *sandbox_find(const char *tenant, const char *id)
{
	struct scoped_id name = scoped_id(tenant, id);
	return map_get(&by_name, TEXT_KEY(name.text));
}

struct sandbox *sandbox_find_by_uid(const char *uid)
{
	return map_get(&by_uid, TEXT_KEY(uid));
}

struct sandbox *sandbox_find_by_key(int64_t key)
{
	return map_get(&by_key, NUMBER_KEY(key));
}

struct sandbox *sandbox_first(void)
{
	return TAILQ_FIRST(&sandboxes);
}

struct sandbox *sandbox_next(const struct sandbox *sandbox)
{
	return TAILQ_NEXT(sandbox, entry);
}

size_t sandbox_count(void)
{
	return by_uid.count - expired_count;
}

size_t sandbox_expired_count(void)
{
	return expired_count;
}

/* A snapshot may share the object, so it is not changed in place. */
static void drop_env(json_t **settings)
{
	json_t *copy = json_copy(*settings);
	json_object_del(copy, "env");
	json_decref(*settings);
	*settings = copy;
}

void sandbox_count_as_expired(struct sandbox *sandbox)
{
	drop_env(&sandbox->row.definition);
	drop_env(&sandbox->row.settings);
	drop_env(&sandbox->row.changes);
	enter_name(sandbox);
	sandbox->counts_as_expired = true;
	expired_count++;
}

struct sandbox *sandbox_retain(struct sandbox *sandbox)
{
	sandbox->references++;
	return sandbox;
}

void sandbox_release(struct sandbox *sandbox)
{
	if (sandbox == NULL || --sandbox->references > 0)
		return;
	timer_free(sandbox->retry);
	free(sandbox->box.directory);
	json_decref(sandbox->row.definition);
	json_decref(sandbox->row.settings);
	json_decref(sandbox->row.changes);
	json_decref(sandbox->row.refusals);
	free(sandbox);
}

static void ignore_outcome(void *context, const struct outcome *outcome)
{
}

struct call *sandbox_call(const struct sandbox *sandbox, const char *operation, json_t *args,
			  const struct call_events *events, void *context)
{
	static const struct call_events unheard = {.done = ignore_outcome};
	auto_json json_t *all = args != NULL ? args : json_object();
	json_object_set_new(all, "sandbox", json_string(sandbox->row.id));
	struct call_request request = {.operation = operation,
				       .args = all,
				       .caller.role = ROLE_SERVER,
				       .sandbox_uid = sandbox->row.uid};
	return call_start(&request, events != NULL ? events : &unheard, context);
}

enum sandbox_state sandbox_shown_state(const struct sandbox *sandbox)
{
	enum sandbox_state state = sandbox->row.state;
	bool in_passing =
		(state == SANDBOX_RUNNING && sandbox->parking) ||
		(state != SANDBOX_EXPIRED && sandbox_is_stopped(sandbox) && sandbox->expiring);
	return in_passing ? SANDBOX_SUSPENDING : state;
}

bool sandbox_is_stopped(const struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	return (row->state == SANDBOX_SUSPENDED && row->mode == SUSPEND_DISK) ||
	       row->state == SANDBOX_FAILED || row->state == SANDBOX_EXPIRED;
}

bool sandbox_is_parked(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_SUSPENDED && sandbox->row.mode != SUSPEND_DISK;
}

bool sandbox_can_suspend(const struct sandbox *sandbox, enum suspend_mode mode)
{
	const struct backend *backend = sandbox->backend;
	return mode != SUSPEND_MEMORY ||
	       (backend->saves_memory != NULL && backend->saves_memory(sandbox->row.settings));
}

int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox != NULL && sandbox->row.state == SANDBOX_DELETING)
		return fail(err, E_NOT_FOUND, "sandbox \"%s\" was deleted", sandbox->row.id);
	if (sessions_are_stopping())
		return fail(err, E_UNAVAILABLE, "the server is shutting down; try again");
	return 0;
}

int sandbox_check_alive(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox_check_reachable(sandbox, err) < 0)
		return -1;
	if (sandbox->expiring || sandbox->row.state == SANDBOX_EXPIRED)
		return fail(
			err, E_GONE,
			"sandbox \"%s\" has expired, and only its logs are left; create another, "
			"or delete it to use its id again",
			sandbox->row.id);
	return 0;
}

void sandbox_let_exits_through(struct sandbox *sandbox)
{
	sandbox->urgent_bytes = URGENT_BYTES;
}

json_t *sandbox_setting(const struct sandbox *sandbox, const char *name)
{
	json_t *changed = json_object_get(sandbox->row.changes, name);
	return changed != NULL ? changed : json_object_get(sandbox->row.settings, name);
}

int sandbox_check_settings(const json_t *settings, struct error *err)
{
	if (json_text_length(settings) > SETTINGS_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "a sandbox's env and labels may take 1 MiB; put more in a file");
	int64_t longest = json_get_int(settings, "max_ttl_s", 0);
	int64_t ttl = json_get_int(settings, "ttl_s", longest);
	if (longest != 0 && (ttl == 0 || ttl > longest))
		return fail(err, E_INVALID,
			    "ttl_s must be from 1 to %lld, the template's max_ttl_s",
			    (long long)longest);
	if (policy_check(json_object_get(settings, "egress"), err) < 0)
		return -1;
	return process_check_env(settings, err);
}

int64_t sandbox_expiry(const json_t *settings, int64_t created_at, int64_t now)
{
	int64_t ttl = json_get_int(settings, "ttl_s", 0);
	int64_t longest = json_get_int(settings, "max_ttl_s", 0);
	int64_t expiry = MIN(ttl == 0 ? INT64_MAX : now + ttl * 1000,
			     longest == 0 ? INT64_MAX : created_at + longest * 1000);
	return expiry == INT64_MAX ? 0 : expiry;
}

int64_t sandbox_idle_seconds(const struct sandbox *sandbox)
{
	const json_t *seconds = sandbox_setting(sandbox, "idle_suspend_s");
	return seconds != NULL ? json_integer_value(seconds) : IDLE_SUSPEND_DEFAULT_S;
}

json_t *sandbox_present_settings(const struct sandbox *sandbox)
{
	json_t *settings = json_copy(sandbox->row.settings);
	json_object_update(settings, sandbox->row.changes);
	return settings;
}

static json_t *suspend_modes(const struct sandbox *sandbox)
{
	json_t *modes = json_array();
	for (enum suspend_mode mode = SUSPEND_DISK; mode <= SUSPEND_MEMORY; mode++)
		if (sandbox_can_suspend(sandbox, mode))
			json_array_append_new(modes, json_string(suspend_mode_name(mode)));
	return modes;
}

static json_t *setting_or(const struct sandbox *sandbox, const char *name, json_t *(*empty)(void))
{
	json_t *value = sandbox_setting(sandbox, name);
	return value != NULL ? json_incref(value) : empty();
}

json_t *sandbox_to_json(const struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	char created_at[TIME_TEXT_SIZE];
	char expires_at[TIME_TEXT_SIZE];
	bool has_mode = row->state == SANDBOX_SUSPENDING || row->state == SANDBOX_SUSPENDED;
	/* clang-format off */
	return json_pack("{ss ss ss ss? so so so? ss ss so so so so so so so sI so so ss? ss}",
		"id", row->id,
		"uid", row->uid,
		"state", sandbox_state_name(sandbox_shown_state(sandbox)),
		"suspend_mode", has_mode ? suspend_mode_name(row->mode) : NULL,
		"suspend_modes", suspend_modes(sandbox),
		"reason", json_text_or_null(row->reason),
		"progress", box_progress(&sandbox->box),
		"template", json_get_text(row->settings, "template", "default"),
		"backend", row->backend,
		"image", setting_or(sandbox, "image", json_null),
		"limits", setting_or(sandbox, "limits", json_object),
		"env", setting_or(sandbox, "env", json_object),
		"labels", setting_or(sandbox, "labels", json_object),
		"egress", policy_complete(sandbox_setting(sandbox, "egress")),
		"mounts", setting_or(sandbox, "mounts", json_array),
		"tools", setting_or(sandbox, "tools", json_null),
		"idle_suspend_s", (json_int_t)sandbox_idle_seconds(sandbox),
		"max_ttl_s", setting_or(sandbox, "max_ttl_s", json_null),
		"max_timeout_ms", setting_or(sandbox, "max_timeout_ms", json_null),
		"expires_at", row->expires_at != 0 ? clock_format(row->expires_at, expires_at) : NULL,
		"created_at", clock_format(row->created_at, created_at));
	/* clang-format on */
}
