/* Help, the manual pages and completion. */
#include "tests/support/cli.h"

#include <signal.h>
#include <unistd.h>

#define completions(...) sandbar_ok("--complete", __VA_ARGS__)->out
#define each_line(line, lines)                                                                     \
	for (char *rest_##line = (char *)text("%s", lines), *(line);                               \
	     ((line) = strsep(&rest_##line, "\n")) != NULL && rest_##line != NULL;)

static void put_sandbar_on_path(void)
{
	setenv("PATH", text("%s:%s", binary_path("."), getenv("PATH")), 1);
}

static const char *formatted_manual(const char *program)
{
	const char *source = assert_exit(program_run(binary_path(program), "--man"), 0)->out;
	struct program *man = program_wait(
		program_start(.argv = LIST("man", "--warnings=w", "-l", "-"),
			      .env = LIST("MANWIDTH=200", "LC_ALL=C.UTF-8"), .input = source));
	assert_text(assert_exit(man, 0)->err, "");
	return man->out;
}

E2E(cli_help, every_command_has_examples_that_parse_and_are_in_the_manual)
{
	const char *manual = formatted_manual("sandbar");
	put_sandbar_on_path();
	/* This is refused once the command line has been accepted. */
	setenv("SANDBAR_URL", "nowhere", 1);
	size_t commands = 0;
	each_line(name, completions("help", ""))
	{
		name[strcspn(name, "\t")] = '\0';
		const char *help = sandbar_ok("help", name)->out;
		bool is_a_stream = strstr(" shell mcp relay ", text(" %s ", name)) != NULL;
		require(is_a_stream || strstr(help, "  --json ") != NULL, "%s lacks --json", name);
		assert_contains(help, "\nExamples:\n  # ");
		each_line(line, strstr(help, "  # "))
		{
			assert_contains(manual, line + strspn(line, " #"));
			if (line[2] != '#')
				assert_contains(program_run("sh", "-c", line)->err,
						"SANDBAR_URL must look like");
		}
		commands++;
	}
	cr_assert_geq(commands, 33);
}

E2E(cli_help, the_servers_manual_has_every_flag)
{
	const char *manual = formatted_manual("sandbard");
	const char *help = program_run(binary_path("sandbard"), "--help")->out;
	assert_contains(help, "  --listen");
	each_line(line, strstr(help, "  --listen"))
		assert_contains(manual, text("%.*s", (int)strcspn(line + 2, " ") + 2, line));
	assert_contains(manual, "127.0.0.1:7777 by default");
}

E2E(cli_help, completes_from_the_table_and_starts_no_server)
{
	assert_text(completions("rol"), "rollback\tPut back a snapshot's files and sessions; "
					"running processes are lost\n");
	assert_contains(completions("exec", "--ti"), "--timeout\t");
	assert_text(completions("snapshot", ""), "ls\ntake\nrm\n");
	assert_text(completions("setup", "--undo", "c"), "claude\ncodex\n");
	assert_text(completions("suspend", "--mode", "f"), "freeze\n");
	assert_text(completions("suspend", "--mode=m"), "--mode=memory\n");
	assert_text(completions("audit", "verify", ""), ":files\n");
	assert_text(completions("exec", "box", "--", "-"), "");
	assert_text(completions("nonsense", ""), "");
	assert_text(completions("exec", ""), "");
	cr_assert_neq(access(fixture.state, F_OK), 0);
}

E2E(cli_help, completes_what_a_running_server_has)
{
	server_start();
	box_create();
	sandbar_ok("create", "other");
	sandbar_ok("exec", "box", "--id", "job", "--", "true");
	sandbar_ok("snapshot", "take", "box", "saved");
	assert_text(completions("exec", "-tc", "ls", "b"), "box\n");
	assert_text(completions("rm", "box", "o"), "other\n");
	assert_text(completions("logs", "--offset", "-5", "box", ""), "job\n");
	assert_text(completions("logs", "box", "job", ""), "");
	assert_text(completions("rollback", "box", ""), "saved\n");
	assert_text(completions("snapshot", "take", "b"), "box\n");
	assert_text(completions("snapshot", "rm", ""), "saved\n");
	assert_text(completions("create", "--template", "de"), "default\n");
	assert_text(completions("cp", "file", "b"), ":files\nbox:\n");

	kill(server.pid, SIGSTOP);
	const char *from_a_stuck_server = completions("cp", "b");
	kill(server.pid, SIGCONT);
	assert_text(from_a_stuck_server, ":files\n");
}

static void check_shell(const char *shell)
{
	server_start();
	box_create();
	put_sandbar_on_path();
	assert_exit(program_run("touch", "my notes", "a=b"), 0);
	const char *cases[][2] = {
		{"sandbar susp\tb\t--mo\tfr\t", "<sandbar><suspend><box><--mode><freeze>"},
		{"sandbar suspend --mode=di\tb\t", "<sandbar><suspend><--mode=disk><box>"},
		{"sandbar cp my\tbo\tdir", "<sandbar><cp><my notes><box:dir>"},
		{"sandbar export --output=my\tb\t", "<sandbar><export><--output=my notes><box>"},
		{"sandbar exec -c 'a b' b\t", "<sandbar><exec><-c><a b><box>"},
		{"sandbar cp box:my\t", "<sandbar><cp><box:my>"},
		{"sandbar cp a=\t", "<sandbar><cp><a=b>"},
		{"sandbar logs 2>/dev/null 'b\t", "<sandbar><logs><box>"},
		{"sandbar logs box < my\t", "<sandbar><logs><box>"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct program *typed =
			program_run("bash", source_path("tests/e2e/cli/complete.sh"), shell,
				    source_path("deploy/completion"), cases[i][0]);
		assert_text(assert_exit(typed, 0)->out, cases[i][1]);
	}
}

E2E(cli_help, completes_in_bash)
{
	check_shell("bash");
}

E2E(cli_help, completes_in_zsh)
{
	check_shell("zsh");
}
