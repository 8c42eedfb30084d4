/* The server's wall clock jumps, by libfaketime. Its guests keep the true time. */
#include "tests/e2e/faults/faults.h"
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

#include <glob.h>
#include <stdio.h>

#define HOUR_S INT64_C(3600)
#define YEAR_S (365 * 24 * HOUR_S)

static const int64_t wrong_times[] = {5 * HOUR_S, -5 * HOUR_S, 20 * YEAR_S, -20 * YEAR_S, 0};

/* To this far from the true time. */
static void set_clock(int64_t offset_s)
{
	const char *line = text("%+lld\n", (long long)offset_s);
	file_create("clock.new", line, strlen(line));
	require(rename("clock.new", "clock") == 0);
}

static void fake_the_clock(void)
{
	glob_t found;
	require(glob("/usr/lib/{*/,}faketime/libfaketimeMT.so.1", GLOB_BRACE, NULL, &found) == 0,
		"libfaketime is missing; run scripts/deps --tests");
	preload(found.gl_pathv[0]);
	globfree(&found);
	set_clock(0);
	setenv("FAKETIME_TIMESTAMP_FILE", text("%s/clock", fixture.root), 1);
	setenv("FAKETIME_NO_CACHE", "1", 1);
	setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1", 1);
	setenv("FAKETIME_FORCE_MONOTONIC_FIX", "0", 1);
	setenv("NO_FAKE_STAT", "1", 1);
}

static int64_t time_of(const struct reply *reply, const char *name)
{
	int64_t time_ms;
	require(clock_parse(text_of(reply, name), &time_ms));
	return time_ms;
}

/* Whether that time is `offset_s` from the true one, give or take a slow test. */
static bool is_near(int64_t time_ms, int64_t offset_s)
{
	return llabs(time_ms - clock_wall_ms() - 1000 * offset_s) < 5 * (int64_t)PATIENCE_MS;
}

static struct reply *create_mortal(const char *id, int ttl_s)
{
	return assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", id, "ttl_s", ttl_s),
			     201);
}

/* Expiry and retention have both had a turn since the call. */
static void await_sweeps(void)
{
	create_mortal("canary", 1);
	journal_query("INSERT INTO idempotency_keys VALUES ('canary', '', '', 1, NULL)");
	wait_until(strcmp(state_of("canary"), "expired") == 0);
	wait_until(journal_query("SELECT count(*) FROM idempotency_keys WHERE key = 'canary'") ==
		   0);
	assert_status(api_delete("/v1/sandboxes/canary"), 204);
}

E2E(clock, waits_timeouts_and_idleness_do_not_notice_a_jump)
{
	fake_the_clock();
	server_start();
	box_create();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", "idle", "idle_suspend_s", 1000),
		      201);
	box_start_with("{s:s, s:s, s:i}", "id", "long", "command", GATE("go"), "timeout_ms",
		       1000000);
	struct api_call *long_wait = api_begin("GET", PROCESS("long") "?wait_ms=100000");
	for (size_t i = 0; i < COUNT(wrong_times); i++) {
		const char *id = text("short%zu", i);
		box_start_with("{s:s, s:s, s:i}", "id", id, "command", "sleep 999", "timeout_ms",
			       100);
		struct api_call *short_wait = api_begin("GET", PROCESS("long") "?wait_ms=100");
		set_clock(wrong_times[i]);
		assert_text(text_of(api_finish(short_wait), "state"), "running");
		struct reply *timed_out = box_wait(id);
		assert_text(text_of(timed_out, "reason"), "timeout");
		require(time_of(timed_out, "ended_at") >= time_of(timed_out, "started_at"));
	}
	set_clock(YEAR_S);
	await_sweeps();
	assert_no_spin(server.pid);
	assert_text(state_of("idle"), "running");
	box_open_gate("go");
	assert_number(int_of(api_finish(long_wait), "exit_code"), 0);

	assert_status(
		api("PATCH", "/v1/sandboxes/idle", .json = pack("{s:i}", "idle_suspend_s", 1)),
		200);
	set_clock(-YEAR_S);
	wait_until(strcmp(state_of("idle"), "suspended") == 0);
}

/* One member of each item, read a page of one at a time. */
static const char *paged(const char *path, const char *member)
{
	const char *all = "";
	for (const char *cursor = ""; cursor != NULL;) {
		struct reply *page = assert_status(api_get("%slimit=1%s", path, cursor), 200);
		if (json_of(page, "items.0") == NULL)
			break;
		all = text("%s%s ", all, text_of(page, text("items.0.%s", member)));
		cursor = json_string_value(json_of(page, "next_cursor"));
		cursor = cursor == NULL ? NULL : text("&cursor=%s", cursor);
	}
	return all;
}

E2E(clock, order_and_cursors_hold)
{
	fake_the_clock();
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "cat", "command", "cat", "stdin", true);
	for (size_t i = 0; i < COUNT(wrong_times); i++) {
		set_clock(wrong_times[i]);
		require(is_near(time_of(sandbox_create(text("s%zu", i)), "created_at"),
				wrong_times[i]));
		box_start(text("p%zu", i), ":");
		assert_status(api("POST", PROCESS("cat") "/input", .body = text("%zu", i)), 200);
		assert_text(session_output("box", "echo $((n++))"), text("%zu\n", i));
	}
	box_wait_output("cat", "01234");
	assert_text(paged("/v1/sandboxes?", "id"), "box s0 s1 s2 s3 s4 ");
	assert_text(paged("/v1/events?type=sandbox.running&", "sandbox"), "box s0 s1 s2 s3 s4 ");
	const char *ids = paged(BOX "/processes?", "id");
	for (size_t i = COUNT(wrong_times); i-- > 0;)
		require((ids = strstr(ids, text(" p%zu ", i))) != NULL);
	assert_journal_intact();
}

E2E(clock, a_sandbox_keeps_the_life_that_it_had_left)
{
	fake_the_clock();
	server_start();
	assert_status(api("PUT", "/v1/templates/default",
			  .json = pack("{s:s, s:i}", "backend", "bubblewrap", "max_ttl_s", 7200)),
		      200);
	create_mortal("box", 3600);
	for (size_t i = 0; i < COUNT(wrong_times); i++) {
		set_clock(wrong_times[i]);
		struct reply *renewed = api("PATCH", BOX, .json = pack("{s:i}", "ttl_s", 3600));
		require(is_near(time_of(renewed, "expires_at"), wrong_times[i] + 3600));
	}
	set_clock(YEAR_S);
	await_sweeps();
	server_stop();
	server_start_again();
	require(is_near(time_of(api_get(BOX), "expires_at"), YEAR_S + 3600));
	assert_text(box_output("echo alive"), "alive\n");

	assert_status(api("PATCH", BOX, .json = pack("{s:i}", "ttl_s", 1)), 200);
	set_clock(-YEAR_S);
	wait_until(strcmp(state_of("box"), "expired") == 0);
}

E2E(clock, putting_it_right_after_a_start_makes_no_sandbox_immortal)
{
	fake_the_clock();
	server_start();
	create_mortal("box", 3600);
	server_stop();
	set_clock(-20 * YEAR_S);
	server_start_again();
	set_clock(0);
	wait_until(strstr(server_log(), "clock_jumped") != NULL);
	require(is_near(time_of(api_get(BOX), "expires_at"), 3600));
}

E2E(clock, putting_it_right_between_servers_makes_nothing_immortal)
{
	fake_the_clock();
	server_start("--log-age", "1s");
	create_mortal("box", 3600);
	set_clock(YEAR_S);
	server_stop();
	set_clock(0);
	server_start_again();
	box_start("p", "echo old");
	box_wait("p");
	wait_until(api_get(PROCESS("p") "/output")->status == 410);
	require(is_near(time_of(api_get(BOX), "expires_at"), 3600));
}

E2E(clock, a_lost_process_does_not_end_before_its_start)
{
	fake_the_clock();
	server_start();
	box_create();
	box_start("p", "sleep 999");
	set_clock(-5 * HOUR_S);
	box_kill();
	struct reply *lost = box_wait("p");
	assert_text(text_of(lost, "state"), "lost");
	require(time_of(lost, "ended_at") >= time_of(lost, "started_at"));
}

static struct reply *snapshot_with_key(void)
{
	return api("POST", BOX "/snapshots", .json = pack("{}"),
		   .headers = LIST("Idempotency-Key: once"));
}

static int status_with_token(const char *token)
{
	return api("GET", BOX, .no_token = true,
		   .headers = LIST(text("Authorization: Bearer %s", token)))
		->status;
}

static void check_nothing_ages(int64_t first_s, int64_t then_s)
{
	fake_the_clock();
	server_start();
	set_clock(first_s);
	box_create();
	box_start("p", "echo kept");
	box_wait("p");
	const char *snapshot = text_of(snapshot_with_key(), "id");
	const char *token = text_of(
		api_post("/v1/tokens", "{s:s, s:i}", "role", "user", "ttl_s", 3600), "token");

	set_clock(then_s);
	assert_number(status_with_token(token), 401);
	server_stop();
	server_start_again();
	await_sweeps();
	assert_text(api_get(PROCESS("p") "/output")->text, "kept\n");
	assert_number(int_of(api_get("/v1/events"), "items.0.seq"), 1);
	assert_text(text_of(snapshot_with_key(), "id"), snapshot);
	assert_number(journal_query("SELECT count(*) FROM idempotency_keys WHERE created_at < "
				    "(SELECT max(to_ms) FROM clock_jumps) - 60000"),
		      1);
	set_clock(first_s);
	assert_number(status_with_token(token), 200);
}

E2E(clock, a_jump_ahead_ages_no_log_event_key_or_token_away)
{
	check_nothing_ages(0, YEAR_S);
}

E2E(clock, nor_does_putting_right_one_that_was_behind)
{
	check_nothing_ages(-YEAR_S, 0);
}

E2E(clock, a_jump_ahead_ages_no_session_of_an_mcp_relay_away)
{
	fake_the_clock();
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:s}", "id", "old", "command", ":", "session",
		       "mcp-00000000000a");
	wait_until(journal_query("SELECT count(*) FROM processes WHERE active") == 0);
	set_clock(YEAR_S);
	box_start_with("{s:s, s:s, s:s}", "id", "new", "command", ":", "session",
		       "mcp-00000000000b");
	assert_status(api_get(BOX "/sessions/mcp-00000000000a"), 200);
}

static struct reply *append_with_key(void)
{
	return api("PUT", BOX "/files?path=file&append=true", .body = "once",
		   .headers = LIST("Idempotency-Key: once"));
}

E2E(clock, a_stop_after_a_jump_back_still_leaves_a_keyed_change_in_doubt)
{
	fake_the_clock();
	server_start();
	box_create();
	assert_status(append_with_key(), 200);
	/* As if the server had died before it recorded the result. */
	journal_query("UPDATE idempotency_keys SET result = NULL");
	set_clock(-5 * HOUR_S);
	box_suspend("disk");
	assert_error(append_with_key(), 409, "conflict", "may or may not");
	assert_text(box_output("cat file"), "once");
}

E2E(clock, a_log_still_goes_at_its_true_age)
{
	fake_the_clock();
	server_start("--log-age", "1s");
	box_create();
	box_start("p", "echo old");
	box_wait("p");
	set_clock(YEAR_S);
	wait_until(api_get(PROCESS("p") "/output")->status == 410);
}

E2E(clock, a_ticket_and_a_login_outlast_a_jump)
{
	fake_the_clock();
	server_start();
	box_create();
	box_start("p", ":");
	const char *ticket = text_of(api("POST", PROCESS("p") "/tickets"), "ticket");
	const char *code = text_of(api_post("/v1/logins", "{s:s}", "token", server.token), "code");
	set_clock(5 * HOUR_S);
	assert_status(api("POST", text("/v1/logins/redeem?code=%s", code)), 200);
	struct raw *browser = raw_connect();
	raw_send_text(
		browser,
		text("GET " PROCESS(
			     "p") "/attach?ticket=%s HTTP/1.1\r\n"
				  "Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
				  "Sec-WebSocket-Version: 13\r\n"
				  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
		     ticket));
	assert_contains(raw_read_through(browser, "\r\n"), " 101 ");
}
