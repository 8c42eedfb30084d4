#include "base/fd.h"
#include "clients/cli/display.h"
#include "clients/cli/project/apply.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/names.h"
#include "clients/cli/project/script.h"
#include "clients/cli/project/uncovered.h"

#include <stdio.h>

struct offer {
	char commit[OID_SIZE];
	bool is_new;
	bool has_uncommitted;
};

/* The offset of the pack, which follows the header's empty line. Nothing in the header is used. */
static int find_pack(const char *bundle, size_t *offset, struct error *err)
{
	FILE *file = fopen(bundle, "r");
	if (file == NULL)
		return fail_errno(err, "cannot read %s", bundle);
	*offset = 0;
	for (int last = 0, byte; (byte = getc(file)) != EOF; last = byte) {
		++*offset;
		if (byte == '\n' && last == '\n')
			break;
	}
	fclose(file);
	return 0;
}

static int index_pack(struct git git, const char *bundle, struct error *err)
{
	git.input_path = bundle;
	if (find_pack(bundle, &git.input_offset, err) < 0)
		return -1;
	return git_run(&git, err, "index-pack", "--stdin", "--fix-thin", "--strict");
}

static int require_commit(const struct git *git, const char *commit, struct error *err)
{
	auto_free char *type = git_line(git, err, "cat-file", "-t", commit);
	if (type == NULL)
		return -1;
	if (strcmp(type, "commit") != 0)
		return fail(err, E_INVALID, "%s is not a commit", commit);
	return git_run(git, err, "rev-list", "--objects", "--quiet", commit, "--not", "--all");
}

/* `git fetch` checks a bundle's objects only from version 2.46 on. They are tried in a directory of
 * ours first, so that bad ones never reach the repository. */
static int take_in(const struct project *project, const char *bundle, const char *commit,
		   struct error *err)
{
	struct git git = {.directory = project->directory};
	auto_free char *objects =
		git_line(&git, err, "rev-parse", "--path-format=absolute", "--git-path", "objects");
	auto_free char *trial = mem_printf("%s.objects", bundle);
	auto_free char *info = mem_printf("%s/info", trial);
	auto_free char *variable = mem_printf("GIT_OBJECT_DIRECTORY=%s", trial);
	if (objects == NULL)
		return -1;
	if (directory_create(info, 0700) < 0)
		return fail_errno(err, "cannot create %s", info);
	struct git trying = {.directory = project->directory, .variable = variable};
	if (file_write(info, "alternates", objects, strlen(objects), err) < 0 ||
	    index_pack(trying, bundle, err) < 0 || require_commit(&trying, commit, err) < 0)
		return -1;
	return index_pack(git, bundle, err);
}

/* Returns 1 if the sandbox answered, but what it offered cannot be used. */
static int fetch(struct project *project, const char *revision, const char *extent,
		 struct offer *offer, struct error *err)
{
	auto_script struct script script = {.command = "bundle", .arguments = {revision, extent}};
	if (script_run(project, &script, err) < 0)
		return -1;
	const char *text = buf_text(&script.output);
	snprintf(offer->commit, OID_SIZE, "%.*s", (int)strcspn(text, " "), text);
	if (!oid_is_valid(offer->commit))
		return fail(err, E_INVALID, "the sandbox's answer makes no sense: %.100s", text);
	offer->is_new = strstr(text, " new ") != NULL;
	offer->has_uncommitted = strstr(text, " dirty") != NULL;
	if (require_commit(&(struct git){.directory = project->directory}, offer->commit, err) == 0)
		return 0;
	if (!offer->is_new)
		return 1;
	auto_free char *bundle = script_fetch_result(project, &script, err);
	if (bundle == NULL)
		return -1;
	return take_in(project, bundle, offer->commit, err) < 0;
}

static int check_movable(const struct project *project, const struct buf *made, const char *name,
			 const char *old, const char *new, struct error *err)
{
	bool is_ours = false;
	names_foreach (made, each)
		is_ours |= strcmp(each, name) == 0;
	if (!is_ours)
		return fail(
			err, E_CONFLICT,
			"the branch %s exists, and did not come from this sandbox: choose another "
			"name",
			name);
	struct git git = {.directory = project->directory, .may_say_no = true};
	int has_diverged = git_run(&git, err, "merge-base", "--is-ancestor", old, new);
	if (has_diverged == 1)
		return fail(
			err, E_CONFLICT,
			"the branch %s has commits that the sandbox's lacks: choose another name",
			name);
	return has_diverged;
}

/* `git branch` refuses to move a branch that is checked out in any work tree. */
static int set_branch(const struct project *project, const char *name, const char *commit,
		      struct error *err)
{
	struct git git = {.directory = project->directory};
	auto_free char *ref = mem_printf("refs/heads/%s", name);
	auto_free char *old =
		git_line((&(struct git){.directory = git.directory, .may_say_no = true}), err,
			 "rev-parse", "-q", "--verify", ref);
	auto_buf struct buf made = {0};
	if (old == NULL || record_read(project, RECORD_BRANCHES, &made, err) < 0)
		return -1;
	if (strcmp(old, commit) == 0)
		return 0;
	if (old[0] != '\0')
		return check_movable(project, &made, name, old, commit, err) < 0
			       ? -1
			       : git_run(&git, err, "branch", "--no-track", "--force", name,
					 commit);
	if (git_run(&git, err, "branch", "--no-track", name, commit) < 0)
		return -1;
	names_add(&made, name);
	return record_write(project, RECORD_BRANCHES, made.data, made.length, err);
}

/* The user may merge the branch or check it out, and then sync. */
static int remember_ignore_rules(const struct project *project, const char *commit,
				 struct error *err)
{
	struct git git = {.directory = project->directory};
	struct error unborn;
	auto_free char *ours = git_line(&git, &unborn, "rev-parse", "--verify", "HEAD");
	if (ours == NULL)
		ours = git_line(&git, err, "hash-object", "-t", "tree", "/dev/null");
	auto_changes struct changes changes = {0};
	if (ours == NULL || changes_between(&changes, git, ours, commit, err) < 0)
		return -1;
	return uncovered_remember(project, git, &changes, err);
}

static int check_request(const struct project *project, const char *name, struct error *err)
{
	auto_free char *top = NULL;
	if (repository_find(project->directory, &top, err) < 0)
		return -1;
	if (top == NULL || strcmp(top, project->directory) != 0)
		return fail(
			err, E_INVALID,
			"%s is not the top of a repository, so leave out --branch and apply the "
			"files",
			project->directory);
	auto_free char *ref = mem_printf("refs/heads/%s", name);
	int is_bad = git_run((&(struct git){.directory = top, .may_say_no = true}), err,
			     "check-ref-format", ref);
	if (is_bad == 1 || name[0] == '-' || strcmp(name, "HEAD") == 0 || strcmp(name, "@") == 0)
		return fail(err, E_INVALID, "\"%s\" cannot be the name of a branch", name);
	return is_bad;
}

int apply_branch(struct project *project, const char *name, const char *revision, bool as_json,
		 struct error *err)
{
	struct offer offer = {0};
	if (check_request(project, name, err) < 0)
		return -1;
	int result = fetch(project, revision, "new", &offer, err);
	/* The commits that it builds on may since have been pruned here. */
	if (result == 1)
		result = fetch(project, revision, "whole", &offer, err);
	if (result != 0)
		return result < 0 ? -1 : error_wrap(err, "the sandbox's commits are refused");
	if (remember_ignore_rules(project, offer.commit, err) < 0 ||
	    set_branch(project, name, offer.commit, err) < 0)
		return -1;
	auto_json json_t *made =
		json_pack("{s:o, s:s}", "branch", json_from_text(name), "commit", offer.commit);
	if (as_json)
		display_json(made);
	else
		display_line("The branch %s is at %.12s%s", name, offer.commit,
			     offer.is_new ? "" : ", a commit of your own");
	if (offer.is_new && !as_json)
		display_line("Run `sandbar sync %s` as soon as you have merged it, or the "
			     "sandbox's next edits to these files count as conflicts",
			     project->remote.address.sandbox);
	if (offer.has_uncommitted)
		complain("the sandbox also has changes that are not committed, and so not on the "
			 "branch");
	return 0;
}
