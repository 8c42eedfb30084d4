#include "clients/cli/display.h"
#include "clients/cli/project/changes.h"
#include "clients/cli/project/project.h"

#include <stdio.h>
#include <string.h>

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

static const char *choose_format(const struct arguments *arguments)
{
	if (option_given(arguments, "stat") && option_given(arguments, "name-status"))
		usage_error(arguments, "give either --stat or --name-status");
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
	struct git git = store_git(&project);
	git.on_output = print_lines;
	return git_run(&git, err, "diff-tree", "-r", "--find-renames", format, project.base,
		       project.seen);
}

const struct command diff_command = {
	.name = "diff",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Show what was changed in a project's sandbox, and is not yet applied",
	.options = {{"stat", 0, NULL, "count the changed lines of each file"},
		    {"name-status", 0, NULL, "list the files, and what happened to each"},
		    SANDBOX_OPTION},
	.operands_max = 1,
	.run = run,
};
