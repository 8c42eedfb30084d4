#include "clients/cli/project/changes.h"

#include "base/utf8.h"
#include "clients/cli/project/names.h"
#include "clients/cli/project/script.h"

static int read_tree(struct script *script, char tree[OID_SIZE], struct error *err)
{
	const char *text = buf_text(&script->output);
	auto_free char *word = mem_printf("%.*s", (int)strcspn(text, " \n"), text);
	if (!oid_is_valid(word) || strlen(word) != strlen(EMPTY_TREE))
		return fail(err, E_INVALID, "the sandbox's answer makes no sense: %.100s", text);
	text_copy(tree, OID_SIZE, word);
	return 0;
}

/* A few trees can stand for endless paths. ls-tree streams, so it meets the bound on its output
 * where other commands would fill the memory. */
static int take_in(const struct project *project, const char *pack, const char *tree,
		   struct error *err)
{
	struct git git = store_git(project);
	struct git unpacking = git;
	unpacking.input_path = pack;
	auto_free char *as_tree = mem_printf("%s^{tree}", tree);
	if (git_run(&unpacking, err, "unpack-objects", "-q", "--strict") < 0)
		return -1;
	auto_free char *found = git_line(&git, err, "rev-parse", "--verify", as_tree);
	if (found == NULL)
		return -1;
	if (strcmp(found, tree) != 0)
		return fail(err, E_INVALID, "%s is not a tree", tree);
	if (git_run(&git, err, "ls-tree", "-r", "-t", tree) < 0)
		return -1;
	return git_run(&git, err, "rev-list", "--objects", "--quiet", tree);
}

int changes_fetch(struct project *project, struct error *err)
{
	auto_script struct script script = {.command = "changes",
					    .arguments = {project->base, project->seen}};
	char tree[OID_SIZE];
	if (script_run(project, &script, err) < 0 || read_tree(&script, tree, err) < 0)
		return -1;
	if (strcmp(tree, project->seen) == 0)
		return 0;
	if (strcmp(tree, project->base) != 0) {
		auto_free char *pack = script_fetch_result(project, &script, err);
		if (pack == NULL)
			return -1;
		if (take_in(project, pack, tree, err) < 0)
			return error_wrap(err, "the sandbox's files are refused");
	}
	text_copy(project->seen, OID_SIZE, tree);
	return record_write(project, RECORD_SEEN, tree, strlen(tree), err);
}

/* From ":OLD_MODE NEW_MODE OLD_OID NEW_OID STATUS". */
static struct change parse_change(const char *line, const char *path)
{
	struct change change = {.path = path};
	char *rest;
	change.old.mode = (unsigned)strtoul(line + 1, &rest, 8);
	change.new.mode = (unsigned)strtoul(rest, &rest, 8);
	size_t digits = strcspn(rest + 1, " ");
	text_copy(change.old.oid, digits + 1, rest + 1);
	text_copy(change.new.oid, digits + 1, rest + 1 + digits + 1);
	return change;
}

int changes_list(struct changes *changes, const struct project *project, struct error *err)
{
	return changes_between(changes, store_git(project), project->base, project->seen, err);
}

int changes_between(struct changes *changes, struct git git, const char *old, const char *new,
		    struct error *err)
{
	git.output = &changes->text;
	if (git_run(&git, err, "diff-tree", "-r", "-z", old, new) < 0)
		return -1;
	size_t fields = names_count(&changes->text);
	changes->items = mem_alloc((fields / 2 + 1) * sizeof *changes->items);
	for (const char *path = NULL; changes->count < fields / 2;) {
		const char *line = names_next(&changes->text, path);
		path = names_next(&changes->text, line);
		changes->items[changes->count++] = parse_change(line, path);
	}
	return 0;
}

json_t *changes_describe(const struct changes *changes)
{
	json_t *list = json_array();
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		if (change->verdict != TO_DO)
			continue;
		auto_buf struct buf path = {0};
		utf8_escape_name(&path, change->path, strlen(change->path));
		const char *kind = change->new.mode == 0   ? "deleted"
				   : change->old.mode == 0 ? "added"
							   : "modified";
		json_array_append_new(
			list, json_pack("{s:s, s:s}", "path", buf_text(&path), "change", kind));
	}
	return list;
}

void changes_free(struct changes *changes)
{
	free(changes->items);
	buf_free(&changes->text);
}

int changes_ask(struct project *project, struct unapplied *unapplied, struct error *err)
{
	auto_script struct script script = {.command = "status", .arguments = {project->base}};
	char tree[OID_SIZE];
	if (script_run(project, &script, err) < 0 || read_tree(&script, tree, err) < 0)
		return -1;
	unapplied->has_files = strcmp(tree, project->base) != 0;
	unapplied->has_commits = strcmp(buf_text(&script.output) + strlen(tree), " 0\n") != 0;
	return 0;
}
