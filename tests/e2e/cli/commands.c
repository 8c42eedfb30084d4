#include "tests/support/cli.h"

#include <unistd.h>

E2E(cli_commands, explains_itself_without_a_server)
{
	assert_text(sandbar_ok("--version")->out, "sandbar " PACKAGE_VERSION "\n");
	assert_contains(sandbar_ok("help")->out, "doctor");
	assert_contains(sandbar_ok("help", "exec")->out, "--timeout DURATION");
	assert_contains(sandbar_ok("logs", "--help")->out, "-f, --follow");

	const struct {
		const char *const *argv;
		const char *mention;
	} mistakes[] = {
		{SANDBAR("launch"), "unknown command"},
		{SANDBAR("ls", "--wide"), "--wide"},
		{SANDBAR("ps"), "too few"},
		{SANDBAR("rm", "fine", "../x"), "not an id"},
		{SANDBAR("create", "--label", "x"), "NAME=VALUE"},
		{SANDBAR("exec", "box"), "program after --"},
		{SANDBAR("exec", "box", "ls"), "put -- before"},
		{SANDBAR("exec", "box", "-c", "ls", "--", "ls"), "either"},
		{SANDBAR("exec", "box", "--cwd"), "needs a value"},
		{SANDBAR("exec", "box", "-i", "-n", "--", "ls"), "not both"},
		{SANDBAR("run", "--timeout", "soon", "--", "ls"), "duration"},
		{SANDBAR("run", "--", "echo", "\xff"), "not UTF-8"},
		{SANDBAR("logs", "--offset", "1x", "box", "p"), "whole number"},
		{SANDBAR("logs", "--stream", "both", "box", "p"), "stdout or stderr"},
		{SANDBAR("attach", "--detach-key", "q", "box", "p"), "ctrl-q"},
		{SANDBAR("kill", "-s", "GENTLY", "box", "p"), "unknown signal"},
	};
	for (size_t i = 0; i < COUNT(mistakes); i++) {
		struct program *wrong = program_wait(program_start(.argv = mistakes[i].argv));
		assert_contains(assert_exit(wrong, 2)->err, mistakes[i].mention);
		assert_contains(wrong->err, "sandbar help");
	}
	cr_assert_neq(access(fixture.state, F_OK), 0);
}

E2E(cli_commands, creates_lists_and_removes_sandboxes)
{
	server_start();
	setenv("PASSED", "along", 1);
	assert_text(
		sandbar_ok("create", "box", "--env", "A=b=c", "-e", "PASSED", "-l", "team=x")->out,
		"box\n");
	assert_text(box_output("echo $A $PASSED"), "b=c along\n");
	assert_exit(sandbar("create", "box"), 1);
	const char *other = json_get_text(printed_json(sandbar_ok("create", "--json")), "id", "");

	const char *listing = sandbar_ok("ls")->out;
	assert_contains(listing, "team=x");
	assert_contains(listing, other);
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), 2);

	struct program *removal = assert_exit(sandbar("rm", "--json", "box", "nothing", other), 1);
	assert_contains(removal->err, "cannot remove nothing");
	assert_number(json_array_size(printed_json(removal)), 2);
	assert_text(sandbar_ok("ls", "--json")->out, "[]\n");
}

E2E(cli_commands, lists_every_page_of_processes_and_kills_one)
{
	server_start();
	box_create();
	box_start("sleeper", "sleep 600");
	for (int i = 0; i < 120; i++)
		box_run("true");
	assert_number(json_array_size(printed_json(sandbar_ok("ps", "-a", "--json", "box"))), 121);
	wait_until(json_array_size(printed_json(sandbar_ok("ps", "--json", "box"))) == 1);
	assert_contains(sandbar_ok("ps", "box")->out, "sleep 600");

	json_t *result = printed_json(sandbar_ok("kill", "-s", "9", "--json", "box", "sleeper"));
	cr_assert_geq(json_get_int(result, "signalled", 0), 1);
	assert_number(int_of(box_wait("sleeper"), "exit_code"), 137);
	assert_contains(assert_exit(sandbar("kill", "box", "nobody"), 1)->err, "nobody");
}

E2E(cli_commands, never_prints_a_control_character_of_a_listing_or_an_error)
{
	const char *hostile = "\x1b]0;title\a\r\n\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac";
	server_start();
	sandbar_ok("create", "box", "--label", text("%s=%s", hostile, hostile));
	box_run(text("true '%s'", hostile));
	const char *printed[] = {
		sandbar_ok("ls")->out,
		sandbar_ok("ls", "--json")->out,
		sandbar_ok("ps", "-a", "box")->out,
		sandbar_ok("ps", "-a", "--json", "box")->out,
		assert_exit(sandbar("ps", hostile), 2)->err,
	};
	for (size_t i = 0; i < COUNT(printed); i++) {
		assert_contains(printed[i], "]0;title");
		for (const char *byte = printed[i]; *byte != '\0'; byte++)
			require(*byte == '\n' || (*byte >= ' ' && *byte <= '~'), "%s", printed[i]);
	}
}

E2E(cli_commands, logs_keep_the_streams_apart_from_any_offset)
{
	server_start();
	box_create();
	box_start("p", "printf out1; " GATE("a") "; printf err1 >&2; " GATE("b") "; printf out2");
	box_wait_output("p", "out1");
	assert_text(sandbar_ok("logs", "box", "p")->out, "out1");
	struct program *both = program_start(.argv = SANDBAR("logs", "-f", "box", "p"));
	struct program *one =
		program_start(.argv = SANDBAR("logs", "-f", "--stream", "stdout", "box", "p"));
	wait_for_output(both, "out1");
	wait_for_output(one, "out1");
	box_open_gate("a");
	box_wait_output("p", "err1");
	box_open_gate("b");
	assert_text(assert_exit(program_wait(both), 0)->out, "out1out2");
	assert_text(both->err, "err1");
	assert_text(assert_exit(program_wait(one), 0)->out, "out1out2");

	struct program *tail = sandbar_ok("logs", "--offset", "-6", "box", "p");
	assert_text(tail->out, "out2");
	assert_text(tail->err, "r1");
	assert_text(sandbar_ok("logs", "--stream", "stderr", "--offset", "1", "box", "p")->out,
		    "rr1");
	assert_text(sandbar_ok("logs", "-f", "--offset", "12", "box", "p")->out, "");
	assert_contains(assert_exit(sandbar("logs", "--offset", "13", "box", "p"), 1)->err, "12");
}

E2E(cli_commands, logs_report_gaps)
{
	const size_t total = 12 * MIB;
	server_start("--log-bytes", "2M", "--log-head-bytes", "512K");
	box_create();
	box_start("p", text("head -c %zu /dev/zero", total));
	box_wait("p");
	wait_until(json_of(api_get(PROCESS("p")), "gaps.0") != NULL);
	struct program *readers[] = {sandbar_ok("logs", "box", "p"),
				     sandbar_ok("logs", "--stream", "stdout", "box", "p")};
	for (size_t i = 0; i < COUNT(readers); i++) {
		size_t missing = 0;
		assert_contains(readers[i]->err, "bytes are missing");
		for (const char *line = readers[i]->err; *line != '\0';
		     line = strchr(line, '\n') + 1)
			missing += strtoul(line + strlen("sandbar: "), NULL, 10);
		assert_number(readers[i]->out_bytes->length + missing, total);
	}
}
