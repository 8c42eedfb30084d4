#include "sessions/sandbox.h"

#include "base/clock.h"
#include "base/net/loop.h"
#include "sessions/network/rules.h"
#include "sessions/process.h"
#include "sessions/sessions.h"

#include <string.h>

#define SETTINGS_BYTES_MAX MIB
/* More than a guest holds without its spool file. */
#define URGENT_BYTES (8 * MIB)

static TAILQ_HEAD(, sandbox) sandboxes = TAILQ_HEAD_INITIALIZER(sandboxes);
static struct map by_name;
static struct map by_uid;
static struct map by_key;

struct name {
	char text[2 * ID_SIZE];
};

static struct name name_of(const char *tenant, const char *id)
{
	struct name name;
	snprintf(name.text, sizeof name.text, "%s/%s", tenant, id);
	return name;
}

struct sandbox *sandbox_add(const struct sandbox_row *row)
{
	struct sandbox *sandbox = mem_alloc(sizeof *sandbox);
	sandbox->row = *row;
	sandbox->references = 1;
	sandbox->backend = backend_find(row->backend);
	sandbox->box = (struct box){
		.settings = &sessions_settings->backend,
		.name = sandbox->row.uid,
		.hostname = sandbox->row.id,
		.directory =
			mem_printf("%s/boxes/%s", sessions_settings->backend.state_dir, row->uid),
		.definition = sandbox->row.settings,
	};
	TAILQ_INIT(&sandbox->waiters);
	TAILQ_INIT(&sandbox->processes);
	TAILQ_INSERT_TAIL(&sandboxes, sandbox, entry);
	struct name name = name_of(row->tenant, row->id);
	map_put(&by_name, TEXT_KEY(name.text), sandbox);
	map_put(&by_uid, TEXT_KEY(row->uid), sandbox);
	if (row->key != 0)
		sandbox_set_key(sandbox, row->key);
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
	TAILQ_REMOVE(&sandboxes, sandbox, entry);
	struct name name = name_of(sandbox->row.tenant, sandbox->row.id);
	map_remove(&by_name, TEXT_KEY(name.text));
	map_remove(&by_uid, TEXT_KEY(sandbox->row.uid));
	map_remove(&by_key, NUMBER_KEY(sandbox->row.key));
	waiters_wake(&sandbox->waiters);
	sandbox_release(sandbox);
}

struct sandbox *sandbox_find(const char *tenant, const char *id)
{
	struct name name = name_of(tenant, id);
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
	return by_uid.count;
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

bool sandbox_is_stopped(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_SUSPENDED || sandbox->row.state == SANDBOX_FAILED;
}

int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox != NULL && sandbox->row.state == SANDBOX_DELETING)
		return fail(err, E_NOT_FOUND, "sandbox \"%s\" was deleted", sandbox->row.id);
	if (sessions_are_stopping())
		return fail(err, E_UNAVAILABLE, "the server is shutting down; try again");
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
	if (policy_check(json_object_get(settings, "egress"), err) < 0)
		return -1;
	return process_check_env(settings, err);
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
	/* clang-format off */
	return json_pack("{ss ss ss so so? ss ss so so so so so so so ss}",
		"id", row->id,
		"uid", row->uid,
		"state", sandbox_state_name(row->state),
		"reason", row->reason[0] == '\0' ? json_null() : json_from_bytes(row->reason, strlen(row->reason)),
		"progress", box_progress(&sandbox->box),
		"template", json_get_text(row->definition, "template", "default"),
		"backend", row->backend,
		"image", setting_or(sandbox, "image", json_null),
		"limits", setting_or(sandbox, "limits", json_object),
		"env", setting_or(sandbox, "env", json_object),
		"labels", setting_or(sandbox, "labels", json_object),
		"egress", policy_complete(sandbox_setting(sandbox, "egress")),
		"mounts", setting_or(sandbox, "mounts", json_array),
		"tools", setting_or(sandbox, "tools", json_null),
		"created_at", clock_format(row->created_at, created_at));
	/* clang-format on */
}
