#include "server/egress/intercept/frames.h"
#include "sessions/secrets/scope.h"
#include "tests/support/scratch.h"

#include <sys/param.h>

static bool prefix_covers(const char *prefix, const char *path)
{
	auto_json json_t *definition = json_pack("{s:[{s:s}]}", "rules", "path_prefix", prefix);
	return scope_has_request(definition,
				 &(struct scoped_request){.method = "GET", .path = path});
}

Test(secrets, a_prefix_covers_whole_segments_and_nothing_that_could_climb)
{
	static const char *const covered[][2] = {
		{"/", "/"},         {"/a", "/a"},       {"/a", "/a?b=/../"}, {"/a/", "/a/"},
		{"/a", "/a/b%2Fc"}, {"/a", "/a/x...y"}, {"/*/b", "/a/b/c"},  {"/a%2Fb", "/a%2Fb/c"},
	};
	static const char *const not_covered[][2] = {
		{"/a", "/ab"},
		{"/a/", "/a"},
		{"/a", "/b/a"},
		{"/a", "//a"},
		{"/a", "/a/.."},
		{"/a", "/a/%2E./b"},
		{"/a", "/a/b%2f..%2f"},
		{"/a", "/a/b\\..\\"},
		{"/a", "/a/..;/b"},
		{"/a", "/a/%252e%252e"},
		{"/a", "/a/%c0%ae%c0%ae"},
		{"/a", "/a/.%09./b"},
		{"/a", "/a/%u002e"},
		{"/a", "/a%2Fb"},
		{"/*/b", "//b"},
		{"/*/b", "/./b"},
		{"/*/b", "/x%2Fy/b"},
		{"/*/b", "/x#/b"},
		{"/*/b", "/x?/b"},
		{"/a/b", "/a"},
	};
	for (size_t i = 0; i < COUNT(covered); i++)
		require(prefix_covers(covered[i][0], covered[i][1]), "%s", covered[i][1]);
	for (size_t i = 0; i < COUNT(not_covered); i++)
		require(!prefix_covers(not_covered[i][0], not_covered[i][1]), "%s",
			not_covered[i][1]);
}

static bool counts_as_get(const char *path)
{
	auto_json json_t *definition = json_pack("{s:[{s:[s]}]}", "rules", "methods", "GET");
	return scope_has_request(definition,
				 &(struct scoped_request){.method = "GET", .path = path});
}

Test(secrets, a_query_that_overrides_the_method_matches_no_method)
{
	static const char *const plain[] = {"/_method=PUT",   "/?",          "/?method=PUT",
					    "/?a=_method&&b", "/?_methods=", "/?pay_method=100%"};
	static const char *const overriding[] = {
		"/?_method=PUT", "/?a&_METHOD=PUT", "/?%5Fm%65thod=PUT", "/?a=1;_method=PUT",
		"/?.method=PUT", "/?+_method=PUT",  "/?_method[]=PUT",   "/?_method%00=PUT"};
	for (size_t i = 0; i < COUNT(plain); i++)
		require(counts_as_get(plain[i]), "%s", plain[i]);
	for (size_t i = 0; i < COUNT(overriding); i++)
		require(!counts_as_get(overriding[i]), "%s", overriding[i]);
}

static const char *redact(const char *value, const char *input, size_t piece, bool ends)
{
	struct redactor redactor = {0};
	auto_buf struct buf out = {0};
	redactor_add(&redactor, value);
	for (size_t at = 0; at < strlen(input); at += piece)
		redactor_pass(&redactor, input + at, MIN(piece, strlen(input) - at), &out);
	if (ends)
		redactor_end(&redactor, &out);
	redactor_free(&redactor);
	return text("%s", buf_text(&out));
}

Test(secrets, are_masked_however_the_stream_is_cut)
{
	static const char *const cases[][3] = {
		{"Bearer abcabc", "ababcabcabc abcab", "ab********* abcab"},
		{"ab/cd+ef", "ab\\/cd+ef ab%2fcd%2bef ab/cd%2Bef",
		 "********* ************ **********"},
		{"Basic dXNlcjpwYXNzd29yZA==", "user:password dXNlcjpwYXNzd29yZA==",
		 "user:******** ********************"},
		{"a+b/c&d=", "a\\u002Bb/c\\u0026d= a+b/c\\u0026d\\u003d a+b/c\\u0026d=",
		 "****************** ****************** *************"},
		{"Basic dGhlLWtleTo=", "the-key:", "*******:"},
		{"Token token=\"0123456789abcdef\"", "[0123456789abcdef]", "[****************]"},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		for (size_t piece = 1; piece <= strlen(cases[i][1]); piece++)
			assert_text(redact(cases[i][0], cases[i][1], piece, true), cases[i][2]);
}

Test(secrets, a_right_guess_is_held_back_like_a_wrong_one)
{
	assert_text(redact("abcdefgh", "guess abc", 1, false), "guess ");
	assert_text(redact("abcdefgh", "guess xyz", 1, false), "guess ");
	assert_text(redact("abcdefgh", "data: abc\n\n", 1, false), "data: abc\n\n");
}

Test(secrets, are_masked_across_websocket_frames)
{
	static const char frames[] = "\x01\x03"
				     "abc"
				     "\x89\x06"
				     "abcdef"
				     "\x00\x7e\x00\x03"
				     "def"
				     "\x80\x00"
				     "\x82\x00";
	static const char expected[] = "\x89\x06******"
				       "\x81\x06******"
				       "\x82\x00";
	for (size_t piece = 1; piece < sizeof frames; piece++) {
		struct redactor redactor = {0};
		struct frames state = {0};
		auto_buf struct buf input = {0};
		auto_buf struct buf out = {0};
		redactor_add(&redactor, "abcdef");
		for (size_t at = 0; at < sizeof frames - 1; at += piece) {
			buf_append(&input, frames + at, MIN(piece, sizeof frames - 1 - at));
			assert_number(frames_pass(&state, &redactor, &input, &out), 0);
		}
		assert_bytes(&out, expected, sizeof expected - 1);
		redactor_free(&redactor);
	}
}
