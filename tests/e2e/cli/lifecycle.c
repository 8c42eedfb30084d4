/* The commands that suspend, copy, roll back and expire sandboxes. */
#include "tests/support/cli.h"

#define state_of(id) text_of(api_get("/v1/sandboxes/%s", id), "state")
#define run_in(id, command) sandbar_ok("exec", id, "-c", command)->out

/* The ids in a printed array, each followed by a space. */
static const char *ids_in(const struct program *program)
{
	const json_t *items = printed_json(program);
	const char *ids = "";
	size_t index;
	const json_t *item;
	json_array_foreach (items, index, item)
		ids = text("%s%s ", ids, json_get_text(item, "id", json_string_value(item)));
	return ids;
}

E2E(cli_lifecycle, explains_mistakes_without_a_server)
{
	const struct {
		const char *const *argv;
		const char *mention;
	} mistakes[] = {
		{SANDBAR("suspend", "box", "--mode", "deep"), "freeze, memory or disk"},
		{SANDBAR("fork", "box", "../x"), "not an id"},
		{SANDBAR("snapshot", "box"), "take with a sandbox"},
		{SANDBAR("snapshot", "rm", "fine", "a/b"), "not an id"},
		{SANDBAR("rollback", "box"), "too few"},
		{SANDBAR("create", "--ttl", "-5m"), "duration"},
		{SANDBAR("set", "box"), "--ttl or --idle-suspend"},
		{SANDBAR("rm"), "either sandboxes or --label"},
		{SANDBAR("rm", "box", "--label", "a"), "either sandboxes or --label"},
		{SANDBAR("rm", "--label", ""), "NAME=VALUE"},
		{SANDBAR("template", "set", "t", "--warm", "few"), "whole number"},
		{SANDBAR("export", "box", "-o", "-", "--json"), "--json"},
	};
	for (size_t i = 0; i < COUNT(mistakes); i++) {
		struct program *wrong = program_wait(program_start(.argv = mistakes[i].argv));
		assert_contains(assert_exit(wrong, 2)->err, mistakes[i].mention);
	}
}

E2E(cli_lifecycle, suspends_and_resumes)
{
	server_start();
	box_create();
	assert_text(sandbar_ok("suspend", "box", "--mode", "disk")->out, "disk\n");
	assert_text(state_of("box"), "suspended");
	assert_text(json_get_text(printed_json(sandbar_ok("resume", "box", "--json")), "state", ""),
		    "running");
	box_start("p", GATE("go"));
	assert_text(sandbar_ok("suspend", "box")->out, "freeze\n");
	assert_contains(assert_exit(sandbar("suspend", "box", "--mode", "memory"), 1)->err,
			"memory");
	sandbar_ok("resume", "box");
	box_open_gate("go");
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
	assert_contains(assert_exit(sandbar("resume", "nobody"), 1)->err, "nobody");
}

E2E(cli_lifecycle, attach_wakes_the_sandbox_of_a_running_process)
{
	server_start();
	box_create();
	box_start("p", GATE("go") "; echo done");
	sandbar_ok("suspend", "box");
	struct program *attach = program_start(.argv = SANDBAR("attach", "box", "p"));
	wait_until(strcmp(state_of("box"), "running") == 0);
	box_open_gate("go");
	assert_text(assert_exit(program_wait(attach), 0)->out, "done\n");
	sandbar_ok("suspend", "box");
	assert_text(sandbar_ok("attach", "box", "p")->out, "done\n");
	assert_text(state_of("box"), "suspended");
}

E2E(cli_lifecycle, snapshots_forks_and_rolls_back)
{
	server_start();
	box_create();
	box_run("echo one >f");
	assert_text(sandbar_ok("snapshot", "take", "box", "s1")->out, "s1\n");
	box_run("echo two >f");
	assert_contains(assert_exit(sandbar("snapshot", "take", "box", "s1"), 1)->err,
			"exists already");
	assert_text(sandbar_ok("fork", "box", "twin")->out, "twin\n");
	assert_contains(assert_exit(sandbar("fork", "box", "twin"), 1)->err, "exists already");
	const char *s2 = json_get_text(
		printed_json(sandbar_ok("snapshot", "take", "twin", "--json")), "id", "");
	sandbar_ok("rollback", "box", "s1");
	assert_text(run_in("box", "cat f"), "one\n");
	assert_text(run_in("twin", "cat f"), "two\n");
	sandbar_ok("create", "third", "--from-snapshot", "s1");
	assert_text(run_in("third", "cat f"), "one\n");
	assert_text(sandbar_ok("run", "--from-snapshot", s2, "--", "cat", "f")->out, "two\n");

	assert_text(ids_in(sandbar_ok("snapshot", "--json")), text("s1 %s ", s2));
	assert_text(ids_in(sandbar_ok("snapshot", "ls", "box", "--json")), "s1 ");
	assert_contains(sandbar_ok("snapshot", "ls")->out, "twin");
	assert_text(ids_in(assert_exit(sandbar("snapshot", "rm", "--json", "none", "s1"), 1)),
		    "s1 ");
	assert_contains(assert_exit(sandbar("rollback", "box", "s1"), 1)->err, "s1");
}

E2E(cli_lifecycle, sets_lifetimes_and_selects_by_label)
{
	server_start();
	sandbar_ok("create", "box", "-l", "job=a&b c", "-l", "team=x", "--ttl", "2h",
		   "--idle-suspend", "10m");
	sandbar_ok("create", "old", "-l", "job=a&b c");
	sandbar_ok("create", "other", "-l", "job=z", "--idle-suspend", "never");
	assert_number(int_of(api_get(BOX), "idle_suspend_s"), 600);
	assert_number(int_of(api_get("/v1/sandboxes/other"), "idle_suspend_s"), 0);
	assert_contains(sandbar_ok("ls")->out, text_of(api_get(BOX), "expires_at"));
	assert_text(sandbar_ok("set", "box", "--ttl", "never")->out, "expires never\n");
	assert_contains(sandbar_ok("set", "old", "--ttl", "1ms")->out, "expires 2");
	wait_until(strcmp(state_of("old"), "expired") == 0);

	assert_text(ids_in(sandbar_ok("ls", "--json")), "box other ");
	assert_text(ids_in(sandbar_ok("ls", "--json", "--all", "-l", "job=a&b c")), "box old ");
	assert_text(ids_in(sandbar_ok("ls", "--json", "-l", "job", "-l", "team=x")), "box ");
	assert_text(sandbar_ok("rm", "--label", "job=none")->out, "");
	sandbar_ok("rm", "--label", "job=a&b c");
	assert_text(ids_in(sandbar_ok("ls", "--json", "--all")), "other ");
	assert_text(sandbar_ok("rm", "--label", "job")->out, "other\n");
}

E2E(cli_lifecycle, a_template_has_a_setup_and_its_log)
{
	server_start();
	sandbar_ok("template", "set", "t", "--backend", "bubblewrap", "--setup", "echo one >f",
		   "--setup", "cat f", "--setup-allow", "127.0.0.1:9", "--warm", "1", "--ttl",
		   "90s", "--max-ttl", "1h", "--max-timeout", "500ms");
	struct reply *template = api_get("/v1/templates/t");
	assert_text(text_of(template, "setup_egress.allow.0"), "127.0.0.1:9");
	assert_number(int_of(template, "warm"), 1);
	assert_number(int_of(template, "ttl_s"), 90);
	assert_number(int_of(template, "max_ttl_s"), 3600);
	assert_number(int_of(template, "max_timeout_ms"), 500);
	sandbar_ok("create", "box", "--template", "t");
	assert_text(api_get(BOX "/files?path=f")->text, "one\n");

	sandbar_ok("template", "set", "bad", "--backend", "bubblewrap", "--setup",
		   "echo $((6*7)) >&2; exit 3");
	assert_exit(sandbar("create", "--template", "bad"), 1);
	assert_contains(sandbar_ok("template", "log", "bad")->out, "42\n");
	assert_contains(sandbar_ok("template")->out, "setup=failed");
	assert_exit(
		program_wait(shell_start("\"$0\" template show t | \"$0\" template set u -f -")),
		0);
	assert_contains(assert_exit(sandbar("template", "log", "none"), 1)->err, "none");
}
