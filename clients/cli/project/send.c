#include "clients/cli/project/send.h"

#include "base/fd.h"
#include "clients/cli/display.h"
#include "clients/cli/project/history.h"
#include "clients/cli/project/listing.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/script.h"

#include <fcntl.h>

/* A file that was sent once and is ignored now is neither sent again nor deleted. */
static int find_deleted(const struct project *project, const struct buf *earlier,
			const struct buf *chosen, struct buf *deleted, struct error *err)
{
	auto_set struct map present = {0};
	set_add_all(&present, chosen);
	auto_fd int top = open(project->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	names_foreach (earlier, path) {
		if (set_has(&present, path))
			continue;
		auto_parent struct parent parent;
		if (parent_open(&parent, top, path, err) < 0)
			return -1;
		if (parent.fd < 0 || !file_has_exact_name(parent.fd, parent.leaf))
			names_add(deleted, path);
	}
	return 0;
}

/* Puts the files in the store, and returns their tree. */
static char *take_snapshot(const struct project *project, const struct listing *listing,
			   struct error *err)
{
	auto_buf struct buf earlier = {0};
	auto_buf struct buf deleted = {0};
	auto_free char *index = mem_printf("%s/" RECORD_INDEX, project->record);
	struct git git = {.directory = project->directory,
			  .store = project->store,
			  .has_work_tree = true,
			  .index = index};
	struct git listing_git = git;
	listing_git.output = &earlier;
	if (git_run(&git, err, "read-tree", "--reset", project->base) < 0 ||
	    git_run(&listing_git, err, "ls-files", "-z") < 0 ||
	    find_deleted(project, &earlier, &listing->files, &deleted, err) < 0)
		return NULL;
	git.input = &deleted;
	if (git_run(&git, err, "update-index", "-z", "--force-remove", "--stdin") < 0)
		return NULL;
	git.input = &listing->files;
	if (git_run(&git, err, "update-index", "-z", "--add", "--remove", "--replace", "--stdin") <
	    0)
		return NULL;
	git.input = NULL;
	return git_line(&git, err, "write-tree");
}

static int count_changes(const struct project *project, const char *tree, size_t *count,
			 struct error *err)
{
	auto_buf struct buf paths = {0};
	struct git git = store_git(project);
	git.output = &paths;
	if (git_run(&git, err, "diff-tree", "-r", "-z", "--name-only", project->base, tree) < 0)
		return -1;
	*count = names_count(&paths);
	return 0;
}

static int pack_histories(const struct project *project, const struct listing *listing,
			  const char *outbox, json_t *tips, struct error *err)
{
	unsigned number = 0;
	names_foreach (&listing->repositories, prefix) {
		auto_free char *parcel = mem_printf("%s/repository-%06u", outbox, number++);
		if (history_pack(project, prefix, parcel, tips, err) < 0)
			return -1;
	}
	return 0;
}

static void show_lines(struct buf *text, const char *before, const char *after)
{
	for (char *rest = (char *)buf_text(text), *line; (line = strsep(&rest, "\n")) != NULL;)
		if (line[0] != '\0')
			complain("%s%s%s", before, line, after);
}

/* Returns the script's status. */
static int deliver(struct project *project, const struct listing *listing, const char *tree,
		   const struct sending *sending, json_t *tips, struct error *err)
{
	auto_free char *outbox = mem_printf("%s/outbox", project->scratch);
	tree_remove(outbox);
	if (pack_histories(project, listing, outbox, tips, err) < 0)
		return -1;
	auto_script struct script script = {
		.command = "receive",
		.arguments = {project->base, tree, sending->overrides ? "force" : "careful"},
		.incoming = tree,
		.outbox = outbox,
		.label = sending->shows_progress ? project->directory : NULL};
	int status = script_run(project, &script, err);
	if (status == SCRIPT_CONFLICT) {
		show_lines(&script.output,
			   "conflict: ", " was changed both here and in the sandbox");
		record_hint_at_branches(project);
		return fail(
			err, E_CONFLICT,
			"nothing was sent; see the sandbox's side with `sandbar diff %s`, merge it "
			"into your files, and then run `sandbar sync --force %s`",
			project->remote.address.sandbox, project->remote.address.sandbox);
	}
	if (status == 0)
		show_lines(&script.output, "", "");
	if (status == SCRIPT_HISTORY_FAILED)
		fail(err, E_INTERNAL, "the files were sent, but not the git history: %.400s",
		     buf_text(&script.errors));
	return status;
}

static json_t *read_tips(const struct project *project, struct error *err)
{
	auto_buf struct buf text = {0};
	if (record_read(project, RECORD_TIPS, &text, err) < 0)
		return NULL;
	return text.length == 0 ? json_object()
				: json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
}

int project_send(struct project *project, struct sending *sending, struct error *err)
{
	auto_listing struct listing listing = {0};
	auto_buf struct buf rules = {0};
	if (listing_read(&listing, project, err) < 0 ||
	    ignore_rules_read(project->directory, listing.enclosing, &rules, err) < 0 ||
	    record_write(project, RECORD_RULES, rules.data, rules.length, err) < 0)
		return -1;
	auto_free char *tree = take_snapshot(project, &listing, err);
	auto_json json_t *tips = tree == NULL ? NULL : read_tips(project, err);
	if (tips == NULL || count_changes(project, tree, &sending->changed, err) < 0)
		return -1;
	if (listing.withheld.length > 0)
		complain("not sent until you `git add` it, since it was a sandbox that took it "
			 "out of .gitignore: %s%s",
			 names_next(&listing.withheld, NULL),
			 names_count(&listing.withheld) > 1 ? ", and others" : "");
	bool is_first = json_object_size(tips) == 0;
	if (listing.enclosing != NULL && strcmp(project->base, EMPTY_TREE) == 0)
		complain("%s is only a part of the repository %s, so its files go without the "
			 "history",
			 project->directory, listing.enclosing);
	int status = deliver(project, &listing, tree, sending, tips, err);
	if (status == SCRIPT_HISTORY_FAILED && !is_first) {
		/* The sandbox may have lost what it was sent before. */
		json_object_clear(tips);
		status = deliver(project, &listing, tree, sending, tips, err);
	}
	if (status != 0)
		return -1;
	auto_buf struct buf text = {0};
	json_append(&text, tips);
	if (record_write(project, RECORD_TIPS, text.data, text.length, err) < 0)
		return -1;
	return record_write(project, RECORD_READY, "yes", strlen("yes"), err);
}
