/* An export of a hostile sandbox's files. Any tar can unpack the result without leaving its folder.
 * The input is the sandbox's answers, with a form feed after each. */
#include "base/fd.h"
#include "base/map.h"
#include "base/tar/reader.h"
#include "clients/cli/download.h"
#include "clients/cli/export/parts.h"
#include "clients/cli/wait.h"
#include "tests/fuzz/client/terminal.h"
#include "tests/fuzz/disk.h"

#define EXPORT "/export.tar"
#define FILES "top/files/"

static struct input answers;

int interrupt_pending(void)
{
	return 0;
}

char *remote_route(const struct remote *remote, const char *route, const char *path)
{
	return mem_strdup(path);
}

/* Each line is a letter for the type, a path, a space, and a link's target. */
json_t *api_list(struct endpoint *endpoint, const char *path, struct error *err)
{
	json_t *items = json_array();
	for (struct input answer = take_until(&answers, '\f'); answer.length > 0;) {
		struct input line = take_line(&answer);
		uint8_t letter = take_byte(&line);
		const char *type = letter == 'd' ? "directory" : letter == 'l' ? "symlink" : "file";
		struct input name = take_until(&line, ' ');
		json_array_append_new(items,
				      json_pack("{s:s, s:o, s:o}", "type", type, "path",
						json_from_bytes(name.data, name.length), "target",
						json_from_bytes(line.data, line.length)));
	}
	return items;
}

json_t *api_call(struct endpoint *endpoint, const struct api_request *request, struct error *err)
{
	auto_json json_t *items = api_list(endpoint, request->path, err);
	fail(err, E_NOT_FOUND, "no such file");
	return json_incref(json_array_get(items, 0));
}

/* A try is 'r' if another follows it, a byte for how much is cut off, and an archive. */
int download_run(const struct download *download, struct error *err)
{
	for (bool repeats = true; repeats;) {
		struct input answer = take_until(&answers, '\f');
		repeats = take_byte(&answer) == 'r';
		size_t cut = 16 * take_byte(&answer);
		auto_buf struct buf archive = archive_from_lines(answer);
		free(download->begin(download->context));
		if (download->take(download->context, archive.data,
				   archive.length - MIN(cut, archive.length), err) < 0)
			return -1;
	}
	return 0;
}

static bool is_top_of_tree(const char *name)
{
	auto_free char *word = mem_printf(" %s ", name + strlen(FILES));
	return strstr(" workspace home/user root tmp var/tmp ", word) != NULL;
}

/* It lies in a directory of the archive, and only a file may come again, as a file. */
static int check_entry(void *context, const struct tar_header *entry, struct error *err)
{
	static char directory, file, link;
	struct map *seen = context;
	CHECK(entry->type == TAR_FILE || entry->type == TAR_DIRECTORY ||
	      entry->type == TAR_SYMLINK);
	CHECK((entry->mode & ~0777U) == 0 && text_starts_with(entry->name, FILES));
	char *kind = entry->type == TAR_FILE      ? &file
		     : entry->type == TAR_SYMLINK ? &link
						  : &directory;
	auto_free char *name = strndup(entry->name, strlen(entry->name) - (kind == &directory));
	const char *slash = strrchr(name, '/');
	CHECK(slash[1] != '\0' && strcmp(slash, "/.") != 0 && strcmp(slash, "/..") != 0);
	CHECK(is_top_of_tree(name) || map_get(seen, name, (size_t)(slash - name)) == &directory);
	const char *earlier = map_get(seen, TEXT_KEY(name));
	CHECK(earlier == NULL || (earlier == &file && kind == &file));
	map_put(seen, TEXT_KEY(name), kind);
	return 0;
}

static int skip_content(void *context, const void *data, size_t length, struct error *err)
{
	return 0;
}

static int skip_end(void *context, const struct tar_header *entry, struct error *err)
{
	return 0;
}

static void run(struct input input)
{
	answers = input;
	struct error err;
	auto_buf struct buf shown = {0};
	auto_archive struct archive archive;
	terminal_capture(&shown);
	CHECK(archive_open(&archive, EXPORT, "top", &err) == 0 &&
	      export_files(&archive, &(struct remote){0}, NULL, &err) == 0 &&
	      archive_commit(&archive, &err) == 0);
	terminal_release();

	static const struct tar_visitor visitor = {check_entry, skip_content, skip_end};
	struct map seen = {0};
	struct tar_reader reader = {.visitor = &visitor, .context = &seen};
	auto_buf struct buf written = {0};
	CHECK(file_read_all(EXPORT, &written, 4 * MIB) == 0 &&
	      tar_read(&reader, written.data, written.length, &err) == 0 &&
	      tar_read_end(&reader, true, &err) == 0);
	tar_reader_free(&reader);
	map_clear(&seen);
}

static const struct input seeds[] = {
	SEED("d/workspace\f.\0005wworkspace/\n0wworkspace/a text\n2wworkspace/l /\n"
	     "0wworkspace/l/b x\f\fl/home/user /etc\ff/root\f.\0000wroot text"),
	SEED("d/w\fr\1405wworkspace/\n0wworkspace/a text\f.\0005wworkspace/\n0wworkspace/a text"),
	SEED("d/w\f.\377\fd/w/a\nl/w/b /\nf/w/c\nl/w/.. x\f.\0005wa/\n1wa/h /etc\f\f.\1400wc text"),
	{0},
};

FUZZ_TARGET(export_files, .run = run, .short_run = 1000, .seeds = seeds,
	    .words = "/.. /. workspace/ \f \xef\xbf\xbd"
		     "2f \xef\xbf\xbd"
		     "00",
	    .is_confined = true)
