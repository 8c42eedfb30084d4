/* What the CLI reads from git: settings, a patch, and two versions of a .gitignore. */
#include "base/fd.h"
#include "clients/cli/command.h"
#include "clients/cli/project/git_config.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/uncovered.h"
#include "tests/fuzz/client/fake_project.h"
#include "tests/fuzz/client/terminal.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "\1"

static char *take_without(struct input *input, const char *characters)
{
	char *text = take_text(input);
	text[strcspn(text, characters)] = '\0';
	return text;
}

/* The lines are a URL's user, password, host with path, and query. The rest is other settings. */
static void run_config(struct input input)
{
	static const char *const starts[] = {"https://" SECRET, "http://", "ssh://", "git+ssh://",
					     "helper::" SECRET};
	if (memchr(input.data, SECRET[0], input.length) != NULL)
		return;
	const char *start = starts[take_byte(&input) % COUNT(starts)];
	auto_free char *user = take_without(&input, ":@/");
	auto_free char *password = take_text(&input);
	auto_free char *place = take_text(&input);
	auto_free char *query = take_text(&input);
	auto_buf struct buf settings = {0};
	buf_printf(&settings, "remote.a.url\n%s%s:" SECRET "%s" SECRET "@%s?%s" SECRET "%c", start,
		   user, password, place, query, '\0');
	buf_printf(&settings, "remote.https://" SECRET "%s.url\na%c", place, '\0');
	buf_printf(&settings, "http.%s.extraheader\n" SECRET "%c", user, '\0');
	buf_append(&settings, input.data, input.length);
	buf_append(&settings, "\0user.name\nlast", sizeof "\0user.name\nlast");

	auto_buf struct buf pairs = {0};
	git_config_filter(&settings, &pairs);
	CHECK(memchr(pairs.data, SECRET[0], pairs.length) == NULL);
	CHECK(names_count(&pairs) % 2 == 0 &&
	      strcmp((char *)pairs.data + pairs.length - 5, "last") == 0);
}

static struct pieces *patch;

static void answer_with_patch(const struct git *git, const char *command)
{
	auto_buf struct buf unread = {0};
	for (struct input piece; git->on_output != NULL && pieces_next(patch, &piece);) {
		buf_append(&unread, piece.data, piece.length);
		git->on_output(&unread);
	}
}

static void show_patch(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct error err;
	patch = pieces;
	fake_git = answer_with_patch;
	terminal_capture(seen);
	CHECK(diff_command.run(&(struct arguments){0}, NULL, &err) == 0);
	terminal_release();
}

static size_t count_lines(struct input text)
{
	size_t count = 0;
	for (size_t i = 0; i < text.length; i++)
		count += text.data[i] == '\n';
	return count;
}

/* No line is hidden, and none can steer the terminal. */
static void run_diff(struct input input)
{
	auto_buf struct buf shown = read_any_split(input, show_patch, NULL);
	CHECK(count_lines(input_of(&shown)) == count_lines(input));
}

static struct input versions[2];

static void answer_with_rules(const struct git *git, const char *command)
{
	struct input rules = versions[strstr(command, "new") != NULL];
	buf_append(git->output, rules.data, rules.length);
}

/* As git decides, for rules that are plain names or "*". */
static bool ignores(struct input rules, const char *name)
{
	if (rules.length >= 3 && memcmp(rules.data, "\xef\xbb\xbf", 3) == 0)
		rules = (struct input){rules.data + 3, rules.length - 3};
	bool is_ignored = false;
	while (rules.length > 0) {
		auto_free char *rule = take_text(&rules);
		const char *pattern = rule + (rule[0] == '!');
		if (rule[0] != '#' && (strcmp(pattern, "*") == 0 ||
				       strcmp(pattern + (pattern[0] == '\\'), name) == 0))
			is_ignored = rule[0] != '!';
	}
	return is_ignored;
}

/* The old rules, a form feed, and the new. What was ignored is still, or a kept rule covers it. */
static void run_uncovered(struct input input)
{
	static const char *const names[] = {"a", "b", "#a", "!a"};
	versions[0] = take_until(&input, '\f');
	versions[1] = input;
	fake_git = answer_with_rules;
	struct change change = {".gitignore", {MODE_FILE, "old"}, {MODE_FILE, "new"}, TO_DO};
	struct error err;
	CHECK(uncovered_remember(&(struct project){.directory = "/a"}, (struct git){0},
				 &(struct changes){.items = &change, .count = 1}, &err) >= 0);
	auto_buf struct buf kept = {0};
	file_read_all(PROJECTS_DIRECTORY "/uncovered/a/.gitignore", &kept, MIB);
	for (size_t i = 0; i < COUNT(names); i++)
		CHECK(!ignores(versions[0], names[i]) || ignores(versions[1], names[i]) ||
		      ignores(input_of(&kept), names[i]));
}

static const struct input config_seeds[] = {
	SEED("\0me\np@ss\nhost/a.git\ntoken=\nbranch.b.remote\nme@host:a\0core.filemode\0a.b\nc"),
	SEED("\2me\n\n[::1]:22/a\n\nsubmodule.s.url\n../s"),
	{0},
};

static const struct input diff_seeds[] = {
	SEED("+\tone\r\n-\x1b[2K\r\xc2\x9b\xe2\x80\xae\xff\0\n\\ end"),
	{0},
};

static const struct input rule_seeds[] = {
	SEED("\xef\xbb\xbf#c\na\n!b\nb\n\\#a\f#c\nb\n!b\n\\#a"),
	SEED("*\n\f*\n!a\n!!a\n!#a\0\n"),
	{0},
};

FUZZ_TARGET(git_config, .run = run_config, .short_run = 2000, .seeds = config_seeds,
	    .words = "@ :// :: ? #")
FUZZ_TARGET(git_diff, .run = run_diff, .short_run = 1000, .seeds = diff_seeds)
FUZZ_TARGET(lost_rules, .run = run_uncovered, .short_run = 1000, .seeds = rule_seeds,
	    .words = "a\n b\n !a\n *\n !*\n \xef\xbb\xbf", .is_confined = true)
