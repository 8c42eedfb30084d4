/* The routes of secrets, and how they are kept. */
#include "tests/e2e/secrets/host.h"
#include "tests/support/journal.h"

#include <sqlite3.h>
#include <sys/stat.h>

static struct reply *put(const char *members)
{
	return api("PUT", SECRET, .body = text("{%s}", members),
		   .headers = LIST("Content-Type: application/json"));
}

E2E(secret_storage, shows_all_but_the_value)
{
	server_start();
	assert_status(secret_put("Bearer " TOKEN, NULL), 201);
	struct reply *replies[] = {assert_status(secret_put("Bearer " TOKEN, NULL), 200),
				   api_get(SECRET), api_get("/v1/secrets")};
	for (size_t i = 0; i < COUNT(replies); i++) {
		assert_contains(replies[i]->text, "\"header\":\"Authorization\"");
		require(strstr(replies[i]->text, "tok_") == NULL);
	}
	assert_contains(sandbar_ok("secret")->out, OUTSIDE "  Authorization  API_KEY  yes");
	assert_contains(assert_exit(sandbar("secret", "set", "api", TOKEN, "--host", "a"), 2)->err,
			"standard input");

	/* A late repeat does not bring back what was deleted since. */
	json_t *body = pack("{s:s, s:[s]}", "value", TOKEN, "hosts", "example.com");
	assert_status(api("PUT", SECRET, .json = body, .headers = LIST("Idempotency-Key: k")), 200);
	assert_status(api_delete(SECRET), 204);
	assert_status(api("PUT", SECRET, .json = body, .headers = LIST("Idempotency-Key: k")), 200);
	assert_error(api_get(SECRET), 404, "not_found", "api");
	json_object_set_new(body, "value", json_string("other"));
	assert_status(api("PUT", SECRET, .json = body, .headers = LIST("Idempotency-Key: k")), 409);
	wait_until(journal_query("SELECT count(*) FROM intents") == 0);
	assert_text(program_run("grep", "-rlaF", TOKEN, fixture.state, SERVER_LOG)->out, "");
}

E2E(secret_storage, refuses_what_could_not_be_kept_safe)
{
	server_start();
	static const char *const cases[][2] = {
		{"\"value\": \"tok_a\\r\\nHost: b\", \"hosts\": [\"a\"]", "one line"},
		{"\"value\": \"tok_a\", \"hosts\": [\"*\"]", "hosts[0]"},
		{"\"value\": \"tok_a\", \"hosts\": [\"https://a\"]", "hosts[0]"},
		{"\"value\": \"tok_a\", \"hosts\": []", "hosts"},
		{"\"value\": \"tok_a\", \"hosts\": [\"a\"], \"header\": \"Host\"", "steers"},
		{"\"value\": \"tok_a\", \"hosts\": [\"a\"], \"rules\": []", "rules"},
		{"\"value\": \"tok_a\", \"hosts\": [\"a\"], \"rules\": [{\"path_prefix\": "
		 "\"/a*\"}]",
		 "whole segment"},
		{"\"value\": \"tok_a\\x\"", "invalid JSON"},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		require(strstr(assert_error(put(cases[i][0]), 400, "invalid_request", cases[i][1])
				       ->text,
			       "tok_") == NULL,
			"%s", cases[i][0]);
	assert_error(api_post("/v1/sandboxes", "{s:{s:[s]}}", "egress", "secrets", "api"), 400,
		     "invalid_request", "no secret \"api\"");
	box_create();
	assert_error(api_post(BOX "/egress", "{s:{s:[s]}}", "add", "secrets", "api"), 400,
		     "invalid_request", "no secret \"api\"");
}

E2E(secret_storage, needs_its_key)
{
	server_start();
	secret_put("Bearer " TOKEN, NULL);
	server_stop();
	struct stat status;
	assert_number(stat(state_path("secrets.key"), &status), 0);
	assert_number(status.st_mode & 0777, 0600);
	assert_number(rename(state_path("secrets.key"), "moved.key"), 0);
	assert_contains(assert_exit(program_run(binary_path("sandbard")), 1)->err,
			"secrets.key; restore it");
	assert_number(stat(state_path("secrets.key"), &status), -1);

	server_start("--secrets-key", "moved.key");
	require(bool_of(api_get(SECRET), "usable"));
	server_stop();
	file_create("moved.key", text_repeat("1f", 32), 64);
	server_start_again();
	require(!bool_of(api_get(SECRET), "usable"));
	require(bool_of(secret_put("Bearer " TOKEN, NULL), "usable"));
}

E2E(secret_storage, is_bound_to_its_name_and_hosts)
{
	begin_with_secret();
	server_stop();
	sqlite3 *db;
	assert_number(sqlite3_open(state_path("sandbar.db"), &db), SQLITE_OK);
	assert_number(sqlite3_exec(db,
				   "INSERT INTO secrets SELECT tenant, 'copy', definition, sealed, "
				   "0 FROM secrets;"
				   "UPDATE secrets SET definition = json_insert(definition, "
				   "'$.hosts[#]', 'example.com') WHERE name = 'api'",
				   NULL, NULL, NULL),
		      SQLITE_OK);
	sqlite3_close(db);
	server_start_again();
	require(!bool_of(api_get("/v1/secrets/copy"), "usable"));
	assert_contains(box_output("curl -s $URL"), "does not open secret \"api\"");
	assert_text(host_log(), "");
}
