/* A repository's own sandbox. */
#include "tests/e2e/mcp/harness.h"
#undef shell_start /* the next header has another */
#include "tests/e2e/project/helpers.h"

#include <signal.h>

#define own_id() first_line(sandbar_ok("create", "--ensure")->out)

/* Makes the host's git stop before it packs a history, until the file "go" is there. */
static void hold_copies(void)
{
	host("mkdir ../bin; cd ..; printf '#!/bin/sh\\ncase $* in *--indexed-objects*) touch "
	     "%s/held;"
	     "until [ -e %s/go ]; do sleep 0.02; done;; esac; exec %s \"$@\"' $PWD $PWD $(type -p "
	     "git)"
	     " >bin/git; chmod +x bin/git");
	setenv("PATH", text("%s/bin:%s", fixture.root, getenv("PATH")), 1);
}

E2E(project_own, no_two_repositories_share_one)
{
	start_in_repository("true");
	const char *id = own_id();
	require(strncmp(id, "project-", strlen("project-")) == 0, "%s", id);
	assert_text(
		first_line(host("ln -s project ../alias; cd ../alias/dir; \"$0\" create --ensure")),
		id);
	const char *others[] = {
		"mkdir ../x; cp -a ../project ../x; cd ../x/project",
		"git worktree add -q ../y/project; cd ../y/project",
		text("export SANDBAR_STATE=$HOME/laptop SANDBAR_URL=%s SANDBAR_TOKEN=%s",
		     server.url, server.token),
		"rm -rf .git; git init -q",
		"git init -q '../- é'; cd '../- é'",
	};
	for (size_t i = 0; i < COUNT(others); i++) {
		host(text("%s; \"$0\" sync", others[i]));
		assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), i + 2);
	}
}

E2E(project_own, is_default_outside_a_repository)
{
	start_outside_git();
	host("touch a; git init -q ~; mkdir ~/notes");
	assert_text(own_id(), "default");
	assert_text(host("cd ~/notes; \"$0\" create --ensure"), "default\n");
	assert_contains(refused("sync"), "no project was copied into default");
	assert_text(inside_of("default", "ls -A"), "");
	sandbar_ok("sync", "default", "--dir", ".");
	inside_of("default", "mv a b");
	sandbar_ok("apply");
	assert_text(host("ls"), "b\n");
}

E2E(project_own, racing_commands_all_work)
{
	start_in_repository("true");
	struct program *racers[] = {
		program_start(.argv = SANDBAR("sync")), program_start(.argv = SANDBAR("sync")),
		program_start(.argv = SANDBAR("create", "--ensure")),
		program_start(.argv = SANDBAR("create", "--ensure", "--allow", "example.com"))};
	for (size_t i = 0; i < COUNT(racers); i++)
		assert_exit(program_wait(racers[i]), 0);
	assert_text(sandbar_ok("diff")->out, "");
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), 1);
	assert_text(inside_of(own_id(), GIT_STATE ";" DESCRIBE), host(GIT_STATE ";" DESCRIBE));
}

E2E(project_own, a_sync_that_is_killed_still_counts)
{
	start_with_copy("true");
	inside("mkdir -p ~/.local/bin; printf '#!/bin/sh\\ncase $* in *\"-m -u\"*) touch ~/held; "
	       "until [ -e "
	       "~/go ]; do sleep 0.02; done;; esac; exec /usr/bin/git \"$@\"' >~/.local/bin/git;"
	       "chmod +x ~/.local/bin/git");
	host("echo 1 >a");
	struct program *first = program_start(.argv = SANDBAR("sync", "box"));
	inside("until [ -e ~/held ]; do sleep 0.02; done");
	kill(first->pid, SIGKILL);
	program_wait(first);
	host("echo 2 >a");
	struct program *second = program_start(.argv = SANDBAR("sync", "box"));
	inside("touch ~/go");
	assert_exit(program_wait(second), 0);
	assert_same_files();
}

E2E(project_own, mcp_answers_during_the_copy_and_finishes_a_broken_one)
{
	start_in_repository("true");
	hold_copies();
	struct harness *first = harness_start();
	wait_until(access("../held", F_OK) == 0);
	harness_end(first);

	struct harness *harness = harness_start();
	int call =
		call_begin(harness, "shell", "{s:s}", "command", "git log --format=%s; echo 1 >a");
	struct reply *opening = harness_ask(
		harness, rpc_request("initialize", pack("{s:s}", "protocolVersion", "2025-11-25")));
	assert_contains(text_of(opening, "result.instructions"), "/workspace is a copy");
	assert_contains(harness_ask(harness, rpc_request("tools/list", NULL))->text, "read_file");
	require(harness_find(harness, "id", scratch_json(json_integer(call))) == NULL);
	file_create("../go", "", 0);
	assert_contains(call_result(harness, call), "first\n");
	sandbar_ok("apply");
	assert_text(host("cat a"), "1\n");

	const char *id = own_id();
	sandbar_ok("rm", id);
	assert_contains(call_error(harness, "shell", "{s:s}", "command", "true"), id);
	assert_text(run_in(harness, "cat a"), "1\n");
	harness_end(harness);
}

E2E(project_own, mcp_reports_a_failed_copy_and_tries_again)
{
	start_in_repository("true");
	host("mv .git/index ..; echo damaged >.git/index");
	struct harness *harness = harness_start("--allow", "example.com");
	assert_contains(call_error(harness, "shell", "{s:s}", "command", "true"), "index file");
	host("mv ../index .git");
	assert_text(run_in(harness, "cat a"), "a\n");
	harness_end(harness);
	assert_contains(sandbar_ok("ls", "--json")->out, "example.com");

	harness = harness_start("--sandbox", "other", "--allow", "example.org");
	assert_text(run_in(harness, "ls -A; echo end"), "end\n");
	harness_end(harness);
	assert_contains(api_get("/v1/sandboxes/other")->text, "example.org");
}

E2E(project_own, shell_opens_in_the_copy)
{
	start_in_repository("echo 'exit 42' >leave");
	const char *command = text("%s shell", binary_path("sandbar"));
	struct program *terminal =
		program_start(.argv = LIST("script", "-qec", command, "/dev/null"),
			      .open_input = true);
	wait_for_output(terminal, "$ ");
	program_write(terminal, ". ./leave\n", strlen(". ./leave\n"));
	assert_exit(program_wait(terminal), 42);
}

E2E(project_own, nothing_is_copied_into_a_mounted_workspace)
{
	start_in_repository(
		"git remote add origin https://me:token@example.com/a.git; mkdir ../other");
	const char *state = "find . ../other -type f ! -name sandbar-id -exec cksum {} + | sort";
	const char *before = host(state);
	assert_contains(sandbar_ok("create", "--ensure", "--mount", ".:/workspace")->err,
			"nothing is copied");
	assert_text(inside_of(own_id(), "cat a"), "a\n");
	for (const char *const *command = LIST("sync", "diff", "apply"); *command != NULL;
	     command++)
		assert_contains(refused(*command), "has a mount");
	for (const char *const *target = LIST("/workspace", "//tmp/../workspace/./dir/");
	     *target != NULL; target++)
		assert_contains(refused("create", "--copy", ".", "--mount",
					text("%s/other:%s", fixture.root, *target)),
				"has a mount");
	sandbar_ok("create", "box", "--mount", ".:/workspace");
	assert_contains(refused("sync", "box", "--dir", "."), "has a mount");
	assert_text(host(state), before);
}

E2E(project_own, apply_and_diff_create_nothing_and_say_where_the_work_is)
{
	start_in_repository("true");
	const char *id =
		first_line(host(text("SANDBAR_URL=%s SANDBAR_TOKEN=%s \"$0\" create --ensure",
				     server.url, server.token)));
	inside_of(id, "echo agent >a");
	require(chdir("..") == 0 && rename("project", "moved") == 0 && chdir("moved") == 0);
	for (const char *const *command = LIST("diff", "apply"); *command != NULL; command++) {
		const char *complaint = refused(*command);
		assert_contains(complaint, text("%s, with SANDBAR_URL=%s;", id, server.url));
		assert_contains(complaint, "add --dir");
	}
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), 1);
	sandbar_ok("sync");
	assert_contains(sandbar_ok("apply")->err, id);
	sandbar_ok("apply", id, "--dir", ".");
	assert_text(host("cat a"), "agent\n");
}

E2E(project_own, is_created_as_setup_was_told)
{
	start_in_repository("mkdir ../data; echo shared >../data/file");
	const char *advice = host("PATH=~/.cargo/bin:$PATH \"$0\" setup claude");
	assert_contains(advice, "--tools auto");
	assert_contains(advice, "sandbar egress");
	require(strstr(host("PATH=/usr/bin:/bin \"$0\" setup claude"), "--tools") == NULL);
	assert_exit(sandbar("setup", "claude", "--tools", "all"), 2);
	const char *files[][2] = {{"codex", ".codex/config.toml"},
				  {"opencode", "opencode.json"},
				  {"claude", ".mcp.json"}};
	for (size_t i = 0; i < COUNT(files); i++) {
		assert_contains(
			host(text("\"$0\" setup %s --tools auto --allow example.com "
				  "--mount ../data:/data:ro --template default --limit pids=999",
				  files[i][0])),
			"sandbar rm project-");
		for (const char *const *word =
			     LIST("\"--tools=auto\"", "\"--allow=example.com\"", "/data:/data:ro\"",
				  "\"--template=default\"", "\"--limit=pids=999\"");
		     *word != NULL; word++)
			assert_contains(file_text(files[i][1]), *word);
	}
	/* It is not the harness that comes first. */
	const char *id = own_id();
	struct reply *sandbox = api_get("/v1/sandboxes/%s", id);
	assert_text(text_of(sandbox, "tools"), "auto");
	assert_text(text_of(sandbox, "egress.allow.0"), "example.com");
	assert_text(inside_of(id, "cat /data/file"), "shared\n");

	host("\"$0\" rm $(\"$0\" create --ensure); \"$0\" setup claude --undo");
	inside_of(own_id(), "test ! -e /data");
}

E2E(project_own, egress_works_before_anything_else)
{
	start_in_repository("echo registry=https://npm.example.com/ >.npmrc; echo '-i "
			    "https://py.example.com' >dir/requirements.txt");
	require(chdir("dir") == 0);
	assert_contains(refused("egress", "mistyped", "--allow", "example.com"), "no sandbox");
	const char *proposal =
		strstr(sandbar_ok("egress", "--from-project")->out, "sandbar egress");
	const char *policy = host(text("\"$0\" %s", proposal + strlen("sandbar ")));
	assert_contains(policy, "npm.example.com");
	assert_contains(policy, "py.example.com");
	sandbar_ok("rm", own_id());
	assert_contains(sandbar_ok("egress", "--allow", "example.org")->out, "example.org");
	assert_text(inside_of(own_id(), "cat a"), "a\n");
}
