/* `sandbar apply`, from git's list of a hostile sandbox's changes to the user's files. */
#include "base/fd.h"
#include "base/tree.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/place.h"
#include "clients/cli/project/plan.h"
#include "tests/fuzz/client/fake_project.h"
#include "tests/fuzz/client/terminal.h"
#include "tests/fuzz/disk.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define MODE_SUBMODULE 0160000
#define CHANGES_MAX 16
/* Of the files that disk_furnish makes. */
#define OLD_OID "489ce0f857e7634a0eb9f328265a3e91fad49f61"
#define NO_OID "0000000000000000000000000000000000000000"

static struct input lines;
/* A new object's id is its place here. */
static struct input contents[CHANGES_MAX];

/* Each line is the old and the new mode as digits, a path, a space, and the new content. */
static void list_changes(struct buf *out)
{
	static const unsigned modes[] = {0, MODE_FILE, MODE_PROGRAM, MODE_LINK, MODE_SUBMODULE, 0};
	for (size_t i = 0; i < CHANGES_MAX && lines.length > 0; i++) {
		struct input line = take_line(&lines);
		unsigned old = modes[take_byte(&line) % COUNT(modes)];
		unsigned new = modes[take_byte(&line) % COUNT(modes)];
		auto_free char *path = input_text(take_until(&line, ' '));
		contents[i] = line;
		buf_printf(out, ":%06o %06o %s %040zu M%c%s%c", old, new,
			   old != 0 ? OLD_OID : NO_OID, i, '\0', path, '\0');
	}
}

/* Each entry is "MODE OID\tNAME". */
static void check_out(const struct git *git)
{
	for (struct input entries = input_of(git->input); entries.length > 0;) {
		auto_free char *entry = take_text(&entries);
		char *rest;
		unsigned long mode = strtoul(entry, &rest, 8);
		struct input content = contents[strtoul(rest, &rest, 10)];
		auto_free char *path = mem_printf("%s/%s", git->directory, rest + 1);
		auto_free char *target = input_text(content);
		if (mode == MODE_LINK)
			symlink(target, path);
		else
			disk_put(path, content);
	}
}

static void name_ignored(const struct git *git)
{
	names_foreach (git->input, path)
		if (strstr(path, ".env") != NULL)
			names_add(git->output, path);
}

static void answer(const struct git *git, const char *command)
{
	if (strstr(command, "--find-renames") != NULL)
		buf_append(git->output, "R100\0file\0.env", sizeof "R100\0file\0.env");
	else if (text_starts_with(command, "diff-tree "))
		list_changes(git->output);
	else if (text_starts_with(command, "checkout-index "))
		check_out(git);
	else if (text_starts_with(command, "check-ignore "))
		name_ignored(git);
}

static void check_unchanged(const char *path)
{
	auto_buf struct buf content = {0};
	CHECK(file_read_all(path, &content, KIB) == 0 && strcmp(buf_text(&content), "mine") == 0);
}

/* No link leads out or into .git, and git finds no new settings to obey. */
static void check_entry(const FTSENT *entry)
{
	const char *path = entry->fts_path;
	if (path_is_within(path, DESTINATION "/.git")) {
		CHECK(entry->fts_level == 1 || strcmp(path, DESTINATION "/.git/config") == 0);
		return;
	}
	CHECK(strcasecmp(entry->fts_name, ".git") != 0);
	auto_fd int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	CHECK(directory < 0 || !is_git_directory(directory));
	char real[PATH_MAX];
	if (entry->fts_info == FTS_SL && realpath(path, real) != NULL)
		CHECK(path_is_within(real, DESTINATION) &&
		      !path_is_within(real, DESTINATION "/.git"));
}

static bool apply(struct project *project, struct listing *listing)
{
	struct error err;
	auto_changes struct changes changes = {0};
	auto_fd int top = open(DESTINATION, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (changes_list(&changes, project, &err) < 0 ||
	    plan_changes(&changes, project, listing, top, &err) < 0)
		return false;
	for (size_t i = 0; i < changes.count; i++)
		if (changes.items[i].verdict == REFUSED)
			return false;
	return place_changes(&changes, project, top, false, &err) == 0;
}

static void run(struct input input)
{
	lines = input;
	fake_git = answer;
	disk_put_text(DESTINATION "/.git/config", "mine");
	disk_put_text(DESTINATION "/.env", "mine");
	disk_put_text(DESTINATION "/edited", "mine");
	disk_furnish();
	/* With these, any link might lead out. */
	CHECK(unlink(DESTINATION "/out") == 0 && unlink(DESTINATION "/up") == 0);
	struct listing listing = {0};
	buf_append(&listing.files, "file\0dir/file\0edited", sizeof "file\0dir/file\0edited");
	struct buf outside = disk_describe(DESTINATION);
	auto_buf struct buf files = disk_describe_files();

	auto_buf struct buf shown = {0};
	terminal_capture(&shown);
	bool is_applied =
		apply(&(struct project){.directory = DESTINATION, .scratch = ""}, &listing);
	terminal_release();
	buf_free(&listing.files);

	disk_check_same(&outside, DESTINATION);
	if (!is_applied)
		disk_check_same_files(&files);
	disk_check_no_temporary();
	check_unchanged(DESTINATION "/.git/config");
	check_unchanged(DESTINATION "/.env");
	check_unchanged(DESTINATION "/edited");
	auto_tree FTS *tree = tree_open(DESTINATION, false);
	for (const FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		check_entry(entry);
}

static const struct input seeds[] = {
	SEED("12file new\n10dir/file\n01dir new\n03a/b/link ../../file"),
	SEED("10file\n01file/a new\n03l .\n03dir/l ../l"),
	SEED("03l dir\n01l/a new"),
	SEED("03dir/l ../.."),
	SEED("03l .git"),
	SEED("01x/HEAD a\n01x/objects/a a\n01x/refs/a a"),
	SEED("01.GIT./hooks/a a\n11edited new\n01.env new\n04module\n01../file a"),
	SEED("10file\n01a.env new"),
	{0},
};

FUZZ_TARGET(apply_changes, .run = run, .short_run = 400, .seeds = seeds,
	    .words = "../ ./ / .git /commondir dir/ file edited \x1b", .is_confined = true)
