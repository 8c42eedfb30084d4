/* From `git ls-files` to the files that go into a sandbox. An index may name anything, but each
 * file that is taken lies in the project, by no symbolic link and outside .git, and comes once. */
#include "clients/cli/project/listing.h"
#include "tests/fuzz/client/fake_project.h"
#include "tests/fuzz/disk.h"

#include <limits.h>
#include <sys/stat.h>

static struct input answers;

/* A form feed ends each repository's answer. A line is git's letter, and a name. */
static void answer(const struct git *git, const char *command)
{
	for (struct input lines = take_until(&answers, '\f'); lines.length > 0;) {
		auto_free char *line = take_text(&lines);
		if (strlen(line) > 1)
			buf_printf(git->output, "%c %s%c", line[0], line + 1, '\0');
	}
}

static void check_taken(const char *name)
{
	auto_free char *path = mem_printf(DESTINATION "/%s", name);
	struct stat status;
	CHECK(lstat(path, &status) == 0 && !S_ISDIR(status.st_mode));
	CHECK(strstr(path, "/.git/") == NULL);
	char real[PATH_MAX];
	*strrchr(path, '/') = '\0';
	CHECK(realpath(path, real) != NULL && strcmp(real, path) == 0);
}

static void run(struct input input)
{
	answers = input;
	fake_git = answer;
	disk_put_text(DESTINATION "/.git/config", "");
	disk_put_text(DESTINATION "/dir/.git/config", "");
	disk_furnish();
	struct error err;
	auto_listing struct listing listing = {0};
	auto_set struct map seen = {0};
	listing_read(&listing, &(struct project){.directory = DESTINATION}, &err);
	names_foreach (&listing.files, name) {
		check_taken(name);
		CHECK(!set_has(&seen, name));
		set_add(&seen, name);
	}
}

static const struct input seeds[] = {
	SEED("Mfile\nMfile\nHout\nHout/file\n?dir/\nHdir/file\nH../file\f?file\nH.git/config"),
	{0},
};

FUZZ_TARGET(git_listing, .run = run, .short_run = 300, .seeds = seeds,
	    .words = ARCHIVE_WORDS " .git/", .is_confined = true)
