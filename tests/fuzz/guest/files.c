/* What the guest's file methods parse. Each target takes some lines of text, and then a file. */
#include "guest/files/files.h"
#include "base/fd.h"
#include "base/utf8.h"
#include "guest/files/search/ignore.h"
#include "guest/files/search/wildcard.h"
#include "guest/files/text/lines.h"
#include "guest/files/text/substitute.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/guest/fake_job.h"

#include <fcntl.h>
#include <fnmatch.h>

static bool is_made_of(const char *text, const char *characters)
{
	return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

/* A pattern and a path. Within one name, libc is a second opinion. */
static void run_glob(struct input input)
{
	auto_free char *pattern = take_text(&input);
	auto_free char *path = take_text(&input);
	/* The operations take no longer ones. */
	pattern[strnlen(pattern, KIB)] = '\0';
	__attribute__((cleanup(glob_free))) struct glob glob;
	struct error err;
	if (glob_compile(&glob, pattern, &err) < 0)
		return;
	bool matches = glob_matches(&glob, path);
	if (is_made_of(pattern, "abc*?[]!") && is_made_of(path, "abc[]!"))
		CHECK(matches == (fnmatch(pattern, path, 0) == 0));

	auto_buf struct buf literal = {0};
	for (const char *at = path; *at != '\0'; at++)
		buf_printf(&literal, "%s%c", strchr("*?[\\", *at) != NULL ? "\\" : "", *at);
	if (path[0] != '/' && strstr(path, "//") == NULL)
		CHECK(wildcard_matches(buf_text(&literal), path));
}

/* A .gitignore. Its last rule has the last word. */
static void run_ignore(struct input input)
{
	auto_buf struct buf rules = {0};
	buf_append_text(&rules, "#\n");
	buf_append(&rules, input.data, input.length);
	buf_append_text(&rules, "\n!kept\n/gone\n");
	bool is_text = encoding_detect(rules.data, MIN(rules.length, SNIFF_BYTES)) == ENCODING_UTF8;
	fuzz_write_file(".gitignore", input_of(&rules));
	/* It keeps the rules of the directories above out. */
	fuzz_write_file(".git", input_of(&(struct buf){0}));

	static const char *const names[] = {"a/b/kept", "gone", "a/b.c", "a"};
	bool ignored[COUNT(names)];
	struct ignore ignore = {0};
	for (size_t i = 0; i < COUNT(names); i++) {
		auto_free char *path = mem_printf("%s/%s", fuzz_directory(), names[i]);
		ignored[i] = ignore_matches(&ignore, path, i == 3);
	}
	ignore_clear(&ignore);
	CHECK(!is_text || (!ignored[0] && ignored[1]));
}

/* A file, as grep reads it. */
static void run_lines(struct input input)
{
	auto_fd int fd = open(fuzz_write_file("file", input), O_RDONLY | O_CLOEXEC);
	struct lines lines = {0};
	lines_start(&lines, fd);
	for (uint64_t number = 1; lines_next(&lines); number++) {
		CHECK(lines.number == number && number <= input.length);
		CHECK(utf8_is_valid(lines.text, lines.length));
		CHECK(memchr(lines.text, '\n', lines.length) == NULL);
	}
	lines_free(&lines);
}

/* In the two texts, a tab stands for a line feed. */
static char *take_edit_text(struct input *input)
{
	char *text = take_text(input);
	for (char *tab = text; (tab = strchr(tab, '\t')) != NULL;)
		*tab = '\n';
	return text;
}

/* The old text, the new, and a file. In plain UTF-8, an edit is no more than a replacement. */
static void run_edit(struct input input)
{
	struct substitution change = {.everywhere = take_byte(&input) % 2};
	auto_free char *old_text = take_edit_text(&input);
	auto_free char *new_text = take_edit_text(&input);
	if (!utf8_is_valid(old_text, strlen(old_text)) ||
	    !utf8_is_valid(new_text, strlen(new_text)))
		return;
	change.old_text = old_text;
	change.new_text = new_text;
	auto_document struct document document = {0};
	auto_buf struct buf edited = {0};
	struct error err;
	buf_append(&document.bytes, input.data, input.length);
	if (substitute(&document, &change, &edited, &err) < 0)
		return;
	CHECK(change.count == 1 || (change.everywhere && change.count > 1));
	if (document.encoding != ENCODING_UTF8 || !utf8_is_valid(input.data, input.length) ||
	    memchr(input.data, '\r', input.length) != NULL || strchr(old_text, '\r') != NULL)
		return;

	auto_buf struct buf expected = {0};
	const uint8_t *rest = input.data;
	const uint8_t *end = input.data + input.length;
	for (const uint8_t *found;
	     (found = memmem(rest, (size_t)(end - rest), old_text, strlen(old_text))) != NULL;
	     rest = found + strlen(old_text)) {
		buf_append(&expected, rest, (size_t)(found - rest));
		buf_append_text(&expected, new_text);
	}
	buf_append(&expected, rest, (size_t)(end - rest));
	CHECK(inputs_equal(input_of(&edited), input_of(&expected)));
}

/* Range, If-None-Match, and a file. The reply is the part of the file that its head names. */
static void run_range(struct input input)
{
	auto_free char *range = take_text(&input);
	auto_free char *etags = take_text(&input);
	auto_json json_t *args =
		json_pack("{s:s, s:s, s:s}", "path", fuzz_write_file("file", input), "range", range,
			  "if_none_match", etags);
	struct job job = {0};
	struct error err;
	auto_json json_t *result = args != NULL ? file_read(&job, args, &err) : NULL;
	auto_json json_t *head = job.head;
	auto_buf struct buf data = job.data;
	if (result == NULL) {
		CHECK(args == NULL || err.code == E_OUT_OF_RANGE);
		return;
	}
	size_t offset = (size_t)json_get_int(head, "offset", -1);
	size_t length = (size_t)json_get_int(head, "length", -1);
	CHECK(offset <= input.length && length <= input.length - offset);
	CHECK(inputs_equal(input_of(&data), (struct input){input.data + offset, length}));
	CHECK(json_get_bool(head, "partial") || json_get_bool(head, "unchanged") ||
	      length == input.length);
}

static const struct input glob_seeds[] = {
	SEED("./a/**/{b,c{d,e}}*.[!x-z[:digit:]]\\?\na/q/r/cd\xc3\xa9.c?"),
	SEED("*a[!b]?[]c]*\nbacc]a"),
	{0},
};

static const struct input ignore_seeds[] = {SEED("*.c \r\n!a/\n/a/**/b\\ \n\\#x\n"), {0}};

static const struct input line_seeds[] = {
	SEED("\xef\xbb\xbfone and more\r\ntw\xe9\n\nfour"),
	SEED("\xfe\xff\0a\0\r\xd8\x3d\xde\0\0\r"),
	{0},
};

static const struct input edit_seeds[] = {
	SEED("0two\tthree\n2\t\xc3\xa9\nzero\none two\nthree\n"),
	SEED("1\xc3\xa9\n\xe2\x82\xac\t\nz\xe9\r\nz\xe9\r\n"),
	SEED("0a\r\tb\n\xf0\x9f\x98\x80\n\xff\xfe"
	     "a\0\n\0b\0"),
	SEED("0  if (x)\tcall();\nn\nif (y)\n\tif (x) \n\tcall();\n"),
	SEED("0a\nb\na\na\n"),
	{0},
};

static const struct input range_seeds[] = {
	SEED("bytes=2-4\n\n0123456789"),
	SEED("bytes=-3\nW/\"a\", \"b\"\n0123456789"),
	SEED("bytes=10-\n*\n0123456789"),
	{0},
};

FUZZ_TARGET(glob, .run = run_glob, .short_run = 3000, .seeds = glob_seeds)
FUZZ_TARGET(ignore_file, .run = run_ignore, .short_run = 500, .seeds = ignore_seeds)
FUZZ_TARGET(file_lines, .run = run_lines, .short_run = 500, .seeds = line_seeds)
FUZZ_TARGET(file_edit, .run = run_edit, .short_run = 3000, .seeds = edit_seeds)
FUZZ_TARGET(file_range, .run = run_range, .short_run = 1500, .seeds = range_seeds,
	    .words = "9223372036854775807")
