/* Creating, listing and deleting sandboxes. */
#include "tests/support/e2e.h"
#include "tests/support/janitor.h"
#include "tests/support/journal.h"

#include <glob.h>

static size_t count_entries(const char *directory)
{
	glob_t found = {0};
	glob(text("%s/*", directory), 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

E2E(sandboxes, a_repeated_create_must_match)
{
	server_start();
	json_t *definition = pack("{s:s, s:{s:s}}", "id", "box", "labels", "team", "a");
	struct reply *made = assert_status(api("POST", "/v1/sandboxes", .json = definition), 201);
	assert_text(text_of(made, "state"), "running");
	assert_text(text_of(made, "labels.team"), "a");
	assert_text(api_get(BOX)->text, made->text);
	server_crash_and_restart();
	struct reply *again = assert_status(api("POST", "/v1/sandboxes", .json = definition), 200);
	assert_text(text_of(again, "uid"), text_of(made, "uid"));
	assert_error(api_post("/v1/sandboxes", "{s:s}", "id", "box"), 409, "conflict", "box");
}

E2E(sandboxes, need_no_definition)
{
	server_start();
	const char *id = text_of(assert_status(api("POST", "/v1/sandboxes"), 201), "id");
	assert_text(text_of(sandbox_run(id, "echo hi"), "stdout"), "hi\n");
}

E2E(sandboxes, are_listed_oldest_first_in_stable_pages)
{
	server_start();
	static const char *const ids[] = {"d", "b", "c", "a"};
	for (size_t i = 0; i < COUNT(ids); i++)
		sandbox_create(ids[i]);
	struct reply *page = api_get("/v1/sandboxes?limit=2");
	assert_text(text_of(page, "items.0.id"), "d");
	assert_text(text_of(page, "items.1.id"), "b");
	assert_status(api_delete("/v1/sandboxes/b"), 204);
	page = api_get("/v1/sandboxes?limit=2&cursor=%s", text_of(page, "next_cursor"));
	assert_text(text_of(page, "items.0.id"), "c");
	assert_text(text_of(page, "items.1.id"), "a");
	require(json_is_null(json_of(page, "next_cursor")));
}

static void assert_nothing_left(const char *uid)
{
	assert_number(signal_processes_of(state_path(text("boxes/%s", uid)), 0), 0);
	require(strstr(file_text("/proc/self/mountinfo"), uid) == NULL);
	assert_number(count_entries(state_path("boxes")), 0);
	assert_error(api_get(BOX), 404, "not_found", "box");
	wait_until(
		journal_query(
			"SELECT (SELECT count(*) FROM sandboxes) + (SELECT count(*) FROM processes)"
			" + (SELECT count(*) FROM chunks)") == 0);
}

E2E(sandboxes, deleting_leaves_no_process_mount_file_or_row)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	box_start("p",
		  "mkdir -p locked/in; touch locked/in/f /tmp/f ~/f; chmod 0 locked/in locked; "
		  "trap '' TERM HUP; (setsid sleep 999 &> /dev/null &); echo ready; sleep 999");
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	ws_receive_until(ws, "output", NULL);
	require(signal_processes_of(state_path(text("boxes/%s", uid)), 0) >= 3);

	assert_status(api_delete(BOX), 204);
	assert_nothing_left(uid);
	while (strcmp(ws_receive(ws), "closed") != 0)
		require(!json_is_integer(json_object_get(ws->json, "exit_code")));

	require(strcmp(text_of(box_create(), "uid"), uid) != 0);
	assert_status(api_get(PROCESS("p")), 404);
	assert_text(box_output("ls -A . /tmp | grep -c '^f$\\|locked'; true"), "0\n");
}

E2E(sandboxes, a_delete_that_a_kill_interrupts_can_be_finished)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	box_output("seq 5000 | xargs touch; sleep 999 &");
	struct api_call *deletion = api_begin("DELETE", BOX, .may_break = true);
	wait_until(signal_processes_of(state_path(text("boxes/%s", uid)), 0) == 0);
	server_kill();
	api_finish(deletion);
	server_start_again();
	wait_until(api_get(BOX)->status == 404);
	assert_nothing_left(uid);
}

E2E(sandboxes, creates_that_a_kill_interrupts_leave_no_orphans)
{
	server_start();
	struct api_call *calls[6];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = api_begin("POST", "/v1/sandboxes", .may_break = true,
				     .json = pack("{s:s}", "id", text("s%zu", i)));
	wait_until(count_entries(state_path("boxes")) > 0);
	server_kill();
	for (size_t i = 0; i < COUNT(calls); i++)
		api_finish(calls[i]);
	server_start_again();
	for (size_t i = 0; i < COUNT(calls); i++) {
		const char *id = text("s%zu", i);
		assert_text(text_of(api_post("/v1/sandboxes", "{s:s}", "id", id), "id"), id);
		assert_text(text_of(sandbox_run(id, "echo hi"), "stdout"), "hi\n");
		assert_status(api_delete("/v1/sandboxes/%s", id), 204);
	}
	assert_number(count_entries(state_path("boxes")), 0);
	server_stop();
	wait_until(signal_processes_of(fixture.root, 0) == 0);
}

E2E(sandboxes, coming_and_going_leaks_no_descriptors)
{
	server_start();
	const char *descriptors = text("/proc/%d/fd", server.pid);
	size_t baseline = 0;
	for (int round = 0; round < 6; round++) {
		box_create();
		box_start("p", "echo hi; sleep 999");
		struct ws *ws = ws_open(PROCESS("p") "/attach");
		ws_receive_until(ws, "output", NULL);
		ws_cut(ws);
		assert_status(api_delete(BOX), 204);
		if (round == 0)
			baseline = count_entries(descriptors);
	}
	wait_until(count_entries(descriptors) <= baseline);
}
