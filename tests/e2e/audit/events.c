/* What is recorded, and reading it. */
#include "tests/e2e/audit/trail.h"

#include <signal.h>

static const char *sha256_of_output(const char *process)
{
	struct reply *log = assert_status(api_get(PROCESS("%s") "/output", process), 200);
	struct program *sum =
		program_wait(program_start(.argv = LIST("sha256sum"), .input = log->body.data,
					   .input_length = log->body.length));
	return text("\"sha256\":\"%.64s\"", sum->out);
}

E2E(audit, has_a_command_with_its_caller_status_and_hash)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	box_start_with("{s:s, s:s, s:{s:s}, s:s, s:i}", "id", "p", "command",
		       "echo out; echo err >&2; exit 3", "env", "KEY", "hush-env", "input",
		       "hush-input", "wait_ms", PATIENCE_MS);
	struct reply *started = events_of("process.started");
	assert_text(text_of(started, "items.0.role"), "operator");
	assert_text(text_of(started, "items.0.sandbox_uid"), uid);
	assert_text(payload_of("process.started"),
		    "{\"process\":\"p\",\"args\":{\"command\":\"echo out; echo err >&2; exit 3\","
		    "\"env\":[\"KEY\"],\"input\":null}}");
	assert_contains(payload_of("process.exited"), "\"exit_code\":3");
	wait_until(strstr(events_of("process")->text,
			  text("%s,\"sealed\":true", sha256_of_output("p"))));
	require(strstr(trail_text(), "hush") == NULL);

	box_start("open", "echo ready; sleep 999");
	box_wait_output("open", "ready");
	const char *sum = sha256_of_output("open");
	assert_status(api_delete(BOX), 204);
	assert_contains(payload_of("process.lost"), text("%s,\"sealed\":true", sum));
	assert_number(event_count("process.started"), 2);
	assert_number(event_count("sandbox.deleted"), 1);
	assert_intact();
}

E2E(audit, hashes_a_log_across_restarts_and_seals_it_when_it_closes)
{
	server_start();
	box_create();
	box_start("p", "head -c 17000001 /dev/urandom; touch half; " GATE(
			       "a") "; echo more; (" GATE("b") "; echo late) &");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 17000001);
	assert_contains(payload_of("process.output"), "\"sealed\":false");
	server_crash_and_restart();
	box_open_gate("a");
	box_wait("p");
	assert_contains(payload_of("process.exited"),
			text("%s,\"sealed\":false", sha256_of_output("p")));
	server_kill();
	box_open_gate("b");
	server_start_again();
	wait_until(event_count("process.closed") == 1);
	assert_contains(payload_of("process.closed"), "\"bytes\":17000011");
	assert_contains(payload_of("process.closed"),
			text("%s,\"sealed\":true", sha256_of_output("p")));
	assert_intact();
}

E2E(audit, has_every_command_that_ran_whenever_the_server_was_killed)
{
	server_start();
	box_create();
	for (int round = 0; round < 4; round++) {
		struct program *client = shell_start(
			text("for i in $(seq 200); do curl -sf -H 'Authorization: Bearer %s' %s" BOX
			     "/processes -d '{\"command\":\"echo >> ran\"}' || break; done",
			     server.token, server.url));
		size_t before = strlen(file_text(box_path("workspace/ran")));
		wait_until(strlen(file_text(box_path("workspace/ran"))) > before + 2);
		server_kill();
		program_wait(client);
		server_start_again();
	}
	wait_until(event_count("process.exited") == event_count("process.started"));
	assert_number(event_count("process.exited"), strlen(file_text(box_path("workspace/ran"))));
	assert_intact();
}

E2E(audit, has_files_exports_attaches_and_changes_without_their_content)
{
	server_start();
	assert_status(
		api("PUT", "/v1/templates/t",
		    .json = pack("{s:s, s:{s:s}}", "backend", "bubblewrap", "env", "A", "hush")),
		201);
	box_create();
	api("PUT", BOX "/files?path=note", .body = "hush-old");
	assert_status(api_post(BOX "/files/edit", "{s:s, s:s, s:s}", "path", "note", "old_string",
			       "hush-old", "new_string", "hush-new"),
		      200);
	assert_status(api_get(BOX "/files?path=note"), 200);
	assert_status(api_get(BOX "/files/archive?path=."), 200);
	assert_status(api_delete(BOX "/files?path=absent"), 404);
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true);
	assert_status(api("POST", PROCESS("p") "/input", .body = "hush-typed"), 200);
	ws_receive_until(ws_open(PROCESS("p") "/attach"), "hello", NULL);
	assert_status(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "TERM"), 200);

	assert_contains(payload_of("putTemplate" OF_HOST), "\"env\":[\"A\"]");
	assert_contains(payload_of("writeFile"), "\"path\":\"note\"");
	assert_contains(payload_of("editFile"), "\"path\":\"note\"");
	assert_contains(payload_of("readFile"), "\"size\":8");
	assert_contains(payload_of("readArchive"), "\"path\":\".\"");
	assert_contains(payload_of("deleteFile"), "\"error\":\"not_found\"");
	assert_contains(payload_of("attach"), "\"process\":\"p\"");
	assert_contains(payload_of("signalProcess"), "TERM");
	require(strstr(trail_text(), "hush") == NULL);
	assert_export_verifies();
}

E2E(audit, has_an_export_the_values_that_it_read_and_where_a_fork_came_from)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:i}", "session", "s", "command", "A=1", "wait_ms", PATIENCE_MS);
	assert_status(api_get(BOX "/sessions/s"), 200);
	sandbar_ok("export", "box");
	assert_text(text_of(events_of("export"), "items.0.sandbox"), "box");
	assert_contains(payload_of("getSession"), "\"values\":true");
	assert_status(api_post(BOX "/fork", "{s:s}", "id", "copy"), 201);
	assert_contains(payload_of("forkSandbox"), "\"from\":\"box\"");
}

E2E(audit, has_a_change_whose_server_was_killed_before_it_ended)
{
	server_start();
	box_create();
	assert_status(api_delete("/v1/secrets/absent"), 404);
	assert_status(api("PUT", BOX "/files?path=done", .body = "a"), 200);
	/* The change is made, and its event is not. */
	journal_query("CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN "
		      "SELECT raise(FAIL, 'refused'); END");
	assert_status(api_post(BOX "/files/mkdir", "{s:s}", "path", "made"), 200);
	server_kill();
	journal_query("DROP TRIGGER refuse");
	server_start_again();
	wait_until(event_count("makeDirectory") == 1);
	assert_contains(payload_of("makeDirectory"),
			"{\"path\":\"made\"},\"error\":\"interrupted\"");
	assert_text(text_of(events_of("makeDirectory"), "items.0.role"), "operator");
	assert_number(event_count("writeFile"), 1);
	assert_number(event_count("deleteSecret"), 0);
	assert_number(journal_query("SELECT count(*) FROM intents"), 0);
	assert_intact();
}

E2E(audit, follows_a_sandbox_through_its_life)
{
	server_start();
	box_create();
	box_start("p", "echo ready; sleep 999");
	box_wait_output("p", "ready");
	box_kill();
	box_wait("p");
	assert_contains(payload_of("process.lost"), "\"reason\":\"sandbox_died\"");
	wait_until(event_count("sandbox.suspended") == 1);
	assert_status(api_post(BOX "/snapshots", "{s:s}", "id", "before"), 201);
	assert_contains(payload_of("createSnapshot"), "\"id\":\"before\"");
	assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", "brief", "ttl_s", 1), 201);
	wait_until(event_count("sandbox.expired") == 1);
	assert_text(text_of(events_of("sandbox.expired"), "items.0.sandbox"), "brief");
	assert_intact();
}

E2E(audit, has_all_input_where_the_template_asks_for_it)
{
	server_start();
	assert_status(
		api("PUT", "/v1/templates/default",
		    .json = pack("{s:s, s:b}", "backend", "bubblewrap", "record_input", true)),
		200);
	box_create();
	box_start_with("{s:s, s:s, s:b, s:s}", "id", "p", "command", "wc -c", "stdin", true,
		       "input", "first");
	assert_contains(payload_of("process.started"), "\"input\":\"first\"");
	assert_status(api("POST", PROCESS("p") "/input?writer=w&offset=0", .body = "\xff\xfe"),
		      200);
	assert_text(payload_of("process.input"),
		    "{\"process\":\"p\",\"writer\":\"w\",\"offset\":0,\"input_base64\":\"//4=\"}");

	assert_status(
		api("POST", PROCESS("p") "/input?close=true", .body = text_repeat("%", 3 * MIB)),
		200);
	size_t recorded = 0;
	for (const char *next = sandbar_ok("audit", "export")->out; *next != '\0'; next++)
		recorded += *next == '%';
	assert_number(recorded, 3 * MIB);
	assert_intact();
}

E2E(audit, pages_filters_and_follows)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	sandbox_create("other");
	box_run("true");
	wait_until(strstr(trail_text(), "\"sealed\":true") != NULL);
	int64_t last = int_of(api_get("/v1/events/head"), "seq");
	struct reply *page = api_get("/v1/events?limit=2");
	assert_number(int_of(page, "items.1.seq"), 2);
	page = api_get("/v1/events?cursor=%s", text_of(page, "next_cursor"));
	assert_number(json_array_size(json_of(page, "items")), last - 2);
	require(json_is_null(json_of(page, "next_cursor")));

	require(strstr(api_get("/v1/events?sandbox=%s", uid)->text, "other") == NULL);
	assert_number(json_array_size(json_of(api_get("/v1/events?sandbox=other"), "items")), 2);
	const char *time = text_of(events_of("process.started"), "items.0.time");
	assert_contains(api_get("/v1/events?since=%s", time)->text, "process.started");
	require(strstr(api_get("/v1/events?since=%s", time)->text, "\"seq\":1,") == NULL);
	assert_text(api_get("/v1/events?format=jsonl&since=%.23s-01:00", time)->text, "");
	assert_error(api_get("/v1/events?since=yesterday"), 400, "invalid_request",
		     "since must be");

	struct api_call *stream =
		api_begin("GET", "/v1/events?follow=true&type=makeDirectory&limit=2");
	use_port(server.port); /* or it would start a server of its own during the restart */
	struct program *follower = program_start(.argv = SANDBAR("audit", "-f", "-s", "box"));
	wait_for_output(follower, "process.exited");
	api_post(BOX "/files/mkdir", "{s:s}", "path", "one");
	api_post(BOX "/files/mkdir", "{s:s}", "path", "two");
	struct reply *lines = api_finish(stream);
	assert_text(reply_header(lines, "content-type"), "application/x-ndjson");
	assert_contains(lines->text, "\"path\":\"two\"");
	server_crash_and_restart();
	api_post(BOX "/files/mkdir", "{s:s}", "path", "\x1b[2Jthree");
	wait_for_output(follower, "\\u001B[2Jthree");
	const char *shown = program_output(follower);
	require(strstr(strstr(shown, "process.exited") + 1, "process.exited") == NULL);
	kill(follower->pid, SIGTERM);
	program_wait(follower);
}

E2E(audit, can_be_turned_off_and_on_without_a_fault)
{
	server_start("--no-audit");
	box_create();
	box_run("echo unaudited");
	assert_text(trail_text(), "");
	server_stop();
	server_start();
	box_start("p", "echo before; " GATE("go") "; echo after");
	sandbox_create("other");
	sandbox_run("other", "echo gone");
	server_stop();
	server_start("--no-audit");
	box_open_gate("go");
	box_wait("p");
	box_run("echo unaudited");
	assert_status(api_delete("/v1/sandboxes/other"), 204);
	require(strstr(trail_text(), "unaudited") == NULL);
	assert_number(event_count("audit.disabled"), 1);
	assert_intact();
}

E2E(audit, starts_nothing_that_it_cannot_record_and_counts_what_it_lost)
{
	server_start();
	box_create();
	journal_query("CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN "
		      "SELECT raise(FAIL, 'refused'); END");
	assert_status(api_post(BOX "/processes", "{s:s}", "command", "touch ran"), 500);
	assert_status(api("PUT", BOX "/files?path=a", .body = "a"), 200);
	journal_query("DROP TRIGGER refuse");
	server_stop();
	server_start();
	assert_text(payload_of("audit.lost"), "{\"count\":1}");
	assert_text(box_output("ls"), "a\n");
	assert_intact();
}
