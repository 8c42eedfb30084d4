#include "clients/cli/display.h"
#include "clients/cli/project/changes.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/names.h"
#include "clients/cli/project/project.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* How much of a file git searches for a NUL. */
#define SAMPLE_SIZE 8000

/* Tabs and line ends stay, CR LF among them. */
static void print_lines(struct buf *unread)
{
	auto_buf struct buf safe = {0};
	const char *text = (const char *)unread->data;
	size_t whole = unread->length;
	while (whole > 0 && text[whole - 1] != '\n')
		whole--;
	for (size_t start = 0, i = 0; i < whole; i++) {
		if (text[i] != '\t' && text[i] != '\n' && (text[i] != '\r' || text[i + 1] != '\n'))
			continue;
		display_escape(&safe, text + start, i - start);
		buf_append(&safe, text + i, 1);
		start = i + 1;
	}
	if (whole > 0)
		fwrite(safe.data, 1, safe.length, stdout);
	buf_consume(unread, whole);
}

static void keep_sample(struct buf *unread)
{
	if (unread->length > SAMPLE_SIZE)
		unread->length = SAMPLE_SIZE;
}

/* As git decides, or else if it is nearly all ASCII text. */
static int looks_like_text(const struct project *project, const struct version *version,
			   struct error *err)
{
	if (version->mode != MODE_FILE && version->mode != MODE_PROGRAM)
		return 0;
	auto_buf struct buf sample = {0};
	struct git git = store_git(project);
	git.output = &sample;
	git.on_output = keep_sample;
	if (git_run(&git, err, "cat-file", "blob", version->oid) < 0)
		return -1;
	size_t readable = 0;
	for (size_t i = 0; i < sample.length; i++)
		readable += isprint(sample.data[i]) || isspace(sample.data[i]);
	return strlen(buf_text(&sample)) == sample.length || readable * 4 >= sample.length * 3;
}

static int print_if_text(const struct project *project, const struct change *change,
			 struct error *err)
{
	int is_text = looks_like_text(project, &change->new, err);
	if (is_text == 0)
		is_text = looks_like_text(project, &change->old, err);
	if (is_text != 1)
		return is_text;
	display_line("git takes %s for binary. As text:", change->path);
	auto_free char *path = mem_printf(":(literal)%s", change->path);
	struct git git = store_git(project);
	git.on_output = print_lines;
	return git_run(&git, err, "diff-tree", "-r", "--patch", "--text", project->base,
		       project->seen, "--", path);
}

/* One NUL makes git call a script binary, and it still runs. */
static int print_hidden_text(const struct project *project, struct error *err)
{
	auto_changes struct changes changes = {0};
	auto_buf struct buf counts = {0};
	struct git git = store_git(project);
	git.output = &counts;
	if (changes_list(&changes, project, err) < 0 ||
	    git_run(&git, err, "diff-tree", "-r", "-z", "--numstat", project->base, project->seen) <
		    0)
		return -1;
	auto_set struct map binary = {0};
	names_foreach (&counts, line)
		if (line[0] == '-')
			set_add(&binary, line + strlen("-\t-\t"));
	for (size_t i = 0; i < changes.count; i++) {
		const struct change *change = &changes.items[i];
		if (change->new.mode != 0 && set_has(&binary, change->path) &&
		    print_if_text(project, change, err) < 0)
			return -1;
	}
	return 0;
}

static int print_as_json(const struct project *project, struct error *err)
{
	auto_changes struct changes changes = {0};
	if (changes_list(&changes, project, err) < 0)
		return -1;
	auto_json json_t *list = changes_describe(&changes);
	display_json(list);
	return EXIT_SUCCESS;
}

static const char *choose_format(const struct arguments *arguments)
{
	if (option_given(arguments, "stat") + option_given(arguments, "name-status") +
		    option_given(arguments, "json") >
	    1)
		usage_error(arguments, "give only one of --stat, --name-status and --json");
	if (option_given(arguments, "stat"))
		return "--compact-summary";
	return option_given(arguments, "name-status") ? "--name-status" : "--patch";
}

static int run(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *format = choose_format(arguments);
	auto_project struct project project = {0};
	if (project_open(&project, endpoint, arguments, false, err) < 0 ||
	    changes_fetch(&project, err) < 0)
		return -1;
	if (option_given(arguments, "json"))
		return print_as_json(&project, err);
	struct git git = store_git(&project);
	git.on_output = print_lines;
	if (git_run(&git, err, "diff-tree", "-r", "--find-renames", format, project.base,
		    project.seen) < 0)
		return -1;
	return strcmp(format, "--patch") == 0 ? print_hidden_text(&project, err) : 0;
}

const struct command diff_command = {
	.name = "diff",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Show what was changed in a project's sandbox, and is not yet applied",
	.options = {{"stat", 0, NULL, "count the changed lines of each file"},
		    {"name-status", 0, NULL, "list the files, and what happened to each"},
		    SANDBOX_OPTION,
		    JSON_OPTION},
	.examples = {{"read the changes", "sandbar diff"},
		     {"only list them", "sandbar diff --stat work"}},
	.operands_max = 1,
	.run = run,
};
