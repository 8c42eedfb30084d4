#include "tests/e2e/audit/trail.h"

struct reply *events_of(const char *type)
{
	return assert_status(api_get("/v1/events?limit=1000&type=%s", type), 200);
}

size_t event_count(const char *type)
{
	return json_array_size(json_of(events_of(type), "items"));
}

const char *payload_of(const char *type)
{
	struct reply *page = events_of(type);
	require(json_array_size(json_of(page, "items")) == 1, "%s: %s", type, page->text);
	return text_of_json(json_of(page, "items.0.payload"));
}

const char *trail_text(void)
{
	return assert_status(api_get("/v1/events?format=jsonl"), 200)->text;
}

void check_verdict(const char *place, const char *fault)
{
	struct reply *verdict = check_status(place, api_get("/v1/events/verify"), 200);
	check_contains(place, verdict->text, fault == NULL ? "\"ok\":true" : "\"ok\":false");
	if (fault != NULL)
		check_contains(place, text_of(verdict, "fault.message"), fault);
}

void assert_export_verifies(void)
{
	const char *lines = sandbar_ok("audit", "export")->out;
	file_create("trail", lines, strlen(lines));
	const char *head =
		assert_exit(
			program_run("python3", source_path("tests/e2e/audit/verify.py"), "trail"),
			0)
			->out;
	assert_contains(sandbar_ok("audit", "verify", "trail")->out, text("the head is %s", head));
}
