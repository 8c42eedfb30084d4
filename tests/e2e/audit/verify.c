/* Tampering fails verification, and retention does not. */
#include "tests/e2e/audit/trail.h"

#define EVENT(seq) " WHERE key = (1 << 40) + " #seq
#define OF(id) " process = (SELECT key FROM processes WHERE id = '" id "')"
#define FIRST_CHUNK(id) " WHERE" OF(id) " AND log_offset = 0"
#define LAST_CHUNK(id) " WHERE key = (SELECT max(key) FROM chunks WHERE" OF(id) ")"
#define FLIP_BYTE                                                                                  \
	"UPDATE chunks SET data = CAST(iif(substr(data, 1, 1) = x'78', 'y', 'x') || substr(data, " \
	"2) AS BLOB)"

static void run_to_close(const char *id, const char *command)
{
	box_start(id, command);
	wait_until(!bool_of(api_get(PROCESS("%s"), id), "active"));
}

/* Each is undone again. */
static void check_tampering(const char *place, const char *const *statements, const char *fault)
{
	static const char *const tables[] = {"events", "chunks", "processes"};
	for (size_t i = 0; i < COUNT(tables); i++)
		journal_query(text("CREATE TABLE IF NOT EXISTS true_%s AS SELECT * FROM %s",
				   tables[i], tables[i]));
	for (; *statements != NULL; statements++)
		journal_query(*statements);
	check_verdict(place, fault);
	for (size_t i = 0; i < COUNT(tables); i++) {
		journal_query(text("DELETE FROM %s", tables[i]));
		journal_query(text("INSERT INTO %s SELECT * FROM true_%s", tables[i], tables[i]));
	}
	check_verdict(place, NULL);
}

#define assert_caught(fault, ...) check_tampering(HERE, LIST(__VA_ARGS__), fault)

E2E(audit_verify, names_an_event_that_was_changed_or_removed)
{
	server_start();
	box_create();
	run_to_close("p", "echo one");
	api("PUT", BOX "/files?path=a", .body = "a");
	static const char *const columns[] = {"type",  "sandbox", "sandbox_uid", "role",
					      "token", "digest",  "prev",        "hash"};
	for (size_t i = 0; i < COUNT(columns); i++)
		assert_caught("event 3 does not match its hash",
			      text("UPDATE events SET %s = 'x'" EVENT(3), columns[i]));
	assert_caught("event 3 does not match", "UPDATE events SET time = time + 1" EVENT(3));
	assert_caught("event 3 has a payload that does not match",
		      "UPDATE events SET payload = replace(payload, 'one', 'two')" EVENT(3));
	assert_caught("event 3 has a payload that does not match",
		      "UPDATE events SET salt = salt || payload, payload = ''" EVENT(3));
	assert_caught("event 3 has lost its payload", "UPDATE events SET payload = NULL" EVENT(3));
	assert_caught("event 3 is missing", "DELETE FROM events" EVENT(3));
	assert_caught("event 1 is missing", "DELETE FROM events" EVENT(1));
	assert_caught("is missing", "DELETE FROM events WHERE type = 'writeFile'");
	assert_caught("event 1 is missing", "DELETE FROM events");

	journal_query("DELETE FROM events" EVENT(2));
	assert_contains(assert_exit(sandbar("audit", "verify"), 1)->err, "event 2 is missing");
}

E2E(audit_verify, names_a_log_that_was_changed_or_removed)
{
	server_start();
	box_create();
	run_to_close("p", "seq 50000");
	run_to_close("one", "echo 1111");
	run_to_close("two", "echo 2222");
	box_start("open", "echo ready; sleep 999");
	box_wait_output("open", "ready");
	assert_caught("\"p\" in sandbox \"box\" was changed", FLIP_BYTE FIRST_CHUNK("p"));
	assert_caught("\"p\" in sandbox \"box\" was changed", FLIP_BYTE LAST_CHUNK("p"));
	assert_caught("\"open\" in sandbox \"box\" was changed", FLIP_BYTE FIRST_CHUNK("open"));
	assert_caught("was changed", "UPDATE chunks SET stream = 2" FIRST_CHUNK("one"));
	assert_caught("lacks the bytes at offset 0", "DELETE FROM chunks" FIRST_CHUNK("p"));
	assert_caught("lacks the bytes", "DELETE FROM chunks" LAST_CHUNK("p"));
	assert_caught("did not write",
		      "INSERT INTO chunks SELECT NULL, process, 5, stream, 5, time, "
		      "size, encoding, data, hash FROM chunks" FIRST_CHUNK("one"));

	/* These leave the journal consistent with itself. */
	assert_caught("\"one\" in sandbox \"box\" is not what event",
		      "UPDATE chunks SET (data, hash) = (SELECT data, hash FROM chunks" FIRST_CHUNK(
			      "two") ")" FIRST_CHUNK("one"));
	assert_caught("is not what event", "DELETE FROM chunks" FIRST_CHUNK("one"),
		      "UPDATE processes SET stdout_bytes = 0 WHERE id = 'one'");
	assert_caught("no event says that retention", "DELETE FROM chunks" FIRST_CHUNK("one"),
		      "UPDATE processes SET gap_to = 5 WHERE id = 'one'");
	assert_caught("is not what event", FLIP_BYTE FIRST_CHUNK("one"),
		      "UPDATE processes SET event = 0 WHERE id = 'one'");
	assert_caught("is gone", "DELETE FROM chunks" FIRST_CHUNK("one"),
		      "DELETE FROM processes WHERE id = 'one'");
}

E2E(audit_verify, needs_a_head_from_elsewhere_to_miss_a_tail_that_was_cut_off_with_care)
{
	server_start();
	box_create();
	const char *early = text("%.64s", sandbar_ok("audit", "head")->out);
	api("PUT", BOX "/files?path=a", .body = "a");
	const char *late = text("%.64s", sandbar_ok("audit", "head")->out);
	sandbar_ok("audit", "verify", "--head", late);
	journal_query("DELETE FROM events WHERE type = 'writeFile'");
	journal_query(text("UPDATE trails SET seq = seq - 1, hash = '%s'", early));
	api("PUT", BOX "/files?path=b", .body = "b");
	sandbar_ok("audit", "verify", "--head", early);
	assert_contains(assert_exit(sandbar("audit", "verify", "--head", late), 1)->err,
			"cut short");
}

E2E(audit_verify, checks_an_export_with_no_server)
{
	server_start();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:s}}", "id", "box", "labels", "odd",
			       "\x1f \"é\" \\ ,\"payload\": }"),
		      201);
	run_to_close("p", "echo one");
	assert_export_verifies();
	assert_text(file_text("trail"), trail_text());
	const char *head = text("%.64s", sandbar_ok("audit", "head")->out);
	server_stop();

	sandbar_ok("audit", "verify", "trail", "--head", head);
	static const char *const edits[][2] = {
		{"s/echo one/echo two/", "event 3 has a payload"},
		{"3s/operator/viewer/", "event 3 does not match"},
		{"3s/\"payload\":.*/\"payload\":null}/", "event 3 has lost its payload"},
		{"3s/^{/{\"note\":1,/", "line 3 is not an event"},
		{"2d", "event 2 is missing"},
		{"1d", "event 1 is missing"},
		{"2p", "event 2 is out of order"},
		{"$d", "cut short"},
		{"d", "no events"},
	};
	for (size_t i = 0; i < COUNT(edits); i++) {
		struct program *check = shell_start(text(
			"sed '%s' trail | \"$0\" audit verify - --head %s", edits[i][0], head));
		assert_contains(assert_exit(program_wait(check), 1)->err, edits[i][1]);
	}
	require(*file_text(state_path("url")) == '\0');
}

E2E(audit_verify, accepts_a_capped_log_and_still_checks_both_its_ends)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "200K");
	box_create();
	box_start("p", "seq 3000000; " GATE("go") "; seq 1000");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 22888896 &&
		   (assert_intact(), true));
	assert_number(event_count("process.trimmed"), 1);
	box_open_gate("go");
	wait_until(!bool_of(api_get(PROCESS("p")), "active"));
	const char *sum = program_wait(shell_start("(seq 3000000; seq 1000) | sha256sum"))->out;
	assert_contains(events_of("process")->text, text("%.64s\",\"sealed\":true", sum));
	assert_caught("was changed", FLIP_BYTE FIRST_CHUNK("p"));
	assert_caught("was changed", FLIP_BYTE LAST_CHUNK("p"));
	assert_caught("was changed",
		      FLIP_BYTE " WHERE log_offset = (SELECT gap_to FROM processes)");
	assert_caught("no event says that retention",
		      "DELETE FROM chunks WHERE log_offset > 1000000",
		      "UPDATE processes SET gap_to = stdout_bytes");
}

E2E(audit_verify, accepts_what_retention_drops_of_logs_and_of_events)
{
	server_start("--log-total-bytes", "1M", "--log-age", "1ms");
	box_create();
	run_to_close("closed", "seq 1000");
	box_start("open", "seq 1000000; " GATE("go") "; seq 10");
	wait_until(journal_query("SELECT count(*) FROM processes WHERE gap_to > 0") == 2);
	assert_intact();
	box_open_gate("go");
	wait_until(!bool_of(api_get(PROCESS("open")), "active"));
	wait_until(journal_query("SELECT count(*) FROM chunks") == 0);
	assert_intact();
	assert_number(journal_query("SELECT count(gap_hash) FROM processes"), 0);

	server_stop();
	server_start("--audit-age", "1ms");
	run_to_close("kept", "seq 1000");
	wait_until(event_count("process") == 0);
	server_stop();
	server_start();
	run_to_close("new", "true");
	require(int_of(api_get("/v1/events/verify"), "first_seq") > 1);
	assert_export_verifies();
	assert_caught("was changed", FLIP_BYTE FIRST_CHUNK("kept"));
	assert_caught("no later event says that retention",
		      "DELETE FROM events WHERE key = (SELECT min(key) FROM events)");
}

E2E(audit_verify, accepts_a_trail_that_is_trimmed_to_its_size)
{
	server_start("--audit-bytes", "64K");
	sandbox_create("other");
	sandbox_run("other", text(": %s", text_repeat("x", 9000)));
	assert_status(api_delete("/v1/sandboxes/other?purge=true"), 204);
	box_create();
	for (int i = 0; i < 12; i++)
		box_run(text("echo %d # %s", i, text_repeat("x", 9000)));
	const char *size = "SELECT sum(320 + coalesce(length(payload), 0)) FROM events";
	wait_until(journal_query(size) <= 65536);
	require(journal_query(size) > 45000);
	assert_number(journal_query(text("SELECT bytes - (%s) FROM trails", size)), 0);
	assert_text(text_of(events_of("audit.trimmed"), "items.0.payload.reason"), "size");
	assert_number(journal_query("SELECT count(*) FROM former_sandboxes"), 0);
	assert_contains(trail_text(), "echo 11 #");
	assert_intact();
	assert_export_verifies();
}
