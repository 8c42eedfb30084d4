/* What the server does for the console. tests/web has the console itself. */
#include "tests/support/cli.h"

#define SEARCH PROCESS("p") "/output/search"

static void print_file(const void *data, size_t length)
{
	assert_status(api("PUT", BOX "/files?path=log", .body = data, .body_length = length), 200);
	box_start("p", "cat log");
	box_wait("p");
}

/* Matches are so dense that some lie across every place where the server cuts the log. */
E2E(console, a_search_finds_each_match_once_with_its_line)
{
	enum {
		SIZE = 1500000
	};
	static const char needle[] = "ababababab";
	char *log = scratch_alloc(SIZE + 1);
	struct random random = {7};
	for (size_t at = 0; at < SIZE; at++)
		log[at] = "aAbB\n"[random_below(&random, 40) == 0 ? 4
				   : at % 32768 < 200 || at % 32768 > 32568
					   ? at % 2 * 2 + random_below(&random, 2)
					   : random_below(&random, 4)];
	server_start();
	box_create();
	print_file(log, SIZE);
	const char *expected = strcasestr(log, needle);
	for (json_int_t offset = 0; offset >= 0;) {
		struct reply *page = api_get(
			SEARCH "?text=%s&ignore_case=true&limit=333&offset=%lld", needle, offset);
		for (size_t i = 0; i < json_array_size(json_of(page, "items")); i++) {
			const json_t *match = json_array_get(json_of(page, "items"), i);
			require(expected != NULL, "there are too many matches");
			assert_number(json_get_int(match, "offset", -1), expected - log);
			int before = 0;
			while (before < 120 && expected - before > log &&
			       expected[-before - 1] != '\n')
				before++;
			const char *after = expected + strlen(needle);
			assert_text(json_get_text(match, "before", ""),
				    text("%.*s", before, expected - before));
			assert_text(json_get_text(match, "after", ""),
				    text("%.*s", (int)strcspn(text("%.120s", after), "\n"), after));
			expected = strcasestr(after, needle);
		}
		offset = json_get_int(page->json, "next_offset", -1);
	}
	require(expected == NULL, "a match was missed");
	assert_number(int_of(api_get(SEARCH "?text=BaBa"), "items.0.offset"),
		      strstr(log, "BaBa") - log);
	assert_text(text_of_json(api_get(SEARCH "?text=a&offset=9999999")->json),
		    text_of_json(pack("{s:[], s:n}", "items", "next_offset")));
	assert_status(api_get(SEARCH "?text="), 400);
}

E2E(console, a_search_crosses_what_retention_dropped)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "256K");
	box_create();
	box_start("p", "echo mark one; head -c 8M /dev/zero; printf '\\n\\377mark two'");
	box_wait("p");
	wait_until(json_of(api_get(PROCESS("p")), "gaps.0") != NULL);
	struct reply *found = api_get(SEARCH "?text=mark");
	assert_text(text_of(found, "items.0.after"), " one");
	assert_text(text_of(found, "items.1.before"), "\xef\xbf\xbd");
	assert_number(int_of(found, "items.1.offset"), 8 * MIB + 11);
}

E2E(console, usage_is_the_workloads_and_wakes_nothing)
{
	server_start();
	box_create();
	assert_number(int_of(api_get(BOX "/usage"), "processes"), 0);
	box_output("head -c 2M /dev/urandom > one; ln one two; "
		   "(ulimit -t 1; while :; do :; done); true");
	box_start("p", "held=$(printf %20000000s); echo ready; sleep 600; true");
	box_wait_output("p", "ready");
	wait_until(int_of(api_get(BOX "/usage"), "processes") == 2);
	struct reply *usage = api_get(BOX "/usage?disk=true");
	require(int_of(usage, "memory_bytes") > 20000000, "%s", usage->text);
	require(int_of(usage, "cpu_ms") >= 500, "%s", usage->text);
	assert_number(int_of(usage, "disk_bytes") / MIB, 2);

	assert_status(api_post(BOX "/suspend", "{s:s}", "mode", "freeze"), 200);
	assert_error(api_get(BOX "/usage"), 409, "conflict", "not running");
	assert_text(text_of(api_get(BOX), "state"), "suspended");
}

E2E(console, asking_for_usage_keeps_no_sandbox_awake)
{
	server_start();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", "box", "idle_suspend_s", 1),
		      201);
	wait_until(api_get(BOX "/usage")->status == 409);
	wait_until(strcmp(text_of(api_get(BOX), "state"), "suspended") == 0);
}

E2E(console, a_login_works_once_and_is_on_no_record)
{
	server_start();
	const char *path =
		text("/v1/logins/redeem?code=%s",
		     text_of(api_post("/v1/logins", "{s:s}", "token", "carried"), "code"));
	assert_text(text_of(api("POST", path, .no_token = true), "token"), "carried");
	assert_error(api("POST", path, .no_token = true), 401, "unauthorized", "sandbar ui");
	require(strstr(api_get("/v1/events")->text, "carried") == NULL);
	for (int i = 0; i < 16; i++)
		assert_status(api_post("/v1/logins", "{s:s}", "token", "unused"), 201);
	assert_error(api_post("/v1/logins", "{s:s}", "token", "unused"), 429, "limit_reached",
		     "unused");
}

static struct reply *login_as(const char *token)
{
	return api("POST", "/v1/logins", .json = pack("{s:s}", "token", "unused"), .no_token = true,
		   .headers = LIST(text("Authorization: Bearer %s", token)));
}

static const char *viewer_of(const char *tenant)
{
	return text_of(api_post("/v1/tokens", "{s:s, s:s}", "tenant", tenant, "role", "viewer"),
		       "token");
}

E2E(console, one_tenant_cannot_use_up_the_logins)
{
	server_start();
	for (int tokens = 0; tokens < 4; tokens++) {
		const char *token = viewer_of("greedy");
		for (int i = 0; i < 16; i++)
			assert_status(login_as(token), 201);
	}
	assert_error(login_as(viewer_of("greedy")), 429, "limit_reached", "unused");
	assert_status(login_as(viewer_of("other")), 201);
}

/* An empty folder beside the server hides a console that is installed on this machine. */
E2E(console, a_server_without_it_says_so)
{
	const char *script = "mkdir -p bare/console && cp \"$0\" \"$0\"d \"$0\"-guest bare && "
			     "bare/sandbar ui --print";
	struct program *ui = program_wait(shell_start(script));
	server_discover();
	assert_contains(assert_exit(ui, 1)->err, "built without the web console");
	sandbar_ok("down");
}
