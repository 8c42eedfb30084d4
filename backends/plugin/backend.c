/* A provider in a program of its own. See docs/backends/plugin.md. */
#include "backends/plugin/program.h"
#include "backends/plugin/protocol.h"
#include "backends/plugin/provided.h"

#include <string.h>

#define OPTIONS_BYTES_MAX (32 * KIB)
#define TIMEOUT_MS_MIN 100
#define TIMEOUT_MS_MAX 3600000

static int check(const json_t *definition, struct error *err)
{
	const json_t *options = json_object_get(definition, "options");
	const json_t *timeout = json_object_get(options, "timeout_ms");
	const char *program = json_get_text(options, "program", "");
	if (program[0] != '/' ||
	    strlen(program) != json_string_length(json_object_get(options, "program")))
		return fail(err, E_INVALID, "options.program must be the plugin's absolute path");
	if (timeout != NULL && (json_integer_value(timeout) < TIMEOUT_MS_MIN ||
				json_integer_value(timeout) > TIMEOUT_MS_MAX))
		return fail(err, E_INVALID, "options.timeout_ms must be a whole number, %d to %d",
			    TIMEOUT_MS_MIN, TIMEOUT_MS_MAX);
	if (json_text_length(options) > OPTIONS_BYTES_MAX)
		return fail(err, E_INVALID, "options may hold %zu KiB; put the rest in a file",
			    OPTIONS_BYTES_MAX / KIB);
	if (json_array_size(json_object_get(definition, "mounts")) > 0 ||
	    json_object_get(definition, "tools") != NULL)
		return fail(err, E_INVALID,
			    "a plugin takes neither mounts nor tools; copy files in instead");
	return 0;
}

static bool offers(const json_t *description, const char *capability)
{
	return json_array_has_text(json_object_get(description, "capabilities"), capability);
}

static int check_capabilities(const struct box *box, bool for_snapshot, struct error *err)
{
	static const struct {
		const char *limit, *capability;
	} limits[] = {{"memory_mb", "memory_limit"},
		      {"cpus", "cpu_limit"},
		      {"pids", "pids_limit"},
		      {"disk_mb", "disk_limit"}};
	auto_json json_t *description = plugin_ask(box, NULL, "describe", err);
	if (description == NULL)
		return -1;
	if (for_snapshot && !offers(description, "snapshots"))
		return fail(
			err, E_UNSUPPORTED,
			"this plugin has no snapshots, so its sandboxes cannot fork or roll back; "
			"add them to it, or use another backend");
	if (json_object_get(box->definition, "image") != NULL && !offers(description, "image"))
		return fail(err, E_INVALID, "the plugin takes no image; leave it out");
	const json_t *asked = json_object_get(box->definition, "limits");
	for (size_t i = 0; i < COUNT(limits); i++)
		if (json_object_get(asked, limits[i].limit) != NULL &&
		    !offers(description, limits[i].capability))
			return fail(err, E_INVALID,
				    "the plugin does not enforce limits.%s; leave it out",
				    limits[i].limit);
	return 0;
}

static int perform(const struct box *box, const struct box *snapshot, const char *action,
		   struct error *err)
{
	auto_json json_t *answer = plugin_ask(box, snapshot, action, err);
	return answer == NULL ? -1 : 0;
}

/* What a plugin needs depends on the template. */
static int probe(const struct box *box, struct error *err)
{
	return 0;
}

static int create(const struct box *box, struct error *err)
{
	if (check_capabilities(box, false, err) < 0 || box_mark_provided(box, err) < 0)
		return -1;
	return perform(box, NULL, "create", err);
}

static int start(const struct box *box, struct error *err)
{
	return perform(box, NULL, "start", err) < 0 ? -1 : box_mark_has_run(box, err);
}

static int connect_to_guest(const struct box *box, struct error *err)
{
	if (!box_is_provided(box))
		return fail(err, E_NOT_FOUND, "the sandbox has not been created");
	return plugin_connect(box, err);
}

static int stop(const struct box *box, struct error *err)
{
	return box_take_down(box, perform, "stop", err);
}

static int destroy(const struct box *box, struct error *err)
{
	return box_take_down(box, perform, "destroy", err);
}

static int save(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (check_capabilities(box, true, err) < 0 || box_mark_provided(snapshot, err) < 0)
		return -1;
	return perform(box, snapshot, "save", err);
}

static int stage(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (check_capabilities(box, true, err) < 0 || box_mark_provided(box, err) < 0)
		return -1;
	return perform(box, snapshot, "stage", err);
}

static int commit(const struct box *box, struct error *err)
{
	return box_commit(box, perform, err);
}

static int discard(const struct box *snapshot, struct error *err)
{
	return box_take_down(snapshot, perform, "discard", err);
}

const struct backend plugin_backend = {
	.name = "plugin",
	.capabilities = (const char *const[]){"image", "memory_limit", "cpu_limit", "pids_limit",
					      "disk_limit", "snapshots", NULL},
	.check = check,
	.probe = probe,
	.create = create,
	.start = start,
	.connect = connect_to_guest,
	.stop = stop,
	.destroy = destroy,
	.save = save,
	.stage = stage,
	.commit = commit,
	.discard = discard,
};
