/* A purge leaves no trace, and harms nothing else. */
#include "tests/e2e/audit/trail.h"

#include <sqlite3.h>

#define MARKER "marker-8d1f"
#define PURGE BOX "?purge=true"

static const char *files_with_marker(void)
{
	return program_run("grep", "-rlaF", "-D", "skip", MARKER, fixture.state)->out;
}

static struct reply *create_marked(void)
{
	return api("POST", "/v1/sandboxes", .headers = LIST("Idempotency-Key: create"),
		   .json = pack("{s:s, s:{s:s}, s:{s:s}}", "id", "box", "env", "A", MARKER,
				"labels", MARKER, "x"));
}

/* Output of many sizes, so that it shares pages and overflows them, between a neighbour's. */
static void print_markers(int rounds)
{
	struct random random = {7};
	for (int i = 0; i < rounds; i++) {
		size_t size = 20 + random_below(&random, i % 4 == 0 ? 200000 : 3000);
		box_run(text("yes " MARKER " | head -c %zu", size));
		sandbox_run("other", text("seq %zu", size / 9));
	}
}

static void assert_no_trace(void)
{
	assert_text(files_with_marker(), "");
	assert_number(journal_query("SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
		      1);
	assert_intact();
}

E2E(purge, leaves_the_marker_nowhere)
{
	server_start("--log-bytes", "100K");
	assert_status(
		api("PUT", "/v1/templates/default",
		    .json = pack("{s:s, s:b}", "backend", "bubblewrap", "record_input", true)),
		200);
	assert_status(create_marked(), 201);
	sandbox_create("other");
	box_start_with("{s:s, s:s, s:i}", "session", "s", "command",
		       "B=" MARKER "; mkdir " MARKER "; cd " MARKER, "wait_ms", PATIENCE_MS);
	api("PUT", BOX "/files?path=" MARKER ".txt", .body = MARKER,
	    .headers = LIST("Idempotency-Key: put"));
	assert_status(
		api("POST", BOX "/mcp",
		    .headers = LIST("Idempotency-Key: mcp", "Accept: application/json"),
		    .body = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":"
			    "{\"name\":\"shell\",\"arguments\":{\"command\":\"echo " MARKER
			    "\"}}}"),
		200);
	assert_number(journal_query("SELECT count(*) FROM idempotency_keys WHERE key GLOB 'memo*'"),
		      1);
	print_markers(24);
	assert_status(api_post(BOX "/snapshots", "{s:s}", "id", "copy"), 201);
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true);
	api("POST", PROCESS("p") "/input", .body = MARKER);
	assert_contains(files_with_marker(), "sandbar.db");

	sandbar_ok("rm", "--purge", "box");
	assert_no_trace();
	assert_status(api_get("/v1/snapshots/copy"), 404);
	assert_number(journal_query("SELECT count(*) FROM idempotency_keys WHERE key GLOB 'memo*'"),
		      0);
	assert_error(create_marked(), 410, "gone", "purged");
	assert_text(text_of(events_of("sandbox.purged"), "items.0.role"), "operator");
	require(json_is_null(json_of(events_of("process.started"), "items.0.payload")));
	assert_contains(trail_text(), "\"command\":\"seq ");
	assert_export_verifies();
}

E2E(purge, reaches_sandboxes_that_are_deleted_or_expired)
{
	server_start();
	sandbox_create("other");
	box_create();
	print_markers(12);
	assert_status(api_delete(BOX), 204);
	box_create();
	print_markers(1);
	assert_status(api("PATCH", BOX, .json = pack("{s:i}", "ttl_s", 1)), 200);
	wait_until(strcmp(text_of(api_get(BOX), "state"), "expired") == 0);
	assert_status(api_delete(PURGE), 204);
	assert_no_trace();
	assert_number(event_count("sandbox.purged"), 2);

	assert_status(api_delete(PURGE), 204);
	assert_error(api_delete("/v1/sandboxes/never?purge=true"), 404, "not_found", "never was");
}

E2E(purge, spares_a_later_sandbox_with_the_same_id_when_it_is_pinned)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	box_run("echo " MARKER);
	assert_status(api_delete(BOX), 204);
	box_create();
	box_run("echo later");
	assert_status(api("DELETE", PURGE, .headers = LIST(text("Sandbar-Uid: %s", uid))), 204);
	assert_no_trace();
	assert_status(api_get(BOX), 200);
	assert_contains(trail_text(), "echo later");
}

E2E(purge, is_finished_by_the_next_server)
{
	server_start();
	sandbox_create("other");
	box_create();
	print_markers(4);
	/* A reader, such as a backup, keeps the WAL from being emptied. */
	sqlite3 *backup;
	sqlite3_open_v2(state_path("sandbar.db"), &backup, SQLITE_OPEN_READONLY, NULL);
	require(sqlite3_exec(backup, "BEGIN; SELECT * FROM totals", NULL, NULL, NULL) == SQLITE_OK);
	struct api_call *call = api_begin("DELETE", PURGE, .may_break = true);
	wait_until(strstr(server_log(), "purge_delayed") != NULL);
	server_kill();
	require(api_finish(call)->broken);
	require(*files_with_marker() != '\0');
	server_start_again();
	sqlite3_close(backup);
	wait_until(journal_query("SELECT purge FROM former_sandboxes") == 2);
	assert_no_trace();
}

E2E(purge, takes_several_slices_while_a_neighbour_writes)
{
	server_start("--log-bytes", "24M");
	sandbox_create("other");
	box_create();
	box_start("p", "for i in $(seq 20); do yes " MARKER " | head -c 1000000; sleep 0.01; done");
	assert_status(api_post("/v1/sandboxes/other/processes", "{s:s, s:s}", "id", "steady",
			       "command",
			       "for i in $(seq 2000); do seq $((20000 + i)); sleep 0.005; done"),
		      201);
	box_wait("p");
	wait_until(int_of(api_get("/v1/sandboxes/other/processes/steady"), "output_bytes") >
		   8000000);
	assert_status(api_delete(PURGE), 204);
	assert_no_trace();
}

static size_t count_in_log(const char *event)
{
	size_t count = 0;
	for (const char *next = server_log(); (next = strstr(next, event)) != NULL; next++)
		count++;
	return count;
}

E2E(journal, does_not_wait_for_a_backup_at_every_commit)
{
	server_start();
	box_create();
	sqlite3 *backup;
	sqlite3_open_v2(state_path("sandbar.db"), &backup, SQLITE_OPEN_READONLY, NULL);
	require(sqlite3_exec(backup, "BEGIN; SELECT * FROM totals", NULL, NULL, NULL) == SQLITE_OK);
	box_start("p", "head -c 66M /dev/urandom");
	wait_until(!bool_of(api_get(PROCESS("p")), "active") && count_in_log("wal_held") > 0);
	size_t waits = count_in_log("wal_held");
	for (int i = 0; i < 10; i++)
		box_run("true");
	require(count_in_log("wal_held") <= waits + 1);
	sqlite3_close(backup);
	box_run("true");
	wait_until(journal_size() < 80 * MIB &&
		   journal_query("SELECT page_count * page_size FROM pragma_page_count, "
				 "pragma_page_size") == (int64_t)journal_size());
}
