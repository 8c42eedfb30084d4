/* The same checks on every backend. They share few sandboxes, since some are slow to boot. */
#include "tests/engines/engine.h"
#include "tests/support/cli.h"
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTSIDE "127.0.0.2"

static struct reply *run_in_session(const char *command)
{
	return api_post(BOX "/processes", "{s:s, s:s, s:i}", "command", command, "session", "s",
			"wait_ms", PATIENCE_MS);
}

static void check_processes(void)
{
	struct reply *process = box_run("pwd; echo error >&2; exit 7");
	assert_text(text_of(process, "stdout"), "/workspace\n");
	assert_text(text_of(process, "stderr"), "error\n");
	assert_number(int_of(process, "exit_code"), 7);
	assert_text(box_output("touch ~/a /tmp/a /dev/shm/a && echo written"), "written\n");

	box_start_with("{s:s, s:[s], s:b}", "id", "cat", "argv", "cat", "stdin", true);
	assert_status(api("POST", PROCESS("cat") "/input?close=true", .body = "typed"), 200);
	assert_text(text_of(box_wait("cat"), "stdout"), "typed");

	box_start("family", "setsid sleep 987 & echo begun; wait");
	box_wait_output("family", "begun");
	struct reply *usage = api_get(BOX "/usage?disk=true");
	require(int_of(usage, "processes") == 2 && int_of(usage, "memory_bytes") > 0 &&
			!bool_of(usage, "disk_partial"),
		"%s", usage->text);
	assert_status(api_post(PROCESS("family") "/signal", "{s:s}", "signal", "KILL"), 200);
	assert_number(int_of(box_wait("family"), "exit_code"), 137);
	wait_until(!bool_of(api_get(PROCESS("family")), "active"));
	assert_text(box_output("pgrep -cx sleep || :"), "0\n");
}

static void check_terminal(void)
{
	box_start_with("{s:s, s:[s, s], s:{s:i, s:i}}", "id", "tty", "argv", "bash", "--norc",
		       "tty", "rows", 10, "cols", 50);
	assert_status(api_post(PROCESS("tty") "/resize", "{s:i, s:i}", "rows", 12, "cols", 60),
		      204);
	api("POST", PROCESS("tty") "/input",
	    .body = "stty size; (echo asleep$((1+1)); exec sleep 999)\n");
	box_wait_output("tty", "asleep2");
	api("POST", PROCESS("tty") "/input", .body = "\x03");
	box_wait_output("tty", "^C");
	assert_contains(api_get(PROCESS("tty") "/screen")->text, "12 60");
	api("POST", PROCESS("tty") "/input", .body = "exit 5\n");
	assert_number(int_of(box_wait("tty"), "exit_code"), 5);
}

static void check_files(void)
{
	const size_t size = 3 * MIB + 1;
	const uint8_t *bytes = random_bytes(1, size);
	assert_status(api("PUT", BOX "/files?path=a/data", .body = bytes, .body_length = size),
		      200);
	box_output("cp a/data a/copy; echo old >a/text");
	assert_number(int_of(api_get(BOX "/usage?disk=true"), "disk_bytes") / MIB, 6);
	assert_bytes(&api_get(BOX "/files?path=a/copy")->body, bytes, size);
	assert_status(api_post(BOX "/files/edit", "{s:s, s:s, s:s}", "path", "a/text", "old_string",
			       "old", "new_string", "new"),
		      200);
	assert_contains(api_get(BOX "/files/grep?pattern=%%5Enew%%24")->text, "a/text");
}

static int listen_on_host(int *port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 8) == 0 &&
		getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
	*port = ntohs(address.sin_port);
	return fd;
}

static void check_network(void)
{
	box_start("web", "busybox httpd -f -p 127.0.0.1:8000 -h a");
	wait_until(api_get(BOX "/ports/8000/text")->status == 200);
	assert_text(api_get(BOX "/ports/8000/text")->text, "new\n");

	int port;
	int listener = listen_on_host(&port);
	require(int_of(box_run(text(": </dev/tcp/" OUTSIDE "/%d", port)), "exit_code") != 0);
	const char *fetch = text("busybox wget -qO- http://" OUTSIDE ":%d/", port);
	assert_contains(text_of(box_run(fetch), "stderr"), "403");
	require(!wait_for_fd(listener, POLLIN, 0), "the sandbox reached the host");

	sandbar_ok("egress", "box", "--allow", OUTSIDE);
	box_start("fetch", fetch);
	require(wait_for_fd(listener, POLLIN, PATIENCE_MS));
	struct raw *origin = raw_adopt(accept(listener, NULL, NULL));
	raw_read_through(origin, "\r\n\r\n");
	raw_send_text(origin, "HTTP/1.0 200 OK\r\n\r\nfrom outside");
	raw_close(origin);
	assert_text(text_of(box_wait("fetch"), "stdout"), "from outside");
	close(listener);
}

static void check_isolation(const struct engine *engine)
{
	const char *marker = text("%s/marker-of-the-host", fixture.root);
	file_create(marker, "", 0);
	require(chmod(fixture.root, 0755) == 0);
	box_start(
		"marked",
		"touch {/workspace,/tmp,~,/dev/shm}/marker-of-a-box; echo begun; exec sleep 54321");
	box_wait_output("marked", "begun");
	sandbox_create("other");
	static const char look[] = "find / \\( -path /proc -o -path /sys -o -path /usr \\) -prune "
				   "-o -name 'marker-of-*' -print 2>/dev/null | "
				   "sed 's|.*/||' | uniq; pgrep -cx 'sleep|sandbard'; (: "
				   "</dev/tcp/127.0.0.1/8000) 2>/dev/null && echo web; :";
	assert_text(box_output(look), "marker-of-a-box\n1\nweb\n");
	assert_text(text_of(sandbox_run("other", look), "stdout"), "0\n");
	engine_remove(engine, "other");
}

static void check_server_death(void)
{
	box_start("count", "echo ran >>runs; for i in 1 2 3 4; do seq 200000; read -t 0.2 <> <(:); "
			   "done; exit 3");
	for (int64_t seen = 0; seen < 3000000; seen += 1000000) {
		wait_until(int_of(api_get(PROCESS("count")), "output_bytes") > seen);
		server_crash_and_restart();
	}
	assert_number(int_of(box_wait("count"), "exit_code"), 3);
	const struct buf *expected =
		program_run("sh", "-c", "for i in 1 2 3 4; do seq 200000; done")->out_bytes;
	assert_bytes(&api_get(PROCESS("count") "/output")->body, expected->data, expected->length);
	assert_text(box_output("cat runs"), "ran\n");
}

static void check_sandbox_death(const struct engine *engine)
{
	assert_number(
		int_of(run_in_session("cd a; kept=yes; echo file >kept; sync -f ."), "exit_code"),
		0);
	engine->kill(text_of(api_get(BOX), "uid"));
	struct reply *lost = box_wait("marked");
	assert_text(text_of(lost, "state"), "lost");
	assert_text(text_of(lost, "stdout"), "begun\n");
	assert_text(
		text_of(run_in_session("echo $PWD $kept $(<kept) $(pgrep -cx sleep)"), "stdout"),
		"/workspace/a yes file 0\n");
}

/* With no sync of its own, as a user would not think of one. */
static void check_orderly_stop(void)
{
	box_output("echo last >last");
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	server_start_again();
	assert_text(box_output("cat last"), "last\n");
}

static void check_everything(const struct engine *engine)
{
	engine_use(engine);
	box_create();
	check_processes();
	check_terminal();
	check_files();
	check_network();
	check_isolation(engine);
	check_server_death();
	check_sandbox_death(engine);
	check_orderly_stop();
	engine_remove(engine, "box");
}

/* Kills the server at points spread over a create and over a delete, as long as those take here. */
static void check_crashes(const struct engine *engine)
{
	engine_use(engine);
	sandbox_create("warm");
	engine_remove(engine, "warm");
	int64_t began = clock_steady_ms();
	sandbox_create("timed");
	int64_t create_ms = clock_steady_ms() - began;
	engine_remove(engine, "timed");
	int64_t delete_ms = clock_steady_ms() - began - create_ms;

	for (int64_t percent = 5; percent < 100; percent += 30) {
		struct raw *raw = raw_connect();
		raw_send_head(raw, "POST", "/v1/sandboxes", "Content-Length: 12\r\n");
		raw_send_text(raw, "{\"id\":\"box\"}");
		wait_until(journal_query("SELECT count(*) FROM sandboxes") == 1);
		usleep((useconds_t)(create_ms * percent * 10));
		server_crash_and_restart();
		assert_text(box_output("echo adopted"), "adopted\n");

		const char *uid = text_of(api_get(BOX), "uid");
		raw_send_head(raw_connect(), "DELETE", BOX, "");
		wait_until(
			journal_query("SELECT count(*) FROM sandboxes WHERE state != 'deleting'") ==
			0);
		usleep((useconds_t)(delete_ms * percent * 5));
		server_crash_and_restart();
		wait_until(api_get(BOX)->status == 404);
		engine_assert_gone(engine, uid);
	}
}

/* Of the backend that "box" is on. */
static bool backend_declares(const char *capability)
{
	const char *name = text_of(api_get(BOX), "backend");
	size_t i;
	const json_t *backend;
	json_array_foreach (json_of(api_get("/v1/backends"), "items"), i, backend)
		if (strcmp(json_get_text(backend, "name", ""), name) == 0)
			return strstr(text_of_json(json_object_get(backend, "capabilities")),
				      text("\"%s\"", capability)) != NULL;
	fail_test(HERE, "the backend %s is not listed", name);
}

/* What is not declared must be refused, and do no harm. */
static void check_without_snapshots(const struct engine *engine)
{
	session_output("box", "word=kept; echo file >file");
	assert_error(api_post(BOX "/snapshots", "{}"), 501, "unsupported", "no snapshots");
	assert_error(api_post(BOX "/fork", "{}"), 501, "unsupported", "no snapshots");
	box_suspend("disk");
	assert_text(session_output("box", "echo $word $(<file)"), "kept file\n");
	engine_remove(engine, "box");
}

static void check_lifecycle(const struct engine *engine)
{
	engine_use(engine);
	box_create();
	bool is_vm = engine == &qemu_engine;
	bool is_pod = engine == &kubernetes_engine;
	bool saves_memory = is_vm || engine == &gvisor_engine;
	check_counter_continues(saves_memory ? "memory" : "freeze", is_vm || is_pod ? 6 : 20);
	if (!saves_memory)
		assert_error(api_post(BOX "/suspend", "{s:s}", "mode", "memory"), 501,
			     "unsupported", "cannot save its memory");
	if (!backend_declares("snapshots")) {
		check_without_snapshots(engine);
		return;
	}
	check_fork_and_rollback();
	box_start("last", "sleep 999");
	box_suspend(NULL);
	box_suspend("disk");
	require(!bool_of(box_wait("last"), "output_cut_short"));

	const char *fork = text_of(api_get("/v1/sandboxes/fork"), "uid");
	const char *box = text_of(api_get(BOX), "uid");
	assert_status(api_delete(BOX), 204);
	assert_status(api_delete("/v1/snapshots/saved"), 204);
	assert_status(api_post("/v1/sandboxes/fork/suspend", "{s:s}", "mode", "disk"), 200);
	assert_text(session_output("fork", "cat file"), "fork\n");
	assert_status(api_delete("/v1/sandboxes/fork"), 204);
	wait_until(journal_query("SELECT count(*) FROM snapshots") == 0);
	engine_assert_gone(engine, box);
	engine_assert_gone(engine, fork);
	assert_text(program_run("ls", "-A", state_path("snapshots"))->out, "");
}

#define ON_ENGINE(name)                                                                            \
	E2E(name, runs_everything)                                                                 \
	{                                                                                          \
		check_everything(&name##_engine);                                                  \
	}                                                                                          \
	E2E(name, suspends_forks_and_rolls_back)                                                   \
	{                                                                                          \
		check_lifecycle(&name##_engine);                                                   \
	}                                                                                          \
	E2E(name, recovers_from_a_crash_in_create_or_delete)                                       \
	{                                                                                          \
		check_crashes(&name##_engine);                                                     \
	}

ON_ENGINE(bubblewrap)
ON_ENGINE(image)
ON_ENGINE(runc)
ON_ENGINE(gvisor)
ON_ENGINE(docker)
ON_ENGINE(qemu)
ON_ENGINE(ssh)
ON_ENGINE(kubernetes)
ON_ENGINE(plugin)
