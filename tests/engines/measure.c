/* Not tests: `scripts/bench backends` runs these, since they need the suite's engines. */
#include "tests/bench/compare.h"
#include "tests/engines/engine.h"

static struct raw *connection;

/* Over a bare socket, so that the client adds next to nothing. */
static double time_post(const char *path, const char *body)
{
	const char *request =
		text("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
		     "Content-Length: %zu\r\n\r\n%s",
		     path, server.token, strlen(body), body);
	double start = now();
	raw_send_text(connection, request);
	const char *reply = raw_read_through(connection, "}\n");
	double seconds = now() - start;
	assert_contains(reply, " 201 ");
	return seconds;
}

static double run_true(const char *sandbox)
{
	return time_post(text("/v1/sandboxes/%s/processes", sandbox),
			 "{\"argv\":[\"true\"],\"wait_ms\":60000}");
}

static double start(const char *template)
{
	double seconds =
		time_post("/v1/sandboxes", text("{\"id\":\"new\",\"template\":\"%s\"}", template)) +
		run_true("new");
	assert_status(api_delete("/v1/sandboxes/new"), 204);
	return seconds;
}

static double start_on_engine(void)
{
	return start("default");
}

static double start_on_bubblewrap(void)
{
	return start("plain");
}

static double run_on_engine(void)
{
	return run_true("box");
}

static double run_on_bubblewrap(void)
{
	return run_true("plain");
}

static void measure(const char *name, const struct engine *engine, double goal)
{
	engine_use(engine);
	assert_status(
		api("PUT", "/v1/templates/plain", .json = pack("{s:s}", "backend", "bubblewrap")),
		201);
	box_create();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:s}", "id", "plain", "template", "plain"),
		      201);
	connection = raw_connect();
	printf("%s: a new sandbox and its first command\n", name);
	compare(&(struct comparison){.sandbar = start_on_engine,
				     .baseline = start_on_bubblewrap,
				     .baseline_name = "bubblewrap",
				     .rounds = 5});
	printf("%s: a waited `true`\n", name);
	compare(&(struct comparison){.sandbar = run_on_engine,
				     .baseline = run_on_bubblewrap,
				     .baseline_name = "bubblewrap",
				     .warm_up_rounds = 20,
				     .rounds = 300,
				     .goal = goal});
	fflush(stdout);
	engine_remove(engine, "box");
	assert_status(api_delete("/v1/sandboxes/plain"), 204);
}

#define MEASURE(name, goal)                                                                        \
	E2E(measure, name)                                                                         \
	{                                                                                          \
		measure(#name, &name##_engine, goal);                                              \
	}

MEASURE(image, 0)
MEASURE(runc, 1.5)
MEASURE(gvisor, 0)
MEASURE(docker, 1.5)
MEASURE(qemu, 0)
MEASURE(ssh, 0)
MEASURE(plugin, 0)
