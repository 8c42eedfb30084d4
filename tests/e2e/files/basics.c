/* stat, list, mkdir, move and delete, and the options of reading and writing. */
#include "tests/e2e/files/helpers.h"
#include "tests/support/journal.h"

#include <signal.h>

#define AT(path) FILES "?path=" path

static struct reply *read_with(const char *target, const char *header)
{
	return api("GET", target, .headers = LIST(header));
}

static struct reply *move(const char *from, const char *to, bool overwrite)
{
	return api_post(FILES "/move", "{s:s, s:s, s:b}", "from", from, "to", to, "overwrite",
			overwrite);
}

E2E(file_basics, stat_describes_each_kind)
{
	start_box_with("printf abc >f; chmod 640 f; touch -d '2001-02-03 04:05:06.5Z' f; "
		       "ln -s f link; mkfifo pipe; touch $'\\xe9'");
	struct reply *file = api_get(FILES "/stat?path=./f");
	assert_contains(file->text,
			"{\"path\":\"/workspace/f\",\"type\":\"file\",\"size\":3,\"mode\":\"0640\","
			"\"modified_at\":\"2001-02-03T04:05:06.500Z\"");
	assert_text(reply_header(api_get(AT("link")), "ETag"), text_of(file, "etag"));
	assert_text(text_of(api_get(FILES "/stat?path=link"), "target"), "f");
	assert_text(api_get(FILES "/stat?path=link&follow")->text, file->text);
	assert_text(text_of(api_get(FILES "/stat?path=pipe"), "type"), "fifo");
	assert_text(text_of(api_get(FILES "/stat?path=/dev/zero"), "type"), "device");
	assert_error(api_get(FILES "/stat?path=gone"), 404, "not_found", "gone");
	const char *name = text_of(api_get(FILES "/stat?path=%%E9"), "path");
	assert_status(api_delete(AT("%s"), encoded(name)), 204);
	assert_text(box_output("ls"), "f\nlink\npipe\n");
}

E2E(file_basics, pages_of_a_list_join_up)
{
	start_box_with("mkdir -p a/b a.x closed/in; touch a/b/c a/z a-b a.x/y b; ln -s . loop; "
		       "chmod 0 closed");
	assert_text(paths_of(api_get(FILES "/list")), "a a-b a.x b closed loop ");
	struct reply *whole = api_get(FILES "/list?depth=9");
	assert_text(paths_of(whole), "a a/b a/b/c a/z a-b a.x a.x/y b closed loop ");
	assert_number(int_of(whole, "unreadable"), 1);
	for (int limit = 1; limit <= 3; limit++) {
		const char *joined = "";
		for (const char *cursor = ""; cursor != NULL;) {
			struct reply *page =
				api_get(FILES "/list?depth=9&limit=%d&cursor=%s", limit, cursor);
			joined = text("%s%s", joined, paths_of(page));
			cursor = json_get_text(page->json, "next_cursor", NULL);
		}
		assert_text(joined, paths_of(whole));
	}
	assert_error(api_get(FILES "/list?path=b"), 400, "invalid_request", "not a directory");
	assert_error(api_get(FILES "/list?path=closed"), 403, "forbidden", "closed");

	box_output("mkdir many; cd many; seq -f '%0250.0f' 3000 | xargs touch");
	struct reply *first = api_get(FILES "/list?path=many&limit=10000");
	struct reply *rest =
		api_get(FILES "/list?path=many&cursor=%s", text_of(first, "next_cursor"));
	assert_number(json_array_size(json_of(first, "items")) +
			      json_array_size(json_of(rest, "items")),
		      3000);
}

E2E(file_basics, mkdir_and_move_lose_nothing)
{
	start_box_with("echo one >one; echo two >two");
	for (int i = 0; i < 2; i++)
		assert_text(text_of(api_post(FILES "/mkdir", "{s:s, s:s}", "path", "a/b", "mode",
					     "777"),
				    "mode"),
			    "0777");
	assert_error(api_post(FILES "/mkdir", "{s:s}", "path", "one"), 409, "conflict", "one");
	assert_error(move("one", "two", false), 409, "conflict", "overwrite");
	assert_error(move("one", "a/", false), 400, "invalid_request", "/workspace/a/one");
	assert_error(move("a", "a/b/c/d", false), 400, "invalid_request", "into itself");
	assert_error(move("gone", "new/x", false), 404, "not_found", "gone");
	assert_status(move("one", "two", true), 200);
	assert_text(text_of(move("two", "c/d/e", false), "path"), "/workspace/c/d/e");
	assert_text(box_output("cat c/d/e; find . | sort | xargs"),
		    "one\n. ./a ./a/b ./c ./c/d ./c/d/e\n");
}

E2E(file_basics, a_file_is_not_moved_onto_itself)
{
	start_box_with("echo kept >f; ln -s f soft; ln f hard");
	assert_error(move("soft", "f", true), 400, "invalid_request", "the same file");
	assert_error(move("hard", "f", true), 400, "invalid_request", "the same file");
	assert_text(box_output("cat f soft hard"), "kept\nkept\nkept\n");
	assert_text(text_of(move("f", "soft", true), "type"), "file");
}

E2E(file_basics, a_move_crosses_file_systems)
{
	start_box_with("cd /tmp; " MAKE_TREE "mkdir pipes; mkfifo pipes/p; ln -s x link");
	const char *original = box_output(DESCRIBE("/tmp/tree"));
	assert_status(move("/tmp/tree", "moved", false), 200);
	assert_text(box_output(DESCRIBE("moved")), original);
	assert_error(move("/tmp/pipes", "pipes", false), 400, "invalid_request", "FIFO");
	assert_error(move("/tmp/link", "moved/big", false), 409, "conflict", "exists");
	assert_text(text_of(move("/tmp/link", "link", false), "target"), "x");
	assert_text(box_output("ls -A /tmp . | xargs"), ".: link moved /tmp: pipes\n");
}

E2E(file_basics, delete_takes_only_what_is_named)
{
	start_box_with(
		"mkdir -p keep empty full/locked; touch keep/f full/locked/f; chmod 0 full/locked; "
		"ln -s ../keep full/link; ln -s keep link; cd full; "
		"for i in {1..30}; do printf -v n %0200d $i; mkdir $n; cd $n; done");
	assert_error(api_delete(AT("full")), 409, "conflict", "recursive");
	const char *const *refused = LIST(".", "/", "keep/..", "/workspace/", "/tmp");
	for (; *refused != NULL; refused++)
		assert_error(api_delete(AT("%s&recursive"), *refused), 400, "invalid_request",
			     "itself");
	assert_status(api("DELETE", AT("keep/f"), .headers = LIST("If-Match: \"0\"")), 412);
	assert_status(api_delete(AT("empty")), 204);
	assert_status(api_delete(AT("link/&recursive")), 204);
	assert_status(api_delete(AT("full&recursive")), 204);
	assert_error(api_delete(AT("full")), 404, "not_found", "full");
	assert_text(box_output("find . | xargs"), ". ./keep ./keep/f\n");
}

E2E(file_basics, reads_ranges)
{
	start_box_with("printf 0123456789 >f; truncate -s 5G huge; printf end >>huge");
	static const char *const ranges[][3] = {{"2-4", "234", "2-4"},
						{"7-", "789", "7-9"},
						{"-2", "89", "8-9"},
						{"8-99999999999999999999", "89", "8-9"},
						{"-99", "0123456789", "0-9"}};
	for (size_t i = 0; i < COUNT(ranges); i++) {
		struct reply *part = read_with(AT("f"), text("Range: bytes=%s", ranges[i][0]));
		assert_text(assert_status(part, 206)->text, ranges[i][1]);
		assert_text(reply_header(part, "Content-Range"), text("bytes %s/10", ranges[i][2]));
	}
	struct reply *beyond = assert_status(read_with(AT("f"), "Range: bytes=10-"), 416);
	assert_text(reply_header(beyond, "Content-Range"), "bytes */10");
	assert_status(read_with(AT("f"), "Range: bytes=0-1,4-5"), 200);
	assert_status(api("GET", AT("f"), .headers = LIST("Range: bytes=1-", "If-Range: \"0\"")),
		      200);
	assert_text(api_get(AT("f&offset=3&length=2"))->text, "34");
	assert_text(assert_status(api_get(AT("f&offset=10")), 200)->text, "");
	assert_number(int_of(assert_status(api_get(AT("f&offset=11")), 416), "error.offset"), 10);
	assert_text(api_get(AT("huge&offset=-3"))->text, "end");
	assert_text(read_with(AT("huge"), "Range: bytes=5368709121-")->text, "nd");
	assert_text(reply_header(api("HEAD", AT("huge")), "Content-Length"), "5368709123");
}

E2E(file_basics, conditions_keep_writers_apart)
{
	start_box_with("true");
	const char *const *absent = LIST("If-None-Match: *");
	struct reply *first = api("PUT", AT("f&mode=600"), .body = "a", .headers = absent);
	require(bool_of(first, "created"));
	assert_error(api("PUT", AT("f"), .body = "b", .headers = absent), 412,
		     "precondition_failed", "exists");
	const char *etag = reply_header(first, "ETag");
	assert_status(read_with(AT("f"), text("If-None-Match: %s", etag)), 304);

	const char *const *same = LIST(text("If-Match: %s", etag));
	struct api_call *rivals[8];
	for (size_t i = 0; i < COUNT(rivals); i++)
		rivals[i] = api_begin("PUT", AT("f"), .body = "c", .headers = same);
	int winners = 0;
	for (size_t i = 0; i < COUNT(rivals); i++)
		winners += api_finish(rivals[i])->status != 412;
	assert_number(winners, 1);
	assert_status(read_with(AT("f"), same[0]), 412);
	assert_status(api("PUT", AT("new/f"), .body = "d", .headers = LIST("If-Match: *")), 412);
	assert_status(api("PUT", AT("new/"), .body = "d"), 400);
	assert_text(box_output("ls -A; stat -c %a f; cat f"), "f\n600\nc");
}

E2E(file_basics, an_append_is_whole_and_in_place)
{
	start_box_with("true");
	assert_status(api("PUT", AT("log&append"), .body = "one\n"), 200);
	box_output("ln log same");
	struct raw *upload = raw_connect();
	raw_send_head(upload, "PUT", AT("log&append"), "Content-Length: 99000000\r\n");
	require(raw_send(upload, scratch_alloc(16 * MIB), 16 * MIB));
	raw_close(upload);
	assert_number(int_of(api("PUT", AT("log&append"), .body = "two\n"), "size"), 8);
	assert_text(box_output("cat same"), "one\ntwo\n");
}

E2E(file_basics, the_rest_of_an_upload_is_not_taken_for_the_whole)
{
	start_box_with("printf abc >f");
	const char *const *rest = LIST("Content-Range: bytes 3-5/6");
	assert_error(api("PUT", AT("f"), .body = "def", .headers = rest), 400, "invalid_request",
		     "give offset");
	assert_status(api("PUT", AT("f&offset=3"), .body = "def", .headers = rest), 200);
	assert_text(box_output("cat f"), "abcdef");
}

E2E(file_basics, a_link_out_of_the_sandbox_reaches_nothing)
{
	const char *outside = text("%s/outside", fixture.root);
	host_output("mkdir outside; echo secret >outside/marker");
	start_box_with(text("ln -s %s out; ln -s %s/marker marker", outside, outside));
	for (const char *const *route =
		     LIST("?", "/stat?follow&", "/grep?pattern=secret&", "/archive?", "/watch?");
	     *route != NULL; route++)
		assert_status(api_get(FILES "%spath=marker", *route), 404);
	assert_status(api_get(FILES "/list?path=out"), 404);
	assert_status(move("out/marker", "taken", false), 404);
	assert_status(api_delete(AT("out/marker")), 404);
	assert_status(api_post(FILES "/edit", "{s:s, s:s, s:s}", "path", "marker", "old_string",
			       "secret", "new_string", "x"),
		      404);
	api("PUT", AT("marker"), .body = "changed");
	assert_text(host_output("cat outside/*"), "secret\n");
}

static void change_with_keys(struct api_call *calls[4])
{
	calls[0] = api_begin("PUT", AT("log&append"), .body = "x",
			     .headers = LIST("Idempotency-Key: a"), .may_break = true);
	calls[1] = api_begin("POST", FILES "/edit",
			     .json = pack("{s:s, s:s, s:s}", "path", "text", "old_string", "!",
					  "new_string", "x!"),
			     .headers = LIST("Idempotency-Key: e"), .may_break = true);
	calls[2] = api_begin("POST", FILES "/move",
			     .json = pack("{s:s, s:s}", "from", "from", "to", "to"),
			     .headers = LIST("Idempotency-Key: m"), .may_break = true);
	calls[3] = api_begin("DELETE", AT("doomed"), .headers = LIST("Idempotency-Key: d"),
			     .may_break = true);
}

E2E(file_basics, keyed_changes_are_made_once_across_a_restart)
{
	start_box_with("printf ! >text; touch from doomed");
	struct api_call *calls[4];
	/* The guest gets the calls while it is stopped, so that the server cannot hear of results.
	 */
	pid_t guest = box_guest_pid();
	kill(guest, SIGSTOP);
	change_with_keys(calls);
	wait_until(journal_query("SELECT count(*) FROM idempotency_keys") == 4);
	assert_status(api_get("/healthz"), 200);
	server_kill();
	kill(guest, SIGCONT);
	for (size_t i = 0; i < COUNT(calls); i++)
		require(api_finish(calls[i])->broken);
	for (int round = 0; round < 2; round++) {
		server_start_again();
		change_with_keys(calls);
		for (size_t i = 0; i < COUNT(calls); i++)
			assert_status(api_finish(calls[i]), i == 3 ? 204 : 200);
		assert_text(box_output("cat log text; ls | xargs"), "xx!log text to\n");
		server_stop();
	}
}
