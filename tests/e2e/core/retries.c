/* P4: a repeated request has its effect once. */
#include "tests/support/e2e.h"

#define KEY LIST("Idempotency-Key: the-key")
#define COUNTED "echo ran >> runs; echo hello"

static json_t *counted_start(int wait_ms)
{
	return pack("{s:s, s:s, s:i}", "id", "p", "command", COUNTED, "wait_ms", wait_ms);
}

static size_t count_items(const char *path)
{
	return json_array_size(json_of(api("GET", path), "items"));
}

static struct reply *succeeded(struct reply *reply)
{
	require(reply->status / 100 == 2, "%d %s", reply->status, reply->text);
	return reply;
}

/* Sends the request eight times at once, and returns how many replies said "created". */
static int race(const char *path, json_t *body, const char *const *headers, const char *same)
{
	struct api_call *calls[8];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = api_begin("POST", path, .json = body, .headers = headers);
	int created = 0;
	const char *first = NULL;
	for (size_t i = 0; i < COUNT(calls); i++) {
		struct reply *reply = succeeded(api_finish(calls[i]));
		created += reply->status == 201;
		first = first != NULL ? first : text_of(reply, same);
		assert_text(text_of(reply, same), first);
	}
	return created;
}

E2E(retries, a_process_id_runs_once_in_a_sandboxs_life)
{
	server_start();
	box_create();
	assert_status(api("POST", BOX "/processes", .json = counted_start(PATIENCE_MS)), 201);
	struct reply *again = api("POST", BOX "/processes", .json = counted_start(1));
	assert_text(text_of(assert_status(again, 200), "stdout"), "hello\n");
	assert_error(api_post(BOX "/processes", "{s:s, s:s}", "id", "p", "command", "true"), 409,
		     "conflict", "p");

	server_crash_and_restart();
	assert_status(api("POST", BOX "/processes", .json = counted_start(1)), 200);
	server_kill();
	box_kill();
	server_start_again();
	assert_status(api("POST", BOX "/processes", .json = counted_start(1)), 200);
	assert_text(box_output("cat runs"), "ran\n");
}

E2E(retries, the_order_of_members_is_not_part_of_a_definition)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:{s:s, s:s}}", "id", "p", "command", "true", "env", "A", "1",
		       "B", "2");
	assert_status(api_post(BOX "/processes", "{s:{s:s, s:s}, s:s, s:s}", "env", "B", "2", "A",
			       "1", "command", "true", "id", "p"),
		      200);
}

E2E(retries, simultaneous_requests_with_one_id_make_one_thing)
{
	server_start();
	assert_number(race("/v1/sandboxes", pack("{s:s}", "id", "box"), NULL, "uid"), 1);
	assert_number(race(BOX "/processes", counted_start(PATIENCE_MS), NULL, "stdout"), 1);
	assert_text(box_output("cat runs"), "ran\n");
}

E2E(retries, starts_that_are_retried_through_kills_run_once)
{
	server_start();
	box_create();
	struct random random = {4};
	json_t *bodies[40];
	for (size_t i = 0; i < COUNT(bodies); i++)
		bodies[i] = pack("{s:s, s:s, s:i}", "id", text("p%zu", i), "command",
				 text("echo %zu | tee -a runs", i), "wait_ms", PATIENCE_MS);
	struct api_call *calls[8];
	for (size_t first = 0; first < COUNT(bodies); first += COUNT(calls)) {
		for (size_t i = 0; i < COUNT(calls); i++)
			calls[i] = api_begin("POST", BOX "/processes", .json = bodies[first + i],
					     .may_break = true);
		api_get(PROCESS("p%zu"), first + random_below(&random, COUNT(calls)));
		server_crash_and_restart();
		for (size_t i = 0; i < COUNT(calls); i++)
			api_finish(calls[i]);
	}
	for (size_t i = 0; i < COUNT(bodies); i++)
		assert_text(text_of(api("POST", BOX "/processes", .json = bodies[i]), "stdout"),
			    text("%zu\n", i));
	assert_text(box_output("sort -n runs"), box_output("seq 0 39"));
}

E2E(retries, a_keyed_create_makes_one_sandbox)
{
	server_start();
	race("/v1/sandboxes", pack("{}"), KEY, "uid");
	server_crash_and_restart();
	struct reply *again =
		succeeded(api("POST", "/v1/sandboxes", .json = pack("{}"), .headers = KEY));
	assert_number(count_items("/v1/sandboxes"), 1);
	assert_text(text_of(again, "uid"), text_of(api_get("/v1/sandboxes"), "items.0.uid"));
}

E2E(retries, a_keyed_start_runs_once)
{
	server_start();
	box_create();
	json_t *body = pack("{s:s, s:i}", "command", COUNTED, "wait_ms", PATIENCE_MS);
	race(BOX "/processes", body, KEY, "id");
	server_crash_and_restart();
	struct reply *again =
		succeeded(api("POST", BOX "/processes", .json = body, .headers = KEY));
	assert_text(text_of(again, "stdout"), "hello\n");
	assert_number(count_items(BOX "/processes"), 1);
	assert_text(box_output("cat runs"), "ran\n");
}

E2E(retries, a_key_belongs_to_one_request)
{
	server_start();
	box_create();
	succeeded(api("POST", BOX "/processes", .json = pack("{s:s}", "command", "true"),
		      .headers = KEY));
	assert_error(api("POST", BOX "/processes", .json = pack("{s:s}", "command", "false"),
			 .headers = KEY),
		     409, "conflict", "definition");
	const char *const *other = LIST("Idempotency-Key: other");
	succeeded(api("PUT", BOX "/files?path=f", .headers = other));
	assert_error(api("DELETE", BOX, .headers = other), 409, "conflict", "Idempotency-Key");
	assert_number(count_items(BOX "/processes"), 1);
}

E2E(retries, a_failed_attempt_does_not_use_up_its_key)
{
	server_start();
	box_create();
	assert_status(api("POST", PROCESS("p") "/input?close=true", .body = "x", .headers = KEY),
		      404);
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true);
	succeeded(api("POST", PROCESS("p") "/input?close=true", .body = "x", .headers = KEY));
	assert_text(text_of(box_wait("p"), "stdout"), "x");
}

E2E(retries, keyed_input_is_written_once)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true);
	for (int attempt = 0; attempt < 4; attempt++) {
		assert_number(
			int_of(api("POST", PROCESS("p") "/input", .body = "once", .headers = KEY),
			       "offset"),
			4);
		if (attempt == 1)
			server_crash_and_restart();
	}
	succeeded(api("POST", PROCESS("p") "/input?close=true", .body = "."));
	assert_text(text_of(box_wait("p"), "stdout"), "once.");
	succeeded(api("POST", PROCESS("p") "/input", .body = "once", .headers = KEY));
}

E2E(retries, a_keyed_signal_is_sent_once)
{
	server_start();
	box_create();
	/* It waits for the end of its input, since a read that times out can swallow a line. */
	box_start_with("{s:s, s:b, s:s}", "id", "p", "stdin", true, "command",
		       "trap 'echo signal' USR1; echo ready; "
		       "while read -r -t 0.05; (($? > 128)); do :; done");
	box_wait_output("p", "ready");
	for (int attempt = 0; attempt < 4; attempt++) {
		succeeded(api("POST", PROCESS("p") "/signal",
			      .json = pack("{s:s}", "signal", "USR1"), .headers = KEY));
		box_wait_output("p", "signal");
		if (attempt == 1)
			server_crash_and_restart();
	}
	succeeded(api("POST", PROCESS("p") "/input?close=true"));
	assert_text(text_of(box_wait("p"), "stdout"), "ready\nsignal\n");
}

E2E(retries, a_keyed_upload_does_not_undo_later_work)
{
	server_start();
	box_create();
	struct reply *first =
		succeeded(api("PUT", BOX "/files?path=f", .body = "old", .headers = KEY));
	box_output("printf new > f");
	assert_text(api("PUT", BOX "/files?path=f", .body = "old", .headers = KEY)->text,
		    first->text);
	server_kill();
	box_kill();
	server_start_again();
	assert_text(api("PUT", BOX "/files?path=f", .body = "old", .headers = KEY)->text,
		    first->text);
	assert_text(box_output("cat f"), "new");
}

E2E(retries, a_keyed_delete_spares_a_successor)
{
	server_start();
	box_create();
	assert_status(api("DELETE", BOX, .headers = KEY), 204);
	assert_status(api("DELETE", BOX, .headers = KEY), 204);
	box_create();
	server_crash_and_restart();
	assert_status(api("DELETE", BOX, .headers = KEY), 204);
	assert_text(box_output("echo here"), "here\n");
}

E2E(retries, a_uid_pins_a_request_to_one_sandbox)
{
	server_start();
	const char *const *old = LIST(text("Sandbar-Uid: %s", text_of(box_create(), "uid")));
	assert_status(api("DELETE", BOX, .headers = old), 204);
	const char *const *new = LIST(text("Sandbar-Uid: %s", text_of(box_create(), "uid")));

	assert_error(api("GET", BOX, .headers = old), 404, "not_found", "uid");
	assert_status(api("POST", BOX "/processes", .json = counted_start(0), .headers = old), 404);
	assert_status(api("PUT", BOX "/files?path=f", .body = "x", .headers = old), 404);
	assert_status(api("DELETE", BOX, .headers = old), 404);
	assert_status(api("GET", BOX, .headers = new), 200);
	assert_text(box_output("ls"), "");
}

E2E(retries, a_key_starts_one_process_whatever_its_id)
{
	server_start();
	box_create();
	json_t *first = pack("{s:s, s:s}", "id", "first", "command", "true");
	assert_status(api("POST", BOX "/processes", .json = first, .headers = KEY), 201);
	server_crash_and_restart();
	json_t *others[] = {pack("{s:s, s:s}", "id", "second", "command", "true"),
			    pack("{s:s}", "command", "true")};
	for (size_t i = 0; i < COUNT(others); i++)
		assert_error(api("POST", BOX "/processes", .json = others[i], .headers = KEY), 409,
			     "conflict", "Idempotency-Key");
	assert_status(api("POST", BOX "/processes", .json = first, .headers = KEY), 200);
	assert_number(count_items(BOX "/processes"), 1);
}
