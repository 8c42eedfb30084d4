/* Real tools in a sandbox, which use a secret that they never have. */
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/secrets/host.h"

#define GIT "git -c user.name=test -c user.email=test@example.com "
#define PYTHON_GET                                                                                 \
	"python3 -c 'import os, urllib.request as r; "                                             \
	"print(r.urlopen(os.environ[\"URL\"]).read())'"

static void on_host(const char *script)
{
	assert_exit(program_wait(shell_start(script)), 0);
}

E2E(secret_tools, get_it_sent_and_nobody_finds_it)
{
	begin_with_secret();
	assert_text(box_output("echo $API_KEY"), "sandbar-placeholder-api\n");
	assert_text(box_output("curl -sSv -H \"Authorization: Bearer $API_KEY\" $URL/curl"),
		    "welcome");
	assert_text(host_log(), "GET /curl Bearer " TOKEN "\n");
	assert_contains(box_output(PYTHON_GET), "welcome");
	assert_text(
		box_output(
			"node -e 'fetch(process.env.URL).then(r => r.text()).then(console.log)'"),
		"welcome\n");
	box_output("curl -sSi $URL/echo/forms | tee echoed");

	/* The search runs outside, so that the sandbox is never told what to look for. */
	const char *inside =
		box_output("env; cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null | tr '\\0' ' '; "
			   "find /workspace /tmp /dev/shm ~ -type f -exec cat {} +");
	assert_contains(inside, "API_KEY=");
	assert_contains(inside, "x-echo: Bearer " MASKED);
	require(strstr(inside, TOKEN) == NULL && strstr(inside, "PRIVATE KEY") == NULL);
	assert_status(api_post(BOX "/snapshots", "{}"), 201);
	assert_contains(payload_of("egress.allowed"), OUTSIDE);
	assert_contains(payload_of("secret.used"), "\"secret\":\"api\"");
	assert_contains(payload_of("putSecret"), "\"value\":null");
	assert_exit(program_run("grep", "-rqaF", MASKED, fixture.state), 0);
	assert_text(program_run("grep", "-rlaF", TOKEN, fixture.state, SERVER_LOG)->out, "");
}

E2E(secret_tools, git_fetches_with_a_token_that_could_push)
{
	const char *target = host_start(OUTSIDE);
	on_host("git init -q -b main work && echo content >work/file && git -C work add . && " GIT
		"-C work commit -qm first && git clone -q --bare work team/project.git");
	server_start("--egress-ca", "cert.pem");
	on_host("echo '" TOKEN "' | \"$0\" secret set api --host " OUTSIDE " --basic git "
		"--rule 'GET:/team/*/info/refs' --rule 'POST:/team/*/git-upload-pack'");
	box_create_for(target, true);
	assert_text(box_output("git clone -q $URL/team/project.git && cat project/file"),
		    "content\n");

	const char *push = "cd project && " GIT "commit -q --allow-empty -m second && "
			   "GIT_TERMINAL_PROMPT=0 git push -q";
	require(int_of(box_run(push), "exit_code") != 0);
	assert_contains(host_log(), "POST /team/project.git/git-receive-pack none\n");
	assert_text(
		program_run("git", "-C", "team/project.git", "rev-list", "--count", "main")->out,
		"1\n");

	setenv("GIVEN", TOKEN, 1);
	sandbar_ok("secret", "set", "api", "--host", OUTSIDE, "--basic", "git", "--from-env",
		   "GIVEN");
	box_output(push);
	assert_text(
		program_run("git", "-C", "team/project.git", "rev-list", "--count", "main")->out,
		"3\n");
}

E2E(secret_tools, trust_comes_with_a_later_secret_and_keeps_the_roots)
{
	const char *target = host_start(OUTSIDE);
	server_start("--egress-ca", "cert.pem");
	secret_put("Bearer " TOKEN, NULL);
	box_create_for(target, false);
	sandbar_ok("cp", "cert.pem", "box:cert.pem");
	const char *untouched = "echo $SSL_CERT_FILE$API_KEY; curl -sS --cacert cert.pem $URL";
	assert_text(box_output(untouched), "\nstranger");

	assert_status(api("PATCH", BOX,
			  .json = pack("{s:{s:[s], s:[s]}}", "egress", "allow", target, "secrets",
				       "api")),
		      200);
	assert_text(box_output("curl -sS $URL; rm -r /dev/shm/.sandbar"), "welcome");
	assert_text(box_output("cp $SSL_CERT_FILE old.pem; curl -sS $URL"), "welcome");
	assert_text(box_output("count() { cat \"$@\" | grep -c 'BEGIN CERT'; }; "
			       "echo $(($(count $SSL_CERT_FILE) - $(count "
			       "/etc/ssl/certs/ca-certificates.crt)))"),
		    "1\n");

	/* A program that read the authority from one server can go on with the next. */
	server_crash_and_restart();
	assert_text(box_output("curl -sS --cacert old.pem $URL"), "welcome");
	box_kill();
	wait_until(strcmp(text_of(api_get(BOX), "state"), "running") != 0);
	assert_text(box_output("curl -sS $URL"), "welcome");

	sandbar_ok("egress", "box", "--remove-secret", "api");
	assert_text(box_output(untouched), "\nstranger");
	assert_contains(sandbar_ok("egress", "box", "--secret", "api")->out, "secret api");
	assert_text(box_output("curl -sS $URL"), "welcome");
}

E2E(secret_tools, reach_a_host_by_name)
{
	const char *port = strchr(host_start("127.0.0.1"), ':');
	server_start("--egress-ca", "cert.pem");
	on_host("echo '" TOKEN "' | \"$0\" secret set api --bearer --host localhost");
	sandbar_ok("create", "box", "--secret", "api", "--allow", text("127.0.0.1%s", port),
		   "--allow", "localhost");
	assert_text(box_output(text("curl -sS https://localhost%s", port)), "welcome");
	assert_text(box_output(text("no_proxy= NO_PROXY= curl -sS https://localhost%s", port)),
		    "welcome");
}
