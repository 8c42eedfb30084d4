/* checkpoint and rollback. A checkpoint is a snapshot whose id is its sandbox's uid, a dot, and its
 * name. */
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#include <stdio.h>
#include <string.h>

#define PAGE_SIZE 1000
#define CHECKPOINTS_SHOWN 30
#define PROCESSES_SHOWN 30

struct search {
	char uid[ID_SIZE];
	json_t *snapshots; /* of this sandbox, oldest first */
	json_t *mounts;
	json_t *plan; /* what the first attempt at the call decided */
	job_fn *then;
};

static void search_release(void *state)
{
	struct search *search = state;
	json_decref(search->snapshots);
	json_decref(search->mounts);
	json_decref(search->plan);
}

/* NULL for a snapshot that was taken in another way. */
static const char *checkpoint_name(const struct search *search, const json_t *snapshot)
{
	const char *id = json_get_text(snapshot, "id", "");
	size_t length = strlen(search->uid);
	return strncmp(id, search->uid, length) == 0 && id[length] == '.' ? id + length + 1 : NULL;
}

static const char *shown_name(const struct search *search, const json_t *snapshot)
{
	const char *name = checkpoint_name(search, snapshot);
	return name != NULL ? name : json_get_text(snapshot, "id", "");
}

/* Without a name, the latest checkpoint. */
static json_t *find(const struct search *search, const char *name)
{
	for (size_t i = json_array_size(search->snapshots); i-- > 0;) {
		json_t *snapshot = json_array_get(search->snapshots, i);
		if (name == NULL ? checkpoint_name(search, snapshot) != NULL
				 : strcmp(shown_name(search, snapshot), name) == 0)
			return snapshot;
	}
	return NULL;
}

static void take_page(struct job *job);

static void ask_for_page(struct job *job, const char *cursor)
{
	json_t *args = json_pack("{s:s, s:i, s:s*}", "of", job->sandbox, "limit", PAGE_SIZE,
				 "cursor", cursor);
	job_call(job, &(struct step){.operation = "listSnapshots",
				     .args = args,
				     .on_server = true,
				     .then = take_page});
}

static void take_page(struct job *job)
{
	struct search *search = job->state;
	size_t index;
	json_t *snapshot;
	json_array_foreach (json_object_get(job->result, "items"), index, snapshot)
		if (json_text_is(snapshot, "sandbox_uid", search->uid))
			json_array_append(search->snapshots, snapshot);
	const char *cursor = json_get_text(job->result, "next_cursor", NULL);
	if (cursor != NULL)
		ask_for_page(job, cursor);
	else
		search->then(job);
}

static void take_sandbox(struct job *job)
{
	struct search *search = job->state;
	text_copy(search->uid, sizeof search->uid, json_get_text(job->result, "uid", ""));
	search->mounts = json_incref(json_object_get(job->result, "mounts"));
	job_pin_sandbox(job, search->uid);
	ask_for_page(job, NULL);
}

static void gather_snapshots(struct job *job, job_fn *then)
{
	struct search *search = job_keep(job, sizeof *search, search_release);
	search->snapshots = json_array();
	search->then = then;
	job_call(job, &(struct step){.operation = "getSandbox", .then = take_sandbox});
}

static void warn_of_mounts(struct job *job, const char *consequence)
{
	const struct search *search = job->state;
	size_t index;
	const json_t *mount;
	json_array_foreach (search->mounts, index, mount)
		if (!json_get_bool(mount, "read_only"))
			buf_printf(
				&job->text, "WARNING: %s is mounted from outside, so %s.\n",
				json_get_text(mount, "target", json_get_text(mount, "source", "")),
				consequence);
}

static void show_checkpoint(struct job *job)
{
	const char *name = shown_name(job->state, job->result);
	warn_of_mounts(job, "it is NOT saved, and no rollback undoes a change in it");
	buf_printf(&job->text,
		   "Saved the files and shell state as checkpoint %s.\nTo go back to it: ", name);
	job_suggest(job, &job->text, "rollback", json_pack("{s:s}", "name", name));
	job_finish(job);
}

static void save(struct job *job)
{
	const struct search *search = job->state;
	const char *name = json_get_text(job->result, "name", "");
	const char *earlier = json_get_text(job->result, "earlier", NULL);
	if (earlier != NULL) {
		job_fail(job,
			 "checkpoint %s exists already, from %s, so nothing was saved. Choose "
			 "another name, or give none.",
			 name, earlier);
		return;
	}
	snprintf(job->activity, sizeof job->activity, "Saving checkpoint %s", name);
	job_call(job, &(struct step){.operation = "createSnapshot",
				     .args = json_pack("{s:s++}", "id", search->uid, ".", name),
				     .keyed = true,
				     .then = show_checkpoint});
}

/* A repeat must not take its own first attempt for an earlier checkpoint. */
static void plan_checkpoint(struct job *job)
{
	char random_name[ID_SIZE];
	id_random(random_name, "c-", 8);
	const char *name = json_get_text(job->args, "name", random_name);
	json_t *plan = json_pack("{s:s, s:O*}", "name", name, "earlier",
				 json_object_get(find(job->state, name), "created_at"));
	job_remember(job, "checkpoint", plan, save);
}

void tool_checkpoint(struct job *job)
{
	gather_snapshots(job, plan_checkpoint);
}

static void show_rollback(struct job *job)
{
	const struct search *search = job->state;
	const json_t *snapshot = json_object_get(search->plan, "snapshot");
	const char *ended = json_get_text(search->plan, "ended", "");
	warn_of_mounts(job, "it was NOT rolled back");
	buf_printf(&job->text, "The files and shell state are back at checkpoint %s, from %s.\n",
		   shown_name(search, snapshot), json_get_text(snapshot, "created_at", ""));
	if (ended[0] == '\0')
		buf_append_text(&job->text, "No process was running.");
	else
		buf_printf(&job->text, "That ended these processes, whose logs stay:\n%s", ended);
	job_finish(job);
}

static void roll_back(struct job *job)
{
	struct search *search = job->state;
	search->plan = json_incref(job->result);
	json_t *id = json_object_get(json_object_get(search->plan, "snapshot"), "id");
	snprintf(job->activity, sizeof job->activity, "Rolling back");
	job_call(job, &(struct step){.operation = "rollbackSandbox",
				     .args = json_pack("{s:O}", "snapshot", id),
				     .keyed = true,
				     .then = show_rollback});
}

/* A repeat must go to the same checkpoint, and would find no process left to name. */
static void plan_rollback(struct job *job)
{
	auto_buf struct buf ended = {0};
	size_t index;
	const json_t *process;
	json_array_foreach (json_object_get(job->result, "items"), index, process) {
		buf_printf(&ended, "%s: ", json_get_text(process, "id", ""));
		process_append_command(&ended, process);
	}
	if (json_get_text(job->result, "next_cursor", NULL) != NULL)
		buf_append_text(&ended, "And more, which list_processes shows as lost.\n");
	json_t *snapshot = find(job->state, json_get_text(job->args, "name", NULL));
	job_remember(job, "rollback",
		     json_pack("{s:O, s:s}", "snapshot", snapshot, "ended", buf_text(&ended)),
		     roll_back);
}

static void list_checkpoints(struct job *job)
{
	const struct search *search = job->state;
	size_t count = json_array_size(search->snapshots);
	if (count == 0)
		buf_append_text(&job->text, "It has none yet; the tool checkpoint saves one.");
	else
		buf_printf(&job->text, "You can go back to these, newest first: %zu.\n", count);
	for (size_t i = 0; i < count && i < CHECKPOINTS_SHOWN; i++) {
		const json_t *snapshot = json_array_get(search->snapshots, count - 1 - i);
		buf_printf(&job->text, "%s: saved %s\n", shown_name(search, snapshot),
			   json_get_text(snapshot, "created_at", ""));
	}
	if (count > CHECKPOINTS_SHOWN)
		buf_printf(&job->text, "And %zu older ones.\n", count - CHECKPOINTS_SHOWN);
}

static void choose_checkpoint(struct job *job)
{
	const char *name = json_get_text(job->args, "name", NULL);
	if (find(job->state, name) == NULL) {
		list_checkpoints(job);
		job_fail(job, "this sandbox has no checkpoint%s%s, so nothing was changed.",
			 name == NULL ? "" : " named ", name == NULL ? "" : name);
		return;
	}
	json_t *args = json_pack("{s:b, s:i}", "active", true, "limit", PROCESSES_SHOWN);
	job_call(job,
		 &(struct step){.operation = "listProcesses", .args = args, .then = plan_rollback});
}

void tool_rollback(struct job *job)
{
	gather_snapshots(job, choose_checkpoint);
}
