/* GET /metrics, as Prometheus's own parser reads it. */
#include "sessions/metrics/family.h"
#include "tests/e2e/network/origin.h"
#include "tests/e2e/tls/certificates.h"

#include <time.h>

static json_t *parse(const char *exposition)
{
	/* The distribution's Python, which has the parser. */
	struct program *python =
		program_start(.argv = LIST("/usr/bin/python3",
					   source_path("tests/e2e/metrics/parse.py")),
			      .input = exposition);
	return printed_json(assert_exit(program_wait(python), 0));
}

static json_t *scrape(void)
{
	struct reply *reply = assert_status(api_get("/metrics"), 200);
	assert_contains(reply_header(reply, "Content-Type"), "text/plain");
	return parse(reply->text);
}

static double sample(const json_t *samples, const char *key)
{
	require(json_object_get(samples, key) != NULL, "no %s", key);
	return json_number_value(json_object_get(samples, key));
}

E2E(metrics, follow_sandboxes_processes_and_calls)
{
	server_start();
	box_create();
	sandbox_create("second");
	box_run("printf 12345; printf 678 >&2");
	box_run("kill -9 $$");
	box_start("waiting", GATE("never"));
	assert_status(api_get("/v1/sandboxes/missing"), 404);

	json_t *now = scrape();
	assert_number(
		sample(now, "sandbar_sandboxes{state=running,backend=bubblewrap,tenant=default}"),
		2);
	assert_number(sample(now, "sandbar_processes_started_total"), 3);
	assert_number(sample(now, "sandbar_processes_running"), 1);
	assert_number(sample(now, "sandbar_processes_ended_total{reason=exit}"), 1);
	assert_number(sample(now, "sandbar_processes_ended_total{reason=signal}"), 1);
	assert_number(sample(now, "sandbar_processes_ended_total{reason=timeout}"), 0);
	assert_number(sample(now, "sandbar_output_bytes_total"), 8);
	assert_number(sample(now, "sandbar_log_bytes"), 8);
	assert_number(sample(now, "sandbar_calls_total{operation=startProcess,outcome=ok}"), 3);
	assert_number(sample(now, "sandbar_calls_total{operation=getSandbox,outcome=not_found}"),
		      1);
	assert_number(
		sample(now, "sandbar_call_duration_seconds_bucket{operation=startProcess,le=+Inf}"),
		3);
	require(sample(now, "sandbar_call_duration_seconds_sum{operation=startProcess}") > 0);
	require(sample(now, "sandbar_store_commit_duration_seconds_count") >= 5);

	/* Gauges come back after a restart, and counters begin again. */
	assert_status(api_delete("/v1/sandboxes/second"), 204);
	server_crash_and_restart();
	now = scrape();
	assert_number(
		sample(now, "sandbar_sandboxes{state=running,backend=bubblewrap,tenant=default}"),
		1);
	assert_number(sample(now, "sandbar_processes_running"), 1);
	assert_number(sample(now, "sandbar_log_bytes"), 8);
	assert_number(sample(now, "sandbar_processes_started_total"), 0);
}

E2E(metrics, need_the_token_and_describe_the_server)
{
	server_start();
	assert_status(api("GET", "/metrics", .no_token = true), 401);
	assert_status(api("HEAD", "/metrics"), 200);
	json_t *before = scrape();
	assert_number(sample(before, "sandbar_failed_logins_total"), 1);
	assert_number(sample(before, "sandbar_build_info{version=" PACKAGE_VERSION "}"), 1);
	require(sample(before, "process_resident_memory_bytes") > MIB);
	require(sample(before, "process_start_time_seconds") > (double)time(NULL) - 600);

	for (int i = 0; i < 20; i++) {
		struct raw *raw = raw_connect();
		raw_send_head(raw, "GET", "/healthz", "");
		raw_read_through(raw, "}");
	}
	json_t *after = scrape();
	require(sample(after, "sandbar_connections") >= 21);
	require(sample(after, "process_open_fds") >= sample(before, "process_open_fds") + 15);
}

E2E(metrics, count_egress_decisions)
{
	int port = origin_outside(OUTSIDE).http;
	box_allowing(text(OUTSIDE ":%d", port));
	box_output(text("curl -fsS http://" OUTSIDE ":%d/", port));
	box_output("curl -s http://" OUTSIDE ":9/; curl -s http://" OUTSIDE ":9/");
	json_t *now = scrape();
	assert_number(sample(now, "sandbar_egress_decisions_total{decision=allowed}"), 1);
	assert_number(sample(now, "sandbar_egress_decisions_total{decision=refused}"), 2);
}

E2E(metrics, show_tls_failures_and_the_certificates_end)
{
	tls_server_start();
	assert_exit(program_wait(shell_start("SANDBAR_CA= \"$0\" ls")), 1);
	json_t *now;
	wait_until(sample(now = parse(shell_output("curl -fsS -H \"$AUTH\" $SANDBAR_URL/metrics")),
			  "sandbar_tls_failures_total") == 1);
	double hours_left =
		(sample(now, "sandbar_tls_certificate_expiry_time_seconds") - (double)time(NULL)) /
		3600;
	require(hours_left > 47 && hours_left <= 48, "%f", hours_left);
}

E2E(metrics, escape_labels_and_bound_their_number)
{
	struct family family = {
		.name = "things", .type = FAMILY_GAUGE, .help = "Things.", .labels = {"name"}};
	family_add(&family, 7, "a\"} 1\nb\\");
	for (int i = 0; i < FAMILY_SERIES_MAX + 9; i++)
		family_add(&family, 1, text("%d", i));
	auto_buf struct buf out = {0};
	family_write(&family, &out);
	family_clear(&family);
	json_t *samples = parse(buf_text(&out));
	assert_number(sample(samples, "things{name=a\"} 1\nb\\}"), 7);
	assert_number(sample(samples, "things{name=(other)}"), 10);
	assert_number(json_object_size(samples), FAMILY_SERIES_MAX + 1);
}
