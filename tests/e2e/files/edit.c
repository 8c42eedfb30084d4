/* Editing files as people really save them. */
#include "tests/e2e/files/helpers.h"

static json_t *change(const char *path, const char *old_text, const char *new_text)
{
	return pack("{s:s, s:s, s:s}", "path", path, "old_string", old_text, "new_string",
		    new_text);
}

static struct reply *edit(const char *path, const char *old_text, const char *new_text)
{
	return api("POST", FILES "/edit", .json = change(path, old_text, new_text));
}

struct bytes {
	const char *data;
	size_t length;
};
#define BYTES(literal)                                                                             \
	{                                                                                          \
		literal, sizeof(literal) - 1                                                       \
	}

E2E(file_edit, changes_only_the_bytes_asked_for)
{
	static const struct {
		struct bytes before;
		const char *old_text, *new_text;
		struct bytes after;
	} cases[] = {
		{BYTES("a\nb"), "b", "c\nd", BYTES("a\nc\nd")},
		{BYTES("all"), "all", "", BYTES("")},
		{BYTES("a\r\nb\r\nc\r\n"), "a\nb", "x\ny\nz", BYTES("x\r\ny\r\nz\r\nc\r\n")},
		{BYTES("a\r\nb"), "b", "b\nc", BYTES("a\r\nb\r\nc")},
		{BYTES("a\r\nb\r\n"), "a", "x\r\ny", BYTES("x\r\ny\r\nb\r\n")},
		{BYTES("a\r\nb\r\n"), "\nb", "", BYTES("a\r\n")},
		{BYTES("a\rb\r"), "a\nb", "a\nx\nb", BYTES("a\rx\rb\r")},
		/* Mixed line ends, and carriage returns that are spelled out. */
		{BYTES("a\r\nb\nc\r\nd\n"), "a\nb\nc\nd", "A\nb\nc\nD", BYTES("A\r\nb\nc\r\nD\n")},
		{BYTES("a\nb\r\nc\n"), "b", "x\ny", BYTES("a\nx\r\ny\r\nc\n")},
		{BYTES("a\r\nb\r\n"), "a\r\n", "a\n", BYTES("a\nb\r\n")},
		{BYTES("a\nb\n"), "a\r\nb", "x\r\ny", BYTES("x\ny\n")},
		{BYTES("1\r2\nb\n"), "b", "x\ny", BYTES("1\r2\nx\ny\n")},
		/* A BOM, Latin-1, and both it and UTF-8. */
		{BYTES("\xef\xbb\xbfx\n"), "x", "\xc3\xa9", BYTES("\xef\xbb\xbf\xc3\xa9\n")},
		{BYTES("\xe9 \x81\n"), "\xc3\xa9", "\xc3\xa8\xe2\x82\xac",
		 BYTES("\xe8\x80 \x81\n")},
		{BYTES("1\xe9 2\xc3\xbc\xc3\xbc"), "1\xc3\xa9 2", "3\xc3\xa9 \xc3\xb6",
		 BYTES("3\xe9 \xc3\xb6\xc3\xbc\xc3\xbc")},
		/* UTF-16, with a lone surrogate and half a unit, and without a BOM. */
		{BYTES("\xff\xfex\0\r\0\n\0\0\xd8y\0!"), "x\n", "\xf0\x9f\x98\x80\n\xc3\xa9\n",
		 BYTES("\xff\xfe\x3d\xd8\0\xde\r\0\n\0\xe9\0\r\0\n\0\0\xd8y\0!")},
		{BYTES("\xfe\xff\0x\x20\xac"), "\xe2\x82\xac", "y", BYTES("\xfe\xff\0x\0y")},
		{BYTES("x\0y\0\n\0"), "y", "z", BYTES("x\0z\0\n\0")},
	};
	start_box_with("true");
	for (size_t i = 0; i < COUNT(cases); i++) {
		api("PUT", FILES "?path=f", .body = cases[i].before.data,
		    .body_length = cases[i].before.length);
		check_status(text("case %zu", i), edit("f", cases[i].old_text, cases[i].new_text),
			     200);
		check_bytes(text("case %zu", i), &api_get(FILES "?path=f")->body,
			    cases[i].after.data, cases[i].after.length);
	}
}

E2E(file_edit, a_failure_says_where_to_look)
{
	start_box_with("printf 'int main(void)\\r\\n{\\r\\n\\treturn "
		       "count;\\r\\n}\\r\\nx\\r\\nx\\r\\naaa caf\\xe9' >f; "
		       "cp f original; : >empty; mkfifo pipe; truncate -s 9G huge; head -c 99 "
		       "/dev/zero >binary");
	assert_error(edit("f", "x\n", "y"), 409, "conflict", "2 times, at lines 5, 6");
	assert_error(edit("f", "aa", "b"), 409, "conflict", "2 times");
	assert_error(edit("f", "    return count;", "y"), 409, "conflict",
		     "line 3: \"\\treturn count;\"");
	assert_error(edit("f", "int main(void)\n{\n\treturn 0;", "y"), 409, "conflict", "line 3");
	box_output("printf 'one \\ntwo \\n' >blanks");
	assert_error(edit("blanks", "one\ntwo", "y"), 409, "conflict", "line 1: \"one \"");
	assert_error(edit("f", "qqqq", "y"), 409, "conflict", "no line is like it");
	assert_error(edit("empty", "q", "y"), 409, "conflict", "not there");
	assert_error(edit("f", "count", "\xe2\x86\x92"), 400, "invalid_request", "Latin-1");
	assert_error(edit("f", "count", "count"), 400, "invalid_request", "differ");
	assert_error(edit("pipe", "a", "b"), 400, "invalid_request", "FIFO");
	assert_error(edit("huge", "a", "b"), 413, "too_large", "sed");
	assert_error(edit("binary", "a", "b"), 400, "invalid_request", "not text");
	assert_status(api("POST", FILES "/edit", .json = change("f", "count", "y"),
			  .headers = LIST("If-Match: \"0\"")),
		      412);
	box_output("cmp f original");

	struct reply *all = api_post(FILES "/edit", "{s:s, s:s, s:s, s:b}", "path", "f",
				     "old_string", "x", "new_string", "xx\ny", "replace_all", true);
	assert_number(int_of(all, "replacements"), 2);
	assert_number(int_of(all, "line"), 5);
	assert_text(box_output("sed -n 5,8p f"), text_repeat("xx\r\ny\r\n", 2));
	assert_text(text_of(all, "etag"), reply_header(api_get(FILES "?path=f"), "ETag"));
}

E2E(file_edit, concurrent_edits_by_any_name_all_count)
{
	start_box_with(
		"mkdir d; seq -f '<%g>' 0 39 >d/f; chmod 750 d/f; ln -s d/f link; ln -s d alias");
	static const char *const names[] = {"d/f", "link", "alias/f", "/workspace/d/../d//f"};
	struct api_call *calls[40];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = api_begin(
			"POST", FILES "/edit",
			.json = change(names[i % COUNT(names)], text("<%zu>", i), text("%zu", i)));
	for (size_t i = 0; i < COUNT(calls); i++)
		assert_status(api_finish(calls[i]), 200);
	assert_text(box_output("seq 0 39 | cmp - d/f && ls -A d; stat -c %a d/f; readlink link"),
		    "f\n750\nd/f\n");
}
