#include "clients/cli/project/listing.h"

#include "base/fd.h"
#include "base/utf8.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/objections.h"
#include "clients/cli/project/uncovered.h"
#include "clients/cli/setup/harnesses.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

struct walk {
	struct listing *listing;
	const struct project *project;
	int top;
	const char *state; /* the real path of Sandbar's own directory, which has the token */
	struct map taken;
	struct map uncovered; /* files and repositories to withhold */
};

static bool is_repository(const struct listing *listing, const char *prefix)
{
	names_foreach (&listing->repositories, each)
		if (strcmp(each, prefix) == 0)
			return true;
	return false;
}

/* Outside any repository, the store stands in for one that tracks nothing. */
static struct git git_for(const struct listing *listing, const struct project *project,
			  const char *prefix, const char *directory)
{
	if (listing->enclosing != NULL || is_repository(listing, prefix))
		return (struct git){.directory = directory};
	return (struct git){.directory = directory,
			    .store = project->store,
			    .has_work_tree = true,
			    .keeps_settings = true};
}

static int list_directory(struct walk *walk, const char *prefix, struct error *err);

static bool withhold(struct walk *walk, const char *name, bool is_tracked)
{
	if (is_tracked || !set_has(&walk->uncovered, name))
		return false;
	names_add(&walk->listing->withheld, name);
	return true;
}

static int enter_if_repository(struct walk *walk, const char *path, bool is_tracked,
			       struct error *err)
{
	auto_free char *whole = mem_printf("%s/%s", walk->project->directory, path);
	auto_free char *prefix = mem_printf("%s/", path);
	auto_free char *top = NULL;
	if (repository_find(whole, &top, err) < 0)
		return error_wrap(err, "in %s", whole);
	if (top == NULL || strcmp(top, whole) != 0 || withhold(walk, prefix, is_tracked))
		return 0;
	names_add(&walk->listing->repositories, prefix);
	return list_directory(walk, prefix, err);
}

static int take_entry(struct walk *walk, char *path, bool is_tracked, struct error *err)
{
	size_t length = strlen(path);
	if (path[length - 1] == '/')
		path[length - 1] = '\0';
	auto_free char *whole = mem_printf("%s/%s", walk->project->directory, path);
	if (path_objection(path) != NULL || path_is_within(whole, walk->state) ||
	    set_has(&walk->taken, path))
		return 0;
	set_add(&walk->taken, path); /* an unmerged file is listed several times */
	auto_parent struct parent parent;
	if (parent_open(&parent, walk->top, path, err) < 0)
		return -1;
	if (parent.fd < 0 || (parent.is_in_git && !is_tracked))
		return 0;
	struct stat status;
	if (fstatat(parent.fd, parent.leaf, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot read %s", whole);
	if (S_ISDIR(status.st_mode))
		return enter_if_repository(walk, path, is_tracked, err);
	if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
	    !withhold(walk, path, is_tracked))
		names_add(&walk->listing->files, path);
	return 0;
}

static int list_directory(struct walk *walk, const char *prefix, struct error *err)
{
	auto_free char *directory = mem_printf("%s/%s", walk->project->directory, prefix);
	auto_buf struct buf entries = {0};
	struct git git = git_for(walk->listing, walk->project, prefix, directory);
	git.output = &entries;
	if (git_run(&git, err, "ls-files", "-z", "-t", "--cached", "--others",
		    "--exclude-standard") < 0)
		return -1;
	auto_buf struct buf untracked = {0};
	names_foreach (&entries, entry)
		if (entry[0] == '?')
			buf_printf(&untracked, "%s%s%c", prefix, entry + strlen("? "), '\0');
	if (uncovered_find(walk->project, &untracked, &walk->uncovered, err) < 0)
		return -1;
	names_foreach (&entries, entry) {
		if (entry[0] == '?' && is_setup_file(entry + strlen("? ")))
			continue;
		auto_free char *path = mem_printf("%s%s", prefix, entry + strlen("? "));
		if (take_entry(walk, path, entry[0] != '?', err) < 0)
			return -1;
	}
	return 0;
}

/* A directory that its repository ignores is no part of it. */
static int find_place(struct listing *listing, const char *directory, struct error *err)
{
	auto_free char *top = NULL;
	if (repository_find(directory, &top, err) < 0)
		return -1;
	if (top == NULL)
		return 0;
	if (strcmp(top, directory) == 0) {
		names_add(&listing->repositories, "");
		return 0;
	}
	int is_part = git_run((&(struct git){.directory = top, .may_say_no = true}), err,
			      "check-ignore", "-q", directory);
	if (is_part == 1)
		listing->enclosing = mem_strdup(top);
	return is_part < 0 ? -1 : 0;
}

int listing_read(struct listing *listing, const struct project *project, struct error *err)
{
	auto_fd int top = open(project->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return fail_errno(err, "if the project has moved, give --dir: cannot open %s",
				  project->directory);
	auto_free char *state = state_real_path(err);
	if (state == NULL || find_place(listing, project->directory, err) < 0)
		return -1;
	struct walk walk = {.listing = listing, .project = project, .top = top, .state = state};
	int result = list_directory(&walk, "", err);
	map_clear(&walk.taken);
	map_clear(&walk.uncovered);
	return result;
}

void listing_free(struct listing *listing)
{
	buf_free(&listing->files);
	buf_free(&listing->withheld);
	buf_free(&listing->repositories);
	free(listing->enclosing);
}

static const char *owner_of(const struct listing *listing, const char *path)
{
	const char *owner = "";
	names_foreach (&listing->repositories, prefix)
		if (strlen(prefix) > strlen(owner) && text_starts_with(path, prefix))
			owner = prefix;
	return owner;
}

/* "./" keeps a name from being read as a pathspec's magic. */
static int find_ignored_in(const struct listing *listing, const struct project *project,
			   const char *prefix, const struct buf *paths, struct map *ignored,
			   struct error *err)
{
	auto_buf struct buf asked = {0};
	auto_buf struct buf answer = {0};
	names_foreach (paths, path)
		if (strcmp(owner_of(listing, path), prefix) == 0)
			buf_printf(&asked, "./%s%c", path + strlen(prefix), '\0');
	if (asked.length == 0)
		return 0;
	auto_free char *directory = mem_printf("%s/%s", project->directory, prefix);
	struct git git = git_for(listing, project, prefix, directory);
	git.input = &asked;
	git.output = &answer;
	git.may_say_no = true;
	if (git_run(&git, err, "check-ignore", "--no-index", "-z", "--stdin") < 0)
		return -1;
	names_foreach (&answer, name) {
		auto_free char *path = mem_printf("%s%s", prefix, name + strlen("./"));
		set_add(ignored, path);
	}
	return 0;
}

int listing_find_ignored(const struct listing *listing, const struct project *project,
			 const struct buf *paths, struct map *ignored, struct error *err)
{
	names_foreach (&listing->repositories, prefix)
		if (prefix[0] != '\0' &&
		    find_ignored_in(listing, project, prefix, paths, ignored, err) < 0)
			return -1;
	return find_ignored_in(listing, project, "", paths, ignored, err);
}

/* Appends what an anchored `!pattern` says of the files in `below`, if anything. */
static void append_exception(struct buf *rules, const char *pattern, const char *below)
{
	auto_free char *patterns = mem_strdup(pattern + (pattern[0] == '/'));
	auto_free char *names = mem_strdup(below);
	char *rest = patterns;
	for (char *way = names; way != NULL && rest != NULL && !text_starts_with(rest, "**");) {
		const char *part = strsep(&rest, "/");
		if (fnmatch(part, strsep(&way, "/"), 0) != 0)
			return;
	}
	if (rest != NULL && rest[0] != '\0' && rest[0] != '\r')
		buf_printf(rules, "!/%s\n", rest);
}

/* `below` leads from where the rules hold to the project, or is NULL if that is the same place. A
 * rule with a slash inside holds only from there. One that is dropped costs a warning in `apply`,
 * but an exception that is dropped would hide work. */
static void append_rules(struct buf *rules, const char *path, const char *below)
{
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, RULES_BYTES_MAX) < 0)
		return;
	char *rest = (char *)buf_text(&text);
	rest += utf8_bom_length(rest);
	for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
		const char *slash = strchr(line, '/');
		bool is_anchored = slash != NULL && slash[1] != '\0' && slash[1] != '\r' &&
				   !text_starts_with(line, "**/");
		bool is_moved = is_anchored && below != NULL;
		if (is_moved && line[0] == '!')
			append_exception(rules, line + 1, below);
		else if (!is_moved && line[0] != '\0' && line[0] != '#')
			buf_printf(rules, "%s\n", line);
	}
}

static char *find_global_rules(const char *directory, struct error *err)
{
	auto_free char *chosen =
		git_line((&(struct git){.directory = directory, .may_say_no = true}), err, "config",
			 "--path", "core.excludesFile");
	if (chosen == NULL || chosen[0] == '/')
		return mem_strdup(chosen);
	if (chosen[0] != '\0')
		return mem_printf("%s/%s", directory, chosen);
	const char *settings = getenv("XDG_CONFIG_HOME");
	const char *home = getenv("HOME");
	return settings != NULL && settings[0] != '\0'
		       ? mem_printf("%s/git/ignore", settings)
		       : mem_printf("%s/.config/git/ignore", home == NULL ? "" : home);
}

int ignore_rules_read(const char *directory, const char *enclosing, struct buf *rules,
		      struct error *err)
{
	auto_free char *global = find_global_rules(directory, err);
	if (global == NULL)
		return -1;
	const char *below = enclosing == NULL ? NULL : directory + strlen(enclosing);
	below = below == NULL ? NULL : below + (below[0] == '/');
	append_rules(rules, global, below);
	auto_free char *marker = mem_printf("%s/.git", directory);
	if (enclosing == NULL && access(marker, F_OK) < 0)
		return 0;
	struct error ignored;
	auto_free char *own = git_line(&(struct git){.directory = directory}, &ignored, "rev-parse",
				       "--path-format=absolute", "--git-path", "info/exclude");
	if (own != NULL)
		append_rules(rules, own, below);
	for (const char *end = enclosing == NULL ? NULL : directory + strlen(enclosing);
	     end != NULL; end = strchr(end + 1, '/')) {
		auto_free char *path =
			mem_printf("%.*s/.gitignore", (int)(end - directory), directory);
		append_rules(rules, path, end + 1);
	}
	return 0;
}
