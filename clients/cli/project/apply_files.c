#include "base/fd.h"
#include "clients/cli/display.h"
#include "clients/cli/project/apply.h"
#include "clients/cli/project/objections.h"
#include "clients/cli/project/place.h"
#include "clients/cli/project/plan.h"
#include "clients/cli/project/rewind.h"
#include "clients/cli/project/uncovered.h"
#include "clients/cli/wait.h"

#include <fcntl.h>

static size_t count_verdicts(const struct changes *changes, enum verdict verdict)
{
	size_t count = 0;
	for (size_t i = 0; i < changes->count; i++)
		count += changes->items[i].verdict == verdict;
	return count;
}

/* What was left out stays a change of the sandbox's. */
static int advance_base(struct project *project, const struct changes *changes, struct error *err)
{
	if (count_verdicts(changes, LEFT_OUT) == 0)
		return rewind_note_applied(project, project->seen, err);
	auto_buf struct buf entries = {0};
	for (int deletions = 1; deletions >= 0; deletions--) {
		for (size_t i = 0; i < changes->count; i++) {
			const struct change *change = &changes->items[i];
			if (change->verdict != LEFT_OUT && (change->new.mode == 0) == deletions)
				buf_printf(&entries, "%06o %s\t%s%c", change->new.mode,
					   change->new.oid, change->path, '\0');
		}
	}
	auto_free char *index = mem_printf("%s/base-index", project->scratch);
	struct git git = store_git(project);
	git.index = index;
	git.input = &entries;
	if (git_run(&git, err, "read-tree", project->base) < 0 ||
	    git_run(&git, err, "update-index", "-z", "--index-info") < 0)
		return -1;
	auto_free char *tree = git_line(&git, err, "write-tree");
	return tree == NULL ? -1 : rewind_note_applied(project, tree, err);
}

static int warn_of_uncovered(const struct project *project, const struct changes *changes,
			     const struct listing *before, struct error *err)
{
	auto_set struct map known = {0};
	for (size_t i = 0; i < changes->count; i++)
		set_add(&known, changes->items[i].path);
	set_add_all(&known, &before->files);
	set_add_all(&known, &before->withheld);
	auto_listing struct listing after = {0};
	if (listing_read(&after, project, err) < 0)
		return -1;
	auto_buf struct buf uncovered = {0};
	names_foreach (&after.withheld, name)
		if (!set_has(&known, name))
			names_add(&uncovered, name);
	if (uncovered.length > 0)
		complain("the sandbox changed .gitignore, and this is no longer ignored: %s%s",
			 names_next(&uncovered, NULL),
			 names_count(&uncovered) > 1 ? ", and others" : "");
	return 0;
}

static void report(const struct project *project, const struct changes *changes, bool as_json)
{
	if (as_json) {
		auto_json json_t *list = changes_describe(changes);
		display_json(list);
		return;
	}
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const char *what = change->old.mode == 0 ? "A" : "M";
		if (change->verdict == TO_DO)
			display_line("%s %s", change->new.mode == 0 ? "D" : what, change->path);
	}
	size_t count = count_verdicts(changes, TO_DO);
	if (count == 0) {
		display_line("Nothing to apply to %s", project->directory);
		record_name_other_copies(project, project->directory);
	} else {
		display_line("Applied %zu change%s to %s", count, count == 1 ? "" : "s",
			     project->directory);
	}
}

static int refuse_harness_settings(const struct changes *changes, struct error *err)
{
	int result = 0;
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		if (change->verdict != TO_DO || !path_steers_harness(change->path))
			continue;
		complain("refused: %s decides what a harness may run on this machine",
			 change->path);
		result = fail(err, E_CONFLICT,
			      "nothing was applied; undo those changes in the sandbox, or read "
			      "them in `sandbar diff` and give --harness-settings");
	}
	return result;
}

int apply_files(struct project *project, struct consent consent, bool as_json, struct error *err)
{
	auto_changes struct changes changes = {0};
	auto_listing struct listing listing = {0};
	if (changes_fetch(project, err) < 0 || changes_list(&changes, project, err) < 0 ||
	    listing_read(&listing, project, err) < 0)
		return -1;
	auto_fd int top = open(project->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return fail_errno(err, "cannot open %s", project->directory);
	if (plan_changes(&changes, project, &listing, top, err) < 0)
		return -1;
	if (count_verdicts(&changes, REFUSED) > 0) {
		record_hint_at_branches(project);
		return fail(
			err, E_CONFLICT,
			"nothing was applied; undo one side of each, or merge what `sandbar diff "
			"%s` shows into your files and run `sandbar sync --force %s`",
			project->remote.address.sandbox, project->remote.address.sandbox);
	}
	if (!consent.harness_settings && refuse_harness_settings(&changes, err) < 0)
		return -1;
	int may_uncover = uncovered_remember(project, store_git(project), &changes, err);
	if (may_uncover < 0)
		return -1;
	interrupts_catch(); /* so that Ctrl-C leaves nothing half done */
	if (count_verdicts(&changes, TO_DO) > 0 &&
	    place_changes(&changes, project, top, consent.any_link, err) < 0)
		return -1;
	report(project, &changes, as_json);
	if (may_uncover && warn_of_uncovered(project, &changes, &listing, err) < 0)
		return -1;
	return advance_base(project, &changes, err);
}
