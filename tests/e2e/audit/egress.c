/* The proxy's decisions. Every destination is on loopback, or is refused before any look-up. */
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/secrets/host.h"

E2E(audit_egress, has_connections_and_secrets_but_no_value)
{
	const char *target = begin_with_secret();
	box_output("for i in 1 2 3; do curl -sS $URL/echo; done");
	assert_text(payload_of("egress.allowed"), text("{\"target\":\"%s\",\"count\":1}", target));
	assert_contains(payload_of("secret.used"), "\"secret\":\"api\"");
	assert_contains(payload_of("putSecret"), "\"value\":null");
	server_stop();
	server_start_again();
	assert_number(int_of(events_of("egress.allowed"), "items.1.payload.count"), 2);
	require(strstr(trail_text(), "tok_") == NULL);
}

E2E(audit_egress, bounds_refusals_and_keeps_none_after_a_purge)
{
	server_start();
	box_create();
	box_run("curl -s 'http://" OUTSIDE ":[1-100]/' >/dev/null");
	assert_number(event_count("egress.refused"), 64);
	assert_text(text_of(events_of("egress.refused"), "items.0.payload.target"), OUTSIDE ":1");
	sandbox_create("other");
	sandbox_run("other", "curl -s http://127.0.0.3:1/ http://127.0.0.3:1/");
	assert_status(api_delete("/v1/sandboxes/other?purge=true"), 204);
	server_stop();
	server_start();
	assert_contains(events_of("egress.refused")->text, "{\"others\":true,\"count\":36}");
	require(strstr(trail_text(), "127.0.0.3") == NULL);
	assert_intact();
}
