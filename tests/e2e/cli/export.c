/* sandbar export, unpacked by GNU tar. */
#include "tests/support/cli.h"
#include "tests/support/known.h"

#include <sys/stat.h>
#include <unistd.h>

static void unpack(const char *archive)
{
	assert_text(assert_exit(program_run("tar", "-xpf", archive), 0)->err, "");
}

static json_t *saved_json(const char *name)
{
	json_t *value = scratch_json(json_load_file(text("box/%s", name), 0, NULL));
	require(value != NULL, "%s", name);
	return value;
}

static void run_named(const char *id, const char *command)
{
	box_start(id, command);
	wait_until(!bool_of(box_wait(id), "output_open"));
}

E2E(cli_export, holds_files_sessions_and_logs)
{
	server_start();
	box_create();
	known_file_create(box_path("workspace/known"), 3 * MIB);
	const char *deep = text("%s/%s", text_repeat("d", 200), text_repeat("e", 200));
	box_output(text(
		"mkdir -p %s a a.b; echo deep >%s/f; echo odd >$'a/\\xff\\n-x'; echo mine >~/h;"
		"echo crash >/tmp/log;"
		"ln -s /etc out; mkfifo pipe; cp /bin/true t; chmod 4755 t",
		deep, deep));
	box_start_with("{s:s, s:s, s:i}", "session", "s", "command", "cd a; V=precious", "wait_ms",
		       PATIENCE_MS);
	run_named("big", "cat known");
	run_named("both", "echo out; echo err >&2; exit 3");
	box_start("live", "echo so far; sleep 600");
	box_wait_output("live", "so far");

	struct program *export = sandbar_ok("export", "box");
	assert_text(export->out, "box.tar\n");
	assert_text(export->err, "");
	unpack("box.tar");
	assert_text(file_text("box/files/tmp/log"), "crash\n");
	assert_text(json_get_text(saved_json("sandbox.json"), "uid", ""),
		    text_of(api_get(BOX), "uid"));
	require(json_get_bool(saved_json("export.json"), "complete"));
	assert_contains(text_of_json(json_object_get(saved_json("sessions/s.json"), "state")),
			"precious");
	require(json_of(api_get(BOX "/sessions/s"), "state") == NULL);
	const char *const copies[] = {"box/processes/big/output.log", "box/files/workspace/known"};
	for (size_t i = 0; i < COUNT(copies); i++)
		assert_bytes(file_content(copies[i]),
			     file_content(box_path("workspace/known"))->data, 3 * MIB);
	assert_number(json_get_int(saved_json("processes/both/process.json"), "exit_code", 0), 3);
	assert_contains(file_text("box/processes/both/output.log"), "out\n");
	assert_text(file_text("box/processes/both/stderr.log"), "err\n");
	assert_text(file_text("box/processes/live/output.log"), "so far\n");
	assert_text(file_text(text("box/files/workspace/%s/f", deep)), "deep\n");
	assert_text(file_text("box/files/workspace/a/\xff\n-x"), "odd\n");
	assert_text(file_text("box/files/home/user/h"), "mine\n");
	assert_text(program_run("readlink", "box/files/workspace/out")->out, "/etc\n");
	assert_text(program_run("stat", "-c", "%a", "box/files/workspace/t", "box.tar")->out,
		    "755\n600\n");

	assert_contains(assert_exit(sandbar("export", "box"), 1)->err, "exists already");
	struct program *piped = program_wait(
		shell_start("\"$0\" export box -o - | tar -xO box/processes/live/output.log"));
	assert_text(assert_exit(piped, 0)->out, "so far\n");
	assert_contains(assert_exit(sandbar("export", "box", "-o", "/dev/full"), 1)->err,
			"No space");
}

E2E(cli_export, names_gaps_and_what_cannot_be_read)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "256K");
	box_create();
	known_file_create(box_path("workspace/known"), 3 * MIB);
	run_named("p", "cat known; mkdir -p d/shut; touch d/locked; echo a >d/a; echo z >d/z;"
		       "ln -s a d/link; chmod 0 d/locked d/shut");
	wait_until(json_get_int(json_of(api_get(PROCESS("p")), "gaps.0"), "to", 0) >=
		   (int64_t)(2 * MIB));

	struct program *export = assert_exit(sandbar("export", "box", "-o", "x.tar", "--json"), 3);
	unpack("x.tar");
	require(json_equal(printed_json(export), saved_json("export.json")));
	json_t *gap =
		json_array_get(json_object_get(saved_json("processes/p/process.json"), "gaps"), 0);
	size_t from = (size_t)json_get_int(gap, "from", 0), to = (size_t)json_get_int(gap, "to", 0);
	const char *const absences[] = {text("bytes %zu-%zu", from, to), "files/workspace/d/locked",
					"files/workspace/d/shut"};
	for (size_t i = 0; i < COUNT(absences); i++) {
		assert_contains(export->err, absences[i]);
		assert_contains(export->out, absences[i]);
	}
	const uint8_t *known = file_content("box/files/workspace/known")->data;
	assert_bytes(file_content(text("box/processes/p/output.0-%zu.log", from)), known, from);
	assert_bytes(file_content(text("box/processes/p/output.%zu-%zu.log", to, 3 * MIB)),
		     known + to, 3 * MIB - to);
	assert_text(file_text("box/files/workspace/d/link"), "a\n");
	assert_text(file_text("box/files/workspace/d/z"), "z\n");
}

E2E(cli_export, leaves_a_frozen_sandbox_frozen)
{
	server_start();
	box_create();
	box_start("p", "echo saved >f; echo ready; sleep 600");
	box_wait_output("p", "ready");
	sandbar_ok("suspend", "box", "--mode", "freeze");
	sandbar_ok("export", "box");
	unpack("box.tar");
	assert_text(file_text("box/files/workspace/f"), "saved\n");
	assert_text(text_of(api_get(BOX), "suspend_mode"), "freeze");
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
}

E2E(cli_export, saves_the_logs_of_a_sandbox_that_cannot_run)
{
	server_start();
	const char *shared = text("%s/shared", fixture.root);
	mkdir(shared, 0755);
	sandbar_ok("create", "box", "--mount", text("%s:/shared", shared));
	run_named("p", "echo last words");
	sandbar_ok("suspend", "box", "--mode", "disk");
	rmdir(shared);
	assert_contains(assert_exit(sandbar("export", "box", "-o", "failed.tar"), 3)->err,
			"files: ");
	assert_text(program_run("tar", "-xOf", "failed.tar", "box/processes/p/output.log")->out,
		    "last words\n");

	sandbar_ok("set", "box", "--ttl", "1s");
	wait_until(strcmp(text_of(api_get(BOX), "state"), "expired") == 0);
	assert_contains(sandbar_ok("export", "box")->err, "expired");
	unpack("box.tar");
	assert_contains(file_text("box/export.json"), "expired");
	assert_text(file_text("box/processes/p/output.log"), "last words\n");
}

E2E(cli_export, a_viewer_gets_no_values)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:i}", "session", "s", "command", "V=$((6 * 7))x", "wait_ms",
		       PATIENCE_MS);
	server.token = text_of(api_post("/v1/tokens", "{s:s}", "role", "viewer"), "token");
	use_port(server.port);
	assert_contains(assert_exit(sandbar("export", "box"), 3)->err,
			"sessions/s.json: without values");
	unpack("box.tar");
	assert_contains(file_text("box/sessions/s.json"), "\"V\"");
	require(strstr(file_text("box/sessions/s.json"), "42x") == NULL);
}
