/* suspend, resume, fork, snapshot and rollback. */
#include "clients/cli/command.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
#include "clients/cli/project/inherit.h"

#include <string.h>

static void warn_of_mounts(const json_t *sandbox, const char *consequence)
{
	size_t index;
	const json_t *mount;
	json_array_foreach (json_object_get(sandbox, "mounts"), index, mount)
		if (!json_get_bool(mount, "read_only"))
			complain("%s is a mount, so %s",
				 json_get_text(mount, "target", json_get_text(mount, "source", "")),
				 consequence);
}

static json_t *look_up(struct endpoint *endpoint, const char *collection, const char *id,
		       struct error *err)
{
	auto_free char *path = mem_printf("/v1/%s/%s", collection, id);
	return api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, err);
}

/* Takes `body`. The uid keeps a repeat from reaching a later sandbox with the same id. */
static json_t *act_on(struct endpoint *endpoint, const char *sandbox, const char *action,
		      json_t *body, const char *of_mounts, struct error *err)
{
	auto_json json_t *owned = body;
	struct process_address address;
	auto_json json_t *found = look_up(endpoint, "sandboxes", sandbox, err);
	/* A tenant that is over its rate can still suspend. */
	if (found == NULL ? err->code != E_LIMIT_REACHED
			  : address_set_sandbox(&address, found, err) < 0)
		return NULL;
	if (of_mounts != NULL)
		warn_of_mounts(found, of_mounts);
	auto_free char *path = mem_printf("/v1/sandboxes/%s/%s", sandbox, action);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = owned,
				      .uid = found != NULL ? address.uid : NULL,
				      .silence_ms = SLOW_CHANGE_SILENCE_MS};
	return api_call(endpoint, &request, err);
}

/* Takes `result`, and prints it, or else its `member` if one is named. */
static int report(const struct arguments *arguments, json_t *result, const char *member)
{
	if (result == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(result);
	else if (member != NULL)
		display_line("%s", json_get_text(result, member, ""));
	json_decref(result);
	return EXIT_SUCCESS;
}

/* NULL if it is not given. */
static const char *id_operand(const struct arguments *arguments, size_t index)
{
	return index < arguments->operand_count ? argument_id(arguments, arguments->operands[index])
						: NULL;
}

/* The body of a fork or a snapshot, which always names what it makes. */
static json_t *describe_copy(const char *id, const char *prefix)
{
	char random_id[ID_SIZE];
	id_random(random_id, prefix, 12);
	return json_pack("{s:s}", "id", id != NULL ? id : random_id);
}

/* The server would answer with the earlier copy, which lacks what has changed since. */
static int refuse_existing(struct endpoint *endpoint, const char *collection, const char *id,
			   struct error *err)
{
	if (id == NULL)
		return 0;
	auto_json json_t *earlier = look_up(endpoint, collection, id, err);
	if (earlier == NULL)
		return err->code == E_NOT_FOUND ? 0 : -1;
	return fail(err, E_CONFLICT, "%s exists already, from %s; remove it, or choose another id",
		    id, json_get_text(earlier, "created_at", ""));
}

static int suspend(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = id_operand(arguments, 0);
	const char *mode = option_text(arguments, "mode");
	if (mode != NULL && strcmp(mode, "freeze") != 0 && strcmp(mode, "memory") != 0 &&
	    strcmp(mode, "disk") != 0)
		usage_error(arguments, "--mode takes freeze, memory or disk");
	json_t *body = json_pack("{s:s*}", "mode", mode);
	return report(arguments, act_on(endpoint, sandbox, "suspend", body, NULL, err),
		      "suspend_mode");
}

const struct command suspend_command = {
	.name = "suspend",
	.synopsis = "[OPTION...] SANDBOX",
	.summary = "Suspend a sandbox until it is next used, and print the mode",
	.options = {{"mode", 0, "freeze|memory|disk", "the mode; disk ends its processes"},
		    JSON_OPTION},
	.examples = {{"end its processes, and keep its files", "sandbar suspend work --mode disk"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = suspend,
};

static int resume(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = id_operand(arguments, 0);
	return report(arguments, act_on(endpoint, sandbox, "resume", NULL, NULL, err), NULL);
}

const struct command resume_command = {
	.name = "resume",
	.synopsis = "[--json] SANDBOX",
	.summary = "Wake a suspended sandbox",
	.options = {JSON_OPTION},
	.examples = {{"wake it before it is needed", "sandbar resume work"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = resume,
};

static int fork_sandbox(const struct arguments *arguments, struct endpoint *endpoint,
			struct error *err)
{
	const char *sandbox = id_operand(arguments, 0);
	const char *id = id_operand(arguments, 1);
	struct process_address source;
	if (refuse_existing(endpoint, "sandboxes", id, err) < 0 ||
	    address_find_sandbox(&source, endpoint, sandbox, err) < 0)
		return -1;
	json_t *body = describe_copy(id, "s-");
	json_t *fork = act_on(endpoint, sandbox, "fork", body, "the fork shares it", err);
	if (fork != NULL)
		record_pass_on(&source, fork);
	return report(arguments, fork, "id");
}

const struct command fork_command = {
	.name = "fork",
	.synopsis = "[--json] SANDBOX [ID]",
	.summary = "Copy a sandbox's files and sessions into a new one, and print its id",
	.options = {JSON_OPTION},
	.examples = {{"try something on a copy", "sandbar fork work experiment"}},
	.operands_min = 1,
	.operands_max = 2,
	.run = fork_sandbox,
};

static int take_snapshot(const struct arguments *arguments, struct endpoint *endpoint,
			 struct error *err)
{
	const char *sandbox = id_operand(arguments, 1);
	const char *id = id_operand(arguments, 2);
	if (refuse_existing(endpoint, "snapshots", id, err) < 0)
		return -1;
	json_t *body = describe_copy(id, "snap-");
	return report(arguments,
		      act_on(endpoint, sandbox, "snapshots", body, "it is not saved", err), "id");
}

static int list_snapshots(const struct arguments *arguments, struct endpoint *endpoint,
			  struct error *err)
{
	static const struct column columns[] = {{"ID", "id"},
						{"SANDBOX", "sandbox"},
						{"TEMPLATE", "template"},
						{"CREATED", "created_at"}};
	const char *sandbox = id_operand(arguments, 1);
	auto_free char *path = sandbox == NULL ? mem_strdup("/v1/snapshots")
					       : mem_printf("/v1/snapshots?sandbox=%s", sandbox);
	auto_json json_t *snapshots = api_list(endpoint, path, err);
	if (snapshots == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(snapshots);
	else
		display_table(snapshots, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

static int remove_snapshots(const struct arguments *arguments, struct endpoint *endpoint,
			    struct error *err)
{
	for (size_t i = 1; i < arguments->operand_count; i++)
		argument_id(arguments, arguments->operands[i]);
	int status = EXIT_SUCCESS;
	auto_json json_t *removed = json_array();
	for (size_t i = 1; i < arguments->operand_count; i++) {
		const char *id = arguments->operands[i];
		auto_free char *path = mem_printf("/v1/snapshots/%s", id);
		struct api_request request = {
			.method = "DELETE", .path = path, .silence_ms = SLOW_CHANGE_SILENCE_MS};
		auto_json json_t *result = api_call(endpoint, &request, err);
		if (result != NULL) {
			json_array_append_new(removed, json_string(id));
		} else {
			complain("cannot remove %s: %s", id, err->message);
			status = EXIT_FAILURE;
		}
	}
	if (option_given(arguments, "json"))
		display_json(removed);
	return status;
}

static int snapshot(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	size_t count = arguments->operand_count;
	const char *verb = count > 0 ? arguments->operands[0] : "ls";
	if (strcmp(verb, "ls") == 0 && count <= 2)
		return list_snapshots(arguments, endpoint, err);
	if (strcmp(verb, "take") == 0 && count >= 2 && count <= 3)
		return take_snapshot(arguments, endpoint, err);
	if (strcmp(verb, "rm") == 0 && count >= 2)
		return remove_snapshots(arguments, endpoint, err);
	usage_error(arguments, "give ls, take with a sandbox, or rm with snapshots");
}

const struct command snapshot_command = {
	.name = "snapshot",
	.synopsis = "[--json] [ls [SANDBOX] | take SANDBOX [ID] | rm SNAPSHOT...]",
	.summary = "Save a sandbox's files and sessions, or list or delete what was saved",
	.options = {JSON_OPTION},
	.examples = {{"save it under a name", "sandbar snapshot take work clean"},
		     {"see what was saved", "sandbar snapshot ls work"}},
	.operands_max = SIZE_MAX,
	.run = snapshot,
};

static int rollback(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = id_operand(arguments, 0);
	json_t *body = json_pack("{s:s}", "snapshot", id_operand(arguments, 1));
	return report(arguments,
		      act_on(endpoint, sandbox, "rollback", body, "it is not rolled back", err),
		      NULL);
}

const struct command rollback_command = {
	.name = "rollback",
	.synopsis = "[--json] SANDBOX SNAPSHOT",
	.summary = "Put back a snapshot's files and sessions; running processes are lost",
	.options = {JSON_OPTION},
	.examples = {{"return to the snapshot \"clean\"", "sandbar rollback work clean"}},
	.operands_min = 2,
	.operands_max = 2,
	.run = rollback,
};
