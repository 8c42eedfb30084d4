/* Time limits, and choosing sandboxes by label. */
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

#include <unistd.h>

#define patch_box(...) api("PATCH", BOX, .json = pack(__VA_ARGS__))

static const char *listed(const char *query)
{
	const char *ids = "";
	size_t index;
	json_t *item;
	json_array_foreach (json_of(assert_status(api_get("/v1/sandboxes%s", query), 200), "items"),
			    index, item)
		ids = text("%s%s ", ids, json_get_text(item, "id", ""));
	return ids;
}

E2E(expiry, removes_files_and_keeps_logs)
{
	server_start("--max-sandboxes", "1");
	box_create();
	const char *directory = box_path("");
	box_start("p", "echo begun; sleep 999");
	box_wait_output("p", "begun");
	box_suspend("freeze");
	assert_status(patch_box("{s:i, s:{s:s}}", "ttl_s", 1, "env", "A", "a"), 200);
	server_crash_and_restart();
	wait_until(strcmp(state_of("box"), "expired") == 0);
	require(access(directory, F_OK) < 0);

	for (int round = 0; round < 2; round++) {
		assert_text(text_of(api_get(PROCESS("p")), "reason"), "sandbox_expired");
		assert_number(json_object_size(json_of(api_get(BOX), "env")), 0);
		assert_text(api_get(PROCESS("p") "/output")->text, "begun\n");
		assert_error(api_post(BOX "/processes", "{s:s}", "command", ":"), 410, "gone",
			     "expired");
		assert_error(api_get(BOX "/files?path=a"), 410, "gone", "expired");
		assert_error(api("POST", BOX "/fork"), round == 0 ? 410 : 429,
			     round == 0 ? "gone" : "limit_reached", "");
		assert_error(patch_box("{s:i}", "ttl_s", 100), 410, "gone", "expired");
		assert_error(api_post("/v1/sandboxes", "{s:s}", "id", "box"), 409, "conflict",
			     "expired");
		api_post("/v1/sandboxes", "{s:s}", "id", "next");
		assert_text(listed(""), "next ");
		assert_text(listed("?state=expired"), "box ");
		assert_text(listed("?state=all"), "box next ");
		server_crash_and_restart();
	}
}

E2E(expiry, retention_takes_an_expired_sandbox_at_last)
{
	server_start("--log-age", "1s");
	assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", "box", "ttl_s", 1), 201);
	wait_until(api_get(BOX)->status == 404);
	assert_number(journal_query("SELECT count(*) FROM sandboxes"), 0);
}

E2E(expiry, counts_from_the_last_patch)
{
	server_start();
	const char *first = text_of(
		api_post("/v1/sandboxes", "{s:s, s:i}", "id", "box", "ttl_s", 1000), "expires_at");
	assert_text(text_of(patch_box("{s:{s:s}}", "labels", "a", "b"), "expires_at"), first);
	box_run(":");
	const char *second = text_of(patch_box("{s:i}", "ttl_s", 1000), "expires_at");
	require(strcmp(second, first) > 0);
	server_crash_and_restart();
	assert_text(text_of(api_get(BOX), "expires_at"), second);
	require(json_of(patch_box("{s:i}", "ttl_s", 0), "expires_at") == json_null());
}

E2E(expiry, a_template_bounds_lives_and_commands)
{
	server_start();
	assert_status(api("PUT", "/v1/templates/default",
			  .json = pack("{s:s, s:i, s:i}", "backend", "bubblewrap", "max_ttl_s",
				       1000, "max_timeout_ms", 200)),
		      200);
	assert_error(api_post("/v1/sandboxes", "{s:i}", "ttl_s", 1001), 400, "invalid_request",
		     "max_ttl_s");
	const char *latest = text_of(box_create(), "expires_at");
	assert_error(patch_box("{s:i}", "ttl_s", 0), 400, "invalid_request", "max_ttl_s");
	assert_text(text_of(patch_box("{s:i}", "ttl_s", 1000), "expires_at"), latest);
	assert_error(api_post(BOX "/processes", "{s:s, s:i}", "command", ":", "timeout_ms", 201),
		     400, "invalid_request", "max_timeout_ms");
	assert_text(text_of(box_run("sleep 999"), "reason"), "timeout");
}

E2E(labels, choose_what_is_listed_and_deleted)
{
	server_start();
	api_post("/v1/sandboxes", "{s:s, s:{s:s, s:s}}", "id", "a", "labels", "job", "1", "team",
		 "x=y");
	api_post("/v1/sandboxes", "{s:s, s:{s:s}}", "id", "b", "labels", "job", "12");
	api_post("/v1/sandboxes", "{s:s, s:{s:s}}", "id", "c", "labels", "job", "1");
	sandbox_create("d");
	assert_text(listed("?label=job"), "a b c ");
	assert_text(listed("?label=job=1"), "a c ");
	assert_text(listed("?label=job=1,team=x=y"), "a ");
	assert_text(listed("?label=job=1&limit=1&cursor=1"), "c ");
	for (const char *const *query =
		     LIST("", "?label=", "?label=job,", "?label==1", "?label=job&label=team");
	     *query != NULL; query++)
		assert_error(api_delete("/v1/sandboxes%s", *query), 400, "invalid_request",
			     "label");
	assert_text(api_delete("/v1/sandboxes?label=job=1")->text, "{\"deleted\":[\"a\",\"c\"]}\n");
	assert_text(listed(""), "b d ");
}
