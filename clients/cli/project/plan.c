#include "clients/cli/project/plan.h"

#include "base/tree.h"
#include "clients/cli/display.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/objections.h"
#include "clients/cli/setup/harnesses.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>

#define LEFT_OUT_SHOWN_MAX 20

struct plan {
	const struct project *project;
	int top;
	const char *state; /* Sandbar's own directory, which may lie in the project */
	struct map listed;
	struct map leaving;        /* the paths to be deleted, */
	struct map leaving_inodes; /* for where another case of a name is the same file */
	struct buf newcomers;      /* paths to check against the ignore rules */
	size_t left_out;
};

static int refuse(struct change *change, const char *kind, const char *why)
{
	complain("%s: %s %s", kind, change->path, why);
	change->verdict = REFUSED;
	return 0;
}

static int conflict(struct change *change, const char *why)
{
	return refuse(change, "conflict", why);
}

static int leave_out(struct plan *plan, struct change *change)
{
	if (plan->left_out++ < LEFT_OUT_SHOWN_MAX)
		complain("left out, since it is ignored here: %s", change->path);
	change->verdict = LEFT_OUT;
	return 0;
}

static bool is_emptied(const struct plan *plan, const char *whole, const char *path)
{
	auto_tree FTS *tree = tree_open(whole, false);
	for (const FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;) {
		auto_free char *inner = mem_printf("%s/%s", path, tree_relative(entry, whole));
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
		    !set_has(&plan->leaving, inner))
			return false;
	}
	return tree != NULL && errno == 0;
}

static int judge_absent(struct plan *plan, struct change *change, const struct parent *parent)
{
	if (change->new.mode == 0) {
		change->verdict = DONE;
		return 0;
	}
	if (change->old.mode != 0)
		return conflict(change, "was changed in the sandbox, and deleted here");
	auto_free char *blocker = mem_printf("%.*s", (int)parent->stop, change->path);
	if (parent->is_blocked && !set_has(&plan->leaving, blocker))
		return conflict(change, "is below what is a file or a symbolic link here");
	struct stat status;
	/* git will not look beyond a link. */
	if (!parent->is_blocked || fstatat(plan->top, blocker, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISLNK(status.st_mode))
		names_add(&plan->newcomers, change->path);
	return 0;
}

static int judge_present(struct plan *plan, struct change *change, const struct parent *parent,
			 const struct stat *status, struct error *err)
{
	bool is_listed = set_has(&plan->listed, change->path) || is_setup_file(change->path);
	if (!is_listed && change->old.mode == 0 &&
	    map_get(&plan->leaving_inodes, NUMBER_KEY(status->st_ino)) != NULL)
		return judge_absent(plan, change, parent);
	int is_new = file_matches(parent->fd, parent->leaf, change->new.mode, change->new.oid);
	int is_old = file_matches(parent->fd, parent->leaf, change->old.mode, change->old.oid);
	if (is_new < 0 || is_old < 0)
		return fail_errno(err, "cannot read %s", change->path);
	if (is_new) {
		change->verdict = DONE;
		return 0;
	}
	if (!is_listed)
		return change->old.mode != 0 ? leave_out(plan, change)
					     : conflict(change, "would overwrite an ignored file");
	if (!is_old)
		return conflict(change, change->new.mode == 0
						? "was deleted in the sandbox, and changed here"
						: "was changed both here and in the sandbox");
	if (change->new.mode == 0) {
		set_add(&plan->leaving, change->path);
		map_put(&plan->leaving_inodes, NUMBER_KEY(status->st_ino), plan);
	}
	return 0;
}

static int judge(struct plan *plan, struct change *change, struct error *err)
{
	const char *objection = path_objection(change->path);
	if (objection != NULL)
		return refuse(change, "refused", objection);
	unsigned mode = change->new.mode;
	if (mode != 0 && mode != MODE_FILE && mode != MODE_PROGRAM && mode != MODE_LINK)
		return refuse(change, "refused", "is neither a file nor a symbolic link");
	auto_free char *whole = mem_printf("%s/%s", plan->project->directory, change->path);
	if (strncasecmp(whole, plan->state, strlen(plan->state)) == 0 &&
	    strchr("/", whole[strlen(plan->state)]) != NULL)
		return refuse(change, "refused", "is in Sandbar's state directory");
	auto_parent struct parent parent;
	if (parent_open(&parent, plan->top, change->path, err) < 0)
		return -1;
	if (parent.is_in_git)
		return refuse(change, "refused", "is in a git directory");
	if (parent.fd < 0)
		return judge_absent(plan, change, &parent);
	struct stat status;
	if (fstatat(parent.fd, parent.leaf, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? judge_absent(plan, change, &parent)
				       : fail_errno(err, "cannot read %s", change->path);
	if (!S_ISDIR(status.st_mode))
		return judge_present(plan, change, &parent, &status, err);
	if (mode != 0 && !is_emptied(plan, whole, change->path))
		return conflict(change, "is a directory here, with files that would be lost");
	return judge_absent(plan, change, &parent);
}

/* Half of a rename would only delete the file. */
static int refuse_half_renames(const struct plan *plan, struct changes *changes,
			       const struct map *ignored, struct error *err)
{
	auto_buf struct buf renames = {0};
	struct git git = store_git(plan->project);
	git.output = &renames;
	if (git_run(&git, err, "diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R",
		    "--name-status", plan->project->base, plan->project->seen) < 0)
		return -1;
	auto_set struct map lost = {0};
	for (const char *score, *to = NULL; (score = names_next(&renames, to)) != NULL;) {
		const char *from = names_next(&renames, score);
		to = names_next(&renames, from);
		if (set_has(ignored, to) && set_has(&plan->leaving, from))
			set_add(&lost, from);
	}
	for (size_t i = 0; i < changes->count; i++)
		if (set_has(&lost, changes->items[i].path))
			refuse(&changes->items[i], "refused",
			       "was renamed to a path that is ignored here; move it in the "
			       "sandbox, or change your ignore rules");
	return 0;
}

/* Deletions come first, since they make room for the rest. */
static int judge_all(struct plan *plan, struct changes *changes, const struct listing *listing,
		     struct error *err)
{
	for (int deletions = 1; deletions >= 0; deletions--)
		for (size_t i = 0; i < changes->count; i++)
			if ((changes->items[i].new.mode == 0) == deletions &&
			    judge(plan, &changes->items[i], err) < 0)
				return -1;
	auto_set struct map ignored = {0};
	if (listing_find_ignored(listing, plan->project, &plan->newcomers, &ignored, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->count; i++)
		if (set_has(&ignored, changes->items[i].path))
			leave_out(plan, &changes->items[i]);
	if (plan->left_out > LEFT_OUT_SHOWN_MAX)
		complain("and %zu more", plan->left_out - LEFT_OUT_SHOWN_MAX);
	return plan->left_out == 0 ? 0 : refuse_half_renames(plan, changes, &ignored, err);
}

int plan_changes(struct changes *changes, const struct project *project,
		 const struct listing *listing, int top, struct error *err)
{
	auto_free char *state = state_real_path(err);
	if (state == NULL)
		return -1;
	struct plan plan = {.project = project, .top = top, .state = state};
	set_add_all(&plan.listed, &listing->files);
	set_add_all(&plan.listed, &listing->withheld);
	int result = judge_all(&plan, changes, listing, err);
	map_clear(&plan.listed);
	map_clear(&plan.leaving);
	map_clear(&plan.leaving_inodes);
	buf_free(&plan.newcomers);
	return result;
}
