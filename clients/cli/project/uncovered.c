#include "clients/cli/project/uncovered.h"

#include "base/fd.h"
#include "base/tree.h"
#include "base/utf8.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/listing.h"
#include "clients/cli/project/local_files.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#define RULES_NAME ".gitignore"

static char *uncovered_root(struct error *err)
{
	auto_free char *projects = projects_directory(err);
	return projects == NULL ? NULL : mem_printf("%s/uncovered", projects);
}

/* For the real `directory`/`path`, which is a .gitignore. */
static int keep_rules(const char *directory, const char *path, const struct buf *rules,
		      struct error *err)
{
	auto_free char *root = uncovered_root(err);
	if (root == NULL)
		return -1;
	auto_free char *folder = mem_printf("%s%s/%s", root, directory, path);
	*strrchr(folder, '/') = '\0';
	auto_free char *file = mem_printf("%s/" RULES_NAME, folder);
	auto_fd int fd = directory_create(folder, 0700) < 0
				 ? -1
				 : open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, rules->data, rules->length) < 0 || fsync(fd) < 0)
		return fail_errno(err, "cannot write %s", file);
	return 0;
}

/* As a list of names. git follows no link here, and ends a line at a NUL. */
static int read_lines(struct git git, const struct version *version, struct buf *lines,
		      struct error *err)
{
	if (version->mode != MODE_FILE && version->mode != MODE_PROGRAM)
		return 0;
	auto_buf struct buf text = {0};
	git.output = &text;
	if (git_run(&git, err, "cat-file", "blob", version->oid) < 0)
		return -1;
	/* git skips a file that is very large, with all its rules. */
	if (text.length > RULES_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "a " RULES_NAME " is over %zu MiB; shorten it in the sandbox",
			    RULES_BYTES_MAX / MIB);
	const char *line = buf_text(&text);
	const char *end = line + text.length;
	line += utf8_bom_length(line);
	while (line != NULL && line < end) {
		buf_append(lines, line, strcspn(line, "\n"));
		buf_append_u8(lines, '\0');
		const char *newline = memchr(line, '\n', (size_t)(end - line));
		line = newline == NULL ? NULL : newline + 1;
	}
	return 0;
}

static const char *last_line(const struct buf *lines)
{
	size_t start = lines->length - 1;
	while (start > 0 && lines->data[start - 1] != '\0')
		start--;
	return (const char *)lines->data + start;
}

/* The last rule that matches decides, so the order counts: only the lines that both lists start
 * and end with are sure to do what they did. */
static void drop_common_ends(struct buf *old, struct buf *new)
{
	size_t common = 0;
	while (common < old->length && common < new->length &&strcmp((char *)old->data + common,
								     (char *)new->data + common) ==
					       0)
		common += strlen((char *)old->data + common) + 1;
	buf_consume(old, common);
	buf_consume(new, common);
	while (old->length > 0 && new->length > 0 && strcmp(last_line(old), last_line(new)) == 0) {
		size_t length = strlen(last_line(old)) + 1;
		old->length -= length;
		new->length -= length;
	}
}

static int find_lost_rules(struct git git, const struct change *change, struct buf *rules,
			   struct error *err)
{
	auto_buf struct buf old = {0};
	auto_buf struct buf new = {0};
	if (read_lines(git, &change->old, &old, err) < 0 ||
	    read_lines(git, &change->new, &new, err) < 0)
		return -1;
	drop_common_ends(&old, &new);
	names_foreach (&old, line)
		if (strchr("#!", line[0]) == NULL)
			buf_printf(rules, "%s\n", line);
	names_foreach (&new, line)
		if (line[0] == '!' && line[1] != '\0')
			buf_printf(rules, "%s%s\n", strchr("#!", line[1]) != NULL ? "\\" : "",
				   line + 1);
	return 0;
}

int uncovered_remember(const struct project *project, struct git git, const struct changes *changes,
		       struct error *err)
{
	int result = 0;
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const char *slash = strrchr(change->path, '/');
		if (change->verdict != TO_DO ||
		    strcasecmp(slash == NULL ? change->path : slash + 1, RULES_NAME) != 0)
			continue;
		auto_buf struct buf rules = {0};
		if (find_lost_rules(git, change, &rules, err) < 0 ||
		    (rules.length > 0 &&
		     keep_rules(project->directory, change->path, &rules, err) < 0))
			return -1;
		result |= rules.length > 0;
	}
	return result;
}

int uncovered_find(const struct project *project, const struct buf *paths, struct map *found,
		   struct error *err)
{
	auto_free char *root = uncovered_root(err);
	if (root == NULL)
		return -1;
	if (paths->length == 0 || access(root, F_OK) < 0)
		return 0;
	auto_buf struct buf asked = {0};
	auto_buf struct buf answer = {0};
	names_foreach (paths, path)
		buf_printf(&asked, ".%s/%s%c", project->directory, path, '\0');
	struct git git = {.directory = root,
			  .store = project->store,
			  .has_work_tree = true,
			  .input = &asked,
			  .output = &answer,
			  .may_say_no = true};
	if (git_run(&git, err, "-c", "core.excludesFile=/dev/null", "-c", "core.ignoreCase=true",
		    "check-ignore", "--no-index", "-z", "--stdin") < 0)
		return -1;
	names_foreach (&answer, name)
		set_add(found, name + strlen(project->directory) + strlen("./"));
	return 0;
}

int uncovered_follow(const struct project *project, const char *directory, struct error *err)
{
	if (project->directory == NULL || strcmp(project->directory, directory) == 0)
		return 0;
	auto_free char *root = uncovered_root(err);
	if (root == NULL)
		return -1;
	auto_free char *old = mem_printf("%s%s", root, project->directory);
	/* Listed first, since the new place may be below the old. */
	auto_buf struct buf paths = {0};
	auto_tree FTS *tree = tree_open(old, false);
	for (const FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info == FTS_F)
			names_add(&paths, tree_relative(entry, old));
	names_foreach (&paths, path) {
		auto_free char *file = mem_printf("%s/%s", old, path);
		auto_buf struct buf rules = {0};
		if (file_read_all(file, &rules, RULES_BYTES_MAX) < 0)
			return fail_errno(err, "cannot read %s", file);
		if (keep_rules(directory, path, &rules, err) < 0)
			return -1;
	}
	return 0;
}
