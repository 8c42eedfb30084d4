#include "clients/cli/project/script.h"

#include "base/fd.h"
#include "clients/cli/project/listing.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/rewind.h"
#include "clients/cli/wait.h"

#define PROCESS_PREFIX "sandbar-project-"
#define WAIT_MS 2000

static const char script_text[] = {
#include "clients/cli/project/sandbox.inc"
	0};

/* How much of the store to send. */
enum supply {
	SUPPLY_NEWS,  /* what the incoming tree adds */
	SUPPLY_MIXED, /* a base that `apply` made of two trees, too */
	SUPPLY_ALL,
};

void script_free(struct script *script)
{
	buf_free(&script->output);
	buf_free(&script->errors);
}

/* Returns the process once it has ended. */
static json_t *await(const struct project *project, const char *id, struct error *err)
{
	const struct process_address *address = &project->remote.address;
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes/%s?wait_ms=%d",
					  address->sandbox, id, WAIT_MS);
	struct api_request request = {.method = "GET", .path = path, .uid = address->uid};
	while (interrupt_pending() == 0) {
		auto_json json_t *process = api_call(project->remote.endpoint, &request, err);
		const char *state = json_get_text(process, "state", "");
		if (strcmp(state, "starting") != 0 && strcmp(state, "running") != 0)
			return json_incref(process);
	}
	fail(err, E_UNAVAILABLE, "interrupted");
	return NULL;
}

static int finish_sending(struct project *project, const char *tree, const json_t *process,
			  struct error *err)
{
	int64_t status = json_get_int(process, "exit_code", -1);
	if ((status == 0 || status == SCRIPT_HISTORY_FAILED) &&
	    rewind_note_received(project, tree, err) < 0)
		return -1;
	return record_write(project, RECORD_SENDING, "", 0, err);
}

static int await_leftovers(const struct project *project, struct error *err)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes?active=true",
					  project->remote.address.sandbox);
	auto_json json_t *processes = api_list(project->remote.endpoint, path, err);
	for (size_t i = 0; i < json_array_size(processes); i++) {
		const char *id = json_get_text(json_array_get(processes, i), "id", "");
		if (!text_starts_with(id, PROCESS_PREFIX) || !id_is_valid(id))
			continue;
		auto_json json_t *ended = await(project, id, err);
		if (ended == NULL)
			return -1;
	}
	return processes == NULL ? -1 : 0;
}

static int settle_sending(struct project *project, struct error *err)
{
	auto_buf struct buf sending = {0};
	if (await_leftovers(project, err) < 0 ||
	    record_read(project, RECORD_SENDING, &sending, err) < 0)
		return -1;
	const char *id = names_next(&sending, NULL);
	const char *tree = id == NULL ? NULL : names_next(&sending, id);
	if (tree == NULL)
		return 0;
	auto_json json_t *process = await(project, id, err);
	if (process == NULL && err->code != E_NOT_FOUND)
		return -1;
	return finish_sending(project, tree, process, err);
}

int script_settle(struct project *project, struct error *err)
{
	return settle_sending(project, err) < 0 ? -1 : rewind_follow(project, err);
}

static int pack_trees(const struct project *project, const struct script *script,
		      const char *outbox, enum supply supply, struct error *err)
{
	auto_buf struct buf revisions = {0};
	if (script->incoming != NULL)
		buf_printf(&revisions, "%s\n", script->incoming);
	buf_printf(&revisions, "%s%s\n", supply == SUPPLY_NEWS ? "^" : "", project->base);
	if (supply == SUPPLY_MIXED)
		buf_printf(&revisions, "^%s\n", project->seen);
	auto_free char *pack = mem_printf("%s/files.pack", outbox);
	struct git git = store_git(project);
	git.input = &revisions;
	git.output_path = pack;
	return git_run(&git, err, "pack-objects", "-q", "--stdout", "--revs", "--window=0");
}

static int upload(const struct project *project, const struct script *script, enum supply supply,
		  struct error *err)
{
	if (supply == SUPPLY_NEWS && script->outbox == NULL)
		return 0;
	auto_free char *outbox = script->outbox != NULL ? mem_strdup(script->outbox)
							: mem_printf("%s/trees", project->scratch);
	if (directory_create(outbox, 0700) < 0)
		return fail_errno(err, "cannot create %s", outbox);
	auto_buf struct buf rules = {0};
	if (pack_trees(project, script, outbox, supply, err) < 0 ||
	    record_read(project, RECORD_RULES, &rules, err) < 0 ||
	    file_write(outbox, "exclude", rules.data, rules.length, err) < 0)
		return -1;
	auto_tar_packer struct tar_packer *packer = tar_packer_new();
	tar_packer_add(packer, outbox, "", TAR_TREE);
	auto_free char *inbox = mem_printf(SCRIPT_HOME "/%s", script->id);
	return transfer_upload(&project->remote, packer, inbox, script->label, err);
}

static json_t *execute(const struct project *project, const struct script *script,
		       struct error *err)
{
	const struct process_address *address = &project->remote.address;
	auto_json json_t *body =
		json_pack("{s:s, s:[s, s, s, s, s, s, s*, s*, s*]}", "id", script->id, "argv",
			  "bash", "-c", script_text, "sandbar", script->command, script->id,
			  script->arguments[0], script->arguments[1], script->arguments[2]);
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes", address->sandbox);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = body,
				      .uid = address->uid,
				      .repeats_safely = true};
	auto_json json_t *started = api_call(project->remote.endpoint, &request, err);
	return started == NULL ? NULL : await(project, script->id, err);
}

static int try_once(struct project *project, struct script *script, enum supply supply,
		    struct error *err)
{
	id_random(script->id, PROCESS_PREFIX, 12);
	if (upload(project, script, supply, err) < 0)
		return -1;
	if (script->incoming != NULL) {
		auto_buf struct buf sending = {0};
		names_add(&sending, script->id);
		names_add(&sending, script->incoming);
		if (record_write(project, RECORD_SENDING, sending.data, sending.length, err) < 0)
			return -1;
	}
	auto_json json_t *process = execute(project, script, err);
	if (process == NULL || (script->incoming != NULL &&
				finish_sending(project, script->incoming, process, err) < 0))
		return -1;
	script_free(script);
	buf_append_text(&script->output, json_get_text(process, "stdout", ""));
	buf_append_text(&script->errors, json_get_text(process, "stderr", ""));
	while (script->errors.length > 0 && script->errors.data[script->errors.length - 1] == '\n')
		script->errors.length--;
	int64_t status = json_get_int(process, "exit_code", -1);
	if (status == 0 || (status >= SCRIPT_LACKS_OBJECTS && status <= SCRIPT_HISTORY_FAILED))
		return (int)status;
	return fail(err, E_INTERNAL, "in the sandbox: %.400s",
		    script->errors.length > 0 ? buf_text(&script->errors)
					      : "the work was cut short; try again");
}

int script_run(struct project *project, struct script *script, struct error *err)
{
	for (enum supply supply = SUPPLY_NEWS; supply <= SUPPLY_ALL; supply++) {
		int status = try_once(project, script, supply, err);
		if (status > 0 && status != SCRIPT_LACKS_OBJECTS && script->incoming == NULL)
			break;
		if (status != SCRIPT_LACKS_OBJECTS)
			return status;
	}
	return fail(err, E_INTERNAL,
		    "the sandbox's store is damaged; remove " SCRIPT_HOME " in it");
}

char *script_fetch_result(const struct project *project, const struct script *script,
			  struct error *err)
{
	auto_free char *path = mem_printf(SCRIPT_HOME "/%s/result", script->id);
	if (transfer_download(&project->remote, path, project->scratch, script->id, NULL, err) < 0)
		return NULL;
	return mem_printf("%s/%s", project->scratch, script->id);
}
