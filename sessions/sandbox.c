/* The sandboxes in memory: making, finding and letting go of them. */
#include "sessions/sandbox.h"

#include "base/clock.h"
#include "base/net/loop.h"
#include "sessions/sessions.h"
#include "sessions/wall_clock.h"

#include <stdio.h>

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

void sandbox_let_exits_through(struct sandbox *sandbox)
{
	sandbox->urgent_bytes = URGENT_BYTES;
}
