/* The guest's file methods, with any arguments that the server lets through. One that reads or
 * fails changes no file, and one that succeeds has done what it says. */
#include "base/fd.h"
#include "base/tar/reader.h"
#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/search/regex.h"
#include "sessions/api.h"
#include "sessions/validate.h"
#include "tests/fuzz/disk.h"
#include "tests/fuzz/guest/fake_job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#define BODY "new"
#define LINES "a\nb\nab\nc\nd\ne\na\n"

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...);

/* A nameless file gets its name by way of /proc, which a confined target lacks. */
int __wrap_open(const char *path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if ((flags & O_TMPFILE) != O_TMPFILE)
		return __real_open(path, flags, mode);
	errno = EOPNOTSUPP;
	return -1;
}

/* Patterns are PCRE2's to parse, and their alarm would replace libFuzzer's. */
static const char *wanted_text;

int regex_compile(const char *pattern, struct regex_options options, struct error *err)
{
	wanted_text = pattern;
	return 0;
}

int regex_match(const char *line, size_t length, size_t *start, struct error *err)
{
	const char *found = memmem(line, length, wanted_text, strlen(wanted_text));
	*start = found != NULL ? (size_t)(found - line) : 0;
	return found != NULL;
}

bool regex_time_is_up(void)
{
	return false;
}

struct outcome {
	json_t *args;
	json_t *result;
	struct job job;
	char *path;      /* as asked for, or the place that is moved */
	struct stat was; /* what that was */
};

static void check_described(const json_t *info)
{
	struct stat status;
	auto_free char *path = name_from_args(info, "path");
	CHECK(lstat(path, &status) == 0 && status.st_size == json_get_int(info, "size", -1));
}

static void check_stat(struct outcome *outcome)
{
	check_described(outcome->result);
}

static void check_glob(struct outcome *outcome)
{
	const json_t *items = json_object_get(outcome->result, "items");
	CHECK((int64_t)json_array_size(items) <= json_get_int(outcome->args, "limit", INT64_MAX));
	for (size_t i = 0; i < json_array_size(items); i++)
		check_described(json_array_get(items, i));
}

/* The pages add up to the whole. */
static void check_list(struct outcome *outcome)
{
	struct error err;
	check_glob(outcome);
	auto_json json_t *args = json_copy(outcome->args);
	json_object_del(args, "limit");
	auto_json json_t *whole = file_list(NULL, args, &err);
	auto_json json_t *items = json_copy(json_object_get(outcome->result, "items"));
	json_t *cursor = json_object_get(outcome->result, "next_cursor");
	if (json_is_string(cursor)) {
		json_object_set(args, "cursor", cursor);
		auto_json json_t *rest = file_list(NULL, args, &err);
		json_array_extend(items, json_object_get(rest, "items"));
	}
	CHECK(json_equal(items, json_object_get(whole, "items")));
}

/* Each line is the file's own, and comes once. */
static void check_grep(struct outcome *outcome)
{
	int64_t matches = 0;
	size_t index;
	const json_t *item, *last = NULL;
	json_array_foreach (json_object_get(outcome->result, "items"), index, item) {
		if (json_object_get(item, "count") != NULL)
			continue;
		auto_free char *path = name_from_args(item, "path");
		auto_buf struct buf content = {0};
		CHECK(file_read_all(path, &content, KIB) == 0);
		struct input rest = input_of(&content);
		for (int64_t line = 1; line < json_get_int(item, "line", 0); line++)
			take_line(&rest);
		auto_free char *text = take_text(&rest);
		CHECK(json_text_is(item, "text", text));
		CHECK(json_get_bool(item, "match") == (strstr(text, wanted_text) != NULL));
		CHECK(!json_text_is(last, "path", json_get_text(item, "path", "")) ||
		      json_get_int(last, "line", 0) < json_get_int(item, "line", 0));
		matches += json_get_bool(item, "match");
		last = item;
	}
	CHECK(matches <= json_get_int(outcome->args, "limit", INT64_MAX));
}

static int check_entry(void *context, const struct tar_header *entry, struct error *err)
{
	auto_free char *framed = mem_printf("/%s/", entry->name);
	CHECK(entry->name[0] != '/' && strstr(framed, "/../") == NULL);
	return 0;
}

static int skip_content(void *context, const void *data, size_t length, struct error *err)
{
	return 0;
}

static void check_archive(struct outcome *outcome)
{
	static const struct tar_visitor visitor = {check_entry, skip_content, check_entry};
	struct tar_reader reader = {.visitor = &visitor};
	struct error err;
	CHECK(tar_read(&reader, outcome->job.data.data, outcome->job.data.length, &err) == 0 &&
	      tar_read_end(&reader, true, &err) == 0);
	tar_reader_free(&reader);
}

static void check_write(struct outcome *outcome)
{
	struct stat status;
	char written[sizeof BODY] = "";
	auto_fd int fd = open(outcome->path, O_RDONLY | O_CLOEXEC);
	CHECK(fd >= 0 && fstat(fd, &status) == 0);
	CHECK(status.st_size == json_get_int(outcome->result, "size", -1));
	off_t end = status.st_size - (off_t)strlen(BODY);
	off_t offset = json_get_int(outcome->args, "offset",
				    json_get_bool(outcome->args, "append") ? end : 0);
	CHECK(pread(fd, written, strlen(BODY), offset) > 0 && strcmp(written, BODY) == 0);
}

static void check_edit(struct outcome *outcome)
{
	auto_buf struct buf content = {0};
	CHECK(file_read_all(outcome->path, &content, MIB) == 0);
	CHECK((int64_t)content.length == json_get_int(outcome->result, "size", -1));
}

static void check_mkdir(struct outcome *outcome)
{
	struct stat status;
	CHECK(stat(outcome->path, &status) == 0 && S_ISDIR(status.st_mode));
}

static void check_gone(struct outcome *outcome)
{
	struct stat status;
	CHECK(lstat(outcome->path, &status) < 0);
}

static void check_move(struct outcome *outcome)
{
	struct stat status;
	auto_free char *path = name_from_args(outcome->result, "path");
	CHECK(lstat(path, &status) == 0 && status.st_ino == outcome->was.st_ino);
}

static const struct method {
	const char *operation;
	job_fn *run;
	void (*check)(struct outcome *outcome);
	bool changes_files;
} methods[] = {
	{"statFile", file_stat, check_stat, false},
	{"listFiles", file_list, check_list, false},
	{"globFiles", file_glob, check_glob, false},
	{"grepFiles", file_grep, check_grep, false},
	{"readArchive", archive_read, check_archive, false},
	{"writeFile", file_write, check_write, true},
	{"editFile", file_edit, check_edit, true},
	{"makeDirectory", file_mkdir, check_mkdir, true},
	{"moveFile", file_move, check_move, true},
	{"deleteFile", file_delete, check_gone, true},
};

/* Each line is a name, a space, and a value, which gets the type that the schema gives it. */
static json_t *take_arguments(struct input *input, const json_t *schema)
{
	json_t *args = json_pack("{s:s}", "sandbox", "box");
	while (input->length > 0) {
		struct input line = take_line(input);
		auto_free char *name = input_text(take_until(&line, ' '));
		auto_free char *text = input_text(line);
		const json_t *member =
			api_resolve(json_object_get(json_object_get(schema, "properties"), name));
		if (json_text_is(member, "type", "integer"))
			json_object_set_new(args, name, json_integer(strtoll(text, NULL, 10)));
		else if (json_text_is(member, "type", "boolean"))
			json_object_set_new(args, name, json_true());
		else if (member != NULL)
			json_object_set_new(args, name, json_from_bytes(line.data, line.length));
	}
	return args;
}

static void call(const struct method *method, json_t *args)
{
	struct error err;
	struct outcome outcome = {.args = args, .job.body = BODY};
	outcome.path = path_from_args(args, method->run == file_move ? "from" : "path", &err);
	if (outcome.path != NULL)
		lstat(outcome.path, &outcome.was);
	auto_buf struct buf before =
		method->changes_files ? disk_describe_files() : disk_describe(NULL);
	outcome.result = method->run(&outcome.job, args, &err);
	if (outcome.result != NULL)
		method->check(&outcome);
	if (!method->changes_files)
		disk_check_same(&before, NULL);
	else if (outcome.result == NULL)
		disk_check_same_files(&before);
	disk_check_no_temporary();
	json_decref(outcome.result);
	json_decref(outcome.job.head);
	buf_free(&outcome.job.data);
	free(outcome.path);
}

/* A digit for the method, and its arguments. */
static void run(struct input input)
{
	struct error err;
	CHECK(api_document() != NULL || api_load(&err) == 0);
	const struct method *method = &methods[(uint8_t)(take_byte(&input) - '0') % COUNT(methods)];
	const json_t *schema = api_find(method->operation)->arguments;
	auto_json json_t *args = take_arguments(&input, schema);
	if (validate(schema, args, &err) < 0)
		return;
	disk_put_text(DESTINATION "/dir/\xff.c", LINES);
	disk_put_text(DESTINATION "/dir.c", LINES);
	disk_put_text(DESTINATION "/.gitignore", "file\n");
	disk_furnish();
	CHECK(chdir(DESTINATION) == 0);
	call(method, args);
}

static const struct input seeds[] = {
	SEED("0path out/../home/to/up\nfollow"),
	SEED("1path .\ndepth 3\nlimit 2\ncursor dir\nskip_ignored"),
	SEED("2pattern dir/*.c\nlimit 1\nsort modified"),
	SEED("2path /\npattern **/\ninclude_ignored"),
	SEED("3pattern a\ncontext 1\nlimit 4\nglob *.c"),
	SEED("3pattern b\npath dir.c\nfiles_only\nglob !/home/**"),
	SEED("4path dir\nname top"),
	SEED("5path a/b\nmode 600\nif_none_match *"),
	SEED("5path shared\nappend\nif_match *"),
	SEED("5path out/file\noffset 9\nmode 600\nkeep_mode"),
	SEED("6path dir.c\nold_string a\nnew_string xy\nreplace_all"),
	SEED("7path a/b\nmode 700"),
	SEED("8from dir\nto a/b/"),
	SEED("8from file\nto shared\noverwrite"),
	SEED("9path dir\nrecursive"),
	SEED("9path out"),
	{0},
};

FUZZ_TARGET(file_methods, .run = run, .short_run = 600, .seeds = seeds,
	    .words = ARCHIVE_WORDS " /.. \xef\xbf\xbd"
				   "ff \xef\xbf\xbd"
				   "2f 9223372036854775807",
	    .is_confined = true)
