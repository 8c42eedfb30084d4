/* What a sandbox can reach. Every destination here is on loopback, or is refused before any
 * look-up. */
#include "tests/e2e/network/origin.h"
#include "tests/support/cli.h"
#include "tests/support/journal.h"

/* A label this long cannot be put in a DNS query, so the look-up fails without sending one. */
#define UNRESOLVABLE "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.example.com"

/* Shell text that prints what the proxy's port gives for these bytes. */
static const char *ask_proxy(const char *request)
{
	return box_output(
		text("exec 3<>/dev/tcp/127.0.0.1/3128; printf '%s' >&3; cat <&3", request));
}

static const char *curl_inside(const char *arguments)
{
	return text_of(box_run(text("curl -sS --noproxy '' %s 2>&1", arguments)), "stdout");
}

E2E(egress, refuses_everything_by_default_and_says_so)
{
	struct origin origin = origin_outside(OUTSIDE);
	server_start();
	box_create();
	const char *target = text(OUTSIDE ":%d", origin.http);
	struct reply *process =
		box_run(text("curl -s http://%s/; curl -s https://Example.COM./", target));
	assert_contains(text_of(process, "stdout"),
			text("Sandbar blocked %s: no egress rule", target));
	assert_text(text_of_json(json_of(process, "blocked")),
		    text_of_json(pack("[s, s]", target, "example.com:443")));
	assert_contains(
		text_of(box_run(text("curl -sS --noproxy '*' http://%s/", target)), "stderr"),
		"onnect");
	assert_text(file_text("requests.log"), "");

	struct reply *result =
		api_post(BOX "/mcp", "{s:s, s:i, s:s, s:{s:s, s:{s:s}}}", "jsonrpc", "2.0", "id", 1,
			 "method", "tools/call", "params", "name", "shell", "arguments", "command",
			 "curl -s https://example.com/");
	assert_contains(result->text, "blocked: example.com:443");
	assert_contains(result->text, "sandbar egress box --allow example.com:443");

	wait_until(journal_query("SELECT refusals LIKE '%\"count\":2%' FROM sandboxes") == 1);
	server_crash_and_restart();
	assert_text(text_of(api_get(PROCESS("%s"), text_of(process, "id")), "blocked.1"),
		    "example.com:443");
	struct reply *refusals = api_get(BOX "/refusals");
	assert_text(text_of(refusals, "items.0.target"), "example.com:443");
	assert_number(int_of(refusals, "items.0.count"), 2);
	assert_contains(sandbar_ok("egress", "box")->out, target);

	assert_contains(sandbar_ok("egress", "box", "--allow", target)->out, target);
	assert_contains(curl_inside(text("http://%s/echo", target)), "GET /echo HTTP/1.1");
	assert_contains(curl_inside(text("http://" OUTSIDE ":%d/", origin.tls)), "blocked");
}

E2E(egress, opens_a_loopback_address_only_to_a_rule_that_names_it)
{
	struct origin origin = origin_outside("127.0.0.1");
	box_allowing("*", "localhost");
	for (const char *const *host =
		     LIST("localhost", "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]");
	     *host != NULL; host++)
		assert_contains(
			ask_proxy(text("CONNECT %s:%d HTTP/1.1\\r\\n\\r\\n", *host, origin.http)),
			"is loopback, so a rule must name");
	assert_text(file_text("requests.log"), "");

	sandbar_ok("egress", "box", "--allow", "127.0.0.1");
	assert_contains(curl_inside(text("http://localhost:%d/echo", origin.http)), "GET /echo");
	assert_contains(curl_inside(text("%s/healthz", server.url)), "it is the Sandbar server");
	sandbar_ok("egress", "box", "--allow", text("127.0.0.1:%d", origin.http));
	assert_contains(box_output(text("curl -sS http://127.0.0.1:%d/echo", origin.http)),
			"GET /echo");
}

E2E(egress, passes_on_one_checked_request)
{
	struct origin origin = origin_outside(OUTSIDE);
	box_allowing(OUTSIDE);
	const char *url = text("http://" OUTSIDE ":%d", origin.http);
	const char *sum = box_output(
		"head -c 20000000 /dev/urandom >big; echo 20000000 $(md5sum <big | cut -c-32)");
	assert_contains(curl_inside(text("-T big %s/echo", url)), sum);
	assert_contains(curl_inside(text("-T - %s/echo <big", url)), sum);
	const char *seen =
		ask_proxy(text("GET %s/echo HTTP/1.1\\r\\nHost: "
			       "other.example.com\\r\\nProxy-Authorization: x\\r\\n\\r\\n"
			       "GET http://other.example.com/second HTTP/1.1\\r\\n\\r\\n",
			       url));
	assert_contains(seen, text("Host: " OUTSIDE ":%d", origin.http));
	require(strstr(seen, "example.com") == NULL && strcasestr(seen, "proxy-") == NULL, "%s",
		seen);
	cr_assert_null(strstr(file_text("requests.log"), "second"));
	assert_text(curl_inside(text("%s/stubborn %s/stubborn", url, url)), "openopen");

	for (const char *const *bad =
		     LIST("TRACE http://x/ HTTP/1.1\\r\\n\\r\\n", "nonsense\\r\\n\\r\\n",
			  "GET / HTTP/1.1\\r\\n\\r\\n", "CONNECT example.com HTTP/1.1\\r\\n\\r\\n",
			  "CONNECT a..b:1 HTTP/1.1\\r\\n\\r\\n",
			  "GET http://x:99999/ HTTP/1.1\\r\\n\\r\\n");
	     *bad != NULL; bad++)
		assert_contains(ask_proxy(*bad), "HTTP/1.1 400");
	assert_contains(curl_inside("http://" OUTSIDE ":1/"),
			"cannot reach " OUTSIDE ":1: cannot connect");
}

E2E(egress, forwards_a_fixed_port_and_cuts_it_when_removed)
{
	struct origin origin = origin_outside(OUTSIDE);
	server_start();
	box_create();
	sandbar_ok("egress", "box", "--forward", text("5432:" OUTSIDE ":%d", origin.tcp));
	static const char half_closes[] =
		"python3 -c \"import socket; s = socket.create_connection(('localhost', 5432)); "
		"s.sendall(b'x' * 9000000); s.shutdown(1); print(s.makefile().read(), end='')\"";
	const char *expected =
		text("hello\n9000000 %s",
		     box_output("head -c 9000000 /dev/zero | tr '\\0' x | md5sum | cut -c-32"));
	assert_text(box_output(half_closes), expected);
	box_kill();
	server_crash_and_restart();
	assert_text(box_output(half_closes), expected);

	box_start("held", "cat </dev/tcp/127.0.0.1/5432");
	box_wait_output("held", "hello");
	sandbar_ok("egress", "box", "--remove", "5432");
	assert_contains(text_of(box_wait("held"), "stderr"), "reset");
	assert_contains(text_of(box_run(": </dev/tcp/127.0.0.1/5432"), "stderr"), "refused");

	int taken = origin_inside().http;
	sandbar_ok("egress", "box", "--forward", text("%d:example.com:80", taken));
	wait_until(strstr(api_get(BOX "/refusals")->text, "is in use in the sandbox") != NULL);
}

E2E(egress, holds_new_connections_while_the_server_is_away)
{
	struct origin origin = origin_outside(OUTSIDE);
	server_start();
	box_create();
	sandbar_ok("egress", "box", "--allow", OUTSIDE);
	box_start("p",
		  text("echo begun; " GATE(
			       "go") "; exec 3<>/dev/tcp/127.0.0.1/3128; "
				     "printf 'GET http://" OUTSIDE
				     ":%d/echo HTTP/1.0\\r\\n\\r\\n' >&3; echo yes >asked; cat <&3",
		       origin.http));
	box_wait_output("p", "begun");
	server_kill();
	box_open_gate("go");
	wait_until(*file_text(box_path("workspace/asked")) != '\0');
	server_start_again();
	assert_contains(text_of(box_wait("p"), "stdout"), "GET /echo");
}

E2E(egress, serves_more_connections_than_it_holds_at_once)
{
	struct origin origin = origin_outside(OUTSIDE);
	server_start();
	box_create();
	sandbar_ok("egress", "box", "--forward", text("5432:" OUTSIDE ":%d", origin.tcp));
	assert_text(
		box_output(
			"python3 -c \"import socket\n"
			"all = [socket.create_connection(('127.0.0.1', 5432)) for _ in "
			"range(400)]\n"
			"for s in all: s.shutdown(1)\n"
			"print(sum(s.makefile().read().startswith('hello\\n0 ') for s in all))\""),
		"400\n");
	box_start("held", "cat </dev/tcp/127.0.0.1/5432");
	box_wait_output("held", "hello");
	assert_status(api_delete(BOX), 204);
}

E2E(egress, lets_go_of_a_silent_host_that_the_sandbox_has_left)
{
	struct origin origin = origin_outside(OUTSIDE);
	server_start("--idle-timeout", "300ms");
	box_create();
	sandbar_ok("egress", "box", "--forward", text("5432:" OUTSIDE ":%d", origin.http));
	assert_contains(text_of(box_run("python3 -c \"import socket; s = "
					"socket.create_connection(('localhost', 5432)); "
					"s.sendall(b'GET /silent HTTP/1.0\\r\\n\\r\\n'); "
					"s.shutdown(1); s.recv(1)\""),
				"stderr"),
			"ConnectionResetError");
}

E2E(egress, goes_through_an_upstream_proxy)
{
	struct origin origin = origin_outside(OUTSIDE);
	setenv("no_proxy", "localhost, .direct.example.com", 1);
	setenv("https_proxy", text("http://me:p%%40ss@" OUTSIDE ":%d/", origin.proxy), 1);
	server_start();
	unsetenv("https_proxy");
	box_allowing("*.example.com", OUTSIDE);
	const char *seen = ask_proxy("CONNECT " UNRESOLVABLE ":443 HTTP/1.1\\r\\n\\r\\n");
	assert_contains(seen, "CONNECT " UNRESOLVABLE ":443");
	assert_contains(seen, "Proxy-Authorization: Basic bWU6cEBzcw==");
	assert_contains(curl_inside("http://" UNRESOLVABLE "/a?b"),
			"GET http://" UNRESOLVABLE "/a?b");
	assert_contains(ask_proxy("CONNECT " UNRESOLVABLE ":1 HTTP/1.1\\r\\n\\r\\n"),
			"proxy answered HTTP 407");
	assert_contains(curl_inside(text("http://%.64s.direct.example.com/", UNRESOLVABLE)),
			"cannot resolve");
	assert_contains(curl_inside(text("http://" OUTSIDE ":%d/echo", origin.http)), "GET /echo");
	assert_contains(curl_inside("http://example.org/"), "blocked");
	assert_contains(assert_exit(program_run(binary_path("sandbard"), "--state", "other",
						"--upstream-proxy", "socks5://x"),
				    2)
				->err,
			"--upstream-proxy");
}

E2E(egress, is_changed_by_the_api_and_checked)
{
	box_allowing("example.com");
	for (const char *const *bad = LIST("", "http://example.com", "a b", "ex*.com", "*.",
					   "10.0.0.0/8", "x:0", "x:y", "[x]");
	     *bad != NULL; bad++)
		assert_error(
			api("PATCH", BOX, .json = pack("{s:{s:[s]}}", "egress", "allow", *bad)),
			400, "invalid_request", "not an egress rule");
	assert_contains(
		assert_exit(sandbar("egress", "box", "--forward", "80:example.com:80"), 1)->err,
		"1024");
	assert_contains(
		assert_exit(sandbar("egress", "box", "--forward", "5432:example.com"), 1)->err,
		"HOST:PORT");
	assert_contains(assert_exit(sandbar("egress", "box", "--remove", "example.org"), 1)->err,
			"has no");

	assert_status(api("PATCH", BOX,
			  .json = pack("{s:{s:[s]}, s:{s:s}, s:{s:s}}", "egress", "allow",
				       "example.org", "labels", "a", "b", "env", "A", "1")),
		      200);
	server_crash_and_restart();
	struct reply *again = assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:[s]}}", "id",
						     "box", "egress", "allow", "example.com"),
					    200);
	assert_text(text_of_json(json_of(again, "egress.allow")),
		    text_of_json(pack("[s]", "example.org")));
	assert_text(text_of(again, "labels.a"), "b");
	assert_text(box_output("echo $A"), "1\n");
}

E2E(egress, proposes_hosts_from_a_project)
{
	server_start();
	box_create();
	assert_exit(
		program_wait(shell_start(
			"git init -q . && git remote add a https://me:secret@git.example.com/a.git "
			"&& git remote add b git@ssh.example.com:b.git && "
			"git remote add c ../local && echo '{}' >package.json && echo "
			"registry=https://npm.example.com:8443/ >~/.npmrc && "
			"printf '\"resolved\": \"https://cdn.example.com/x\",\\n\"url\": "
			"\"https://donate.example.com\"\\n' >package-lock.json && "
			"printf '# see https://docs.example.com\\r\\n-i "
			"http://py.example.com/simple\\r\\n' >requirements.txt")),
		0);
	setenv("PIP_INDEX_URL", "https://py.example.com/simple", 1);
	unsetenv("npm_config_registry");
	unsetenv("NPM_CONFIG_REGISTRY");
	const char *out = sandbar_ok("egress", "box", "--from-project")->out;
	for (const char *const *rule =
		     LIST("git.example.com:443", "ssh.example.com:22", "cdn.example.com:443",
			  "py.example.com:80", "py.example.com:443", "npm.example.com:8443");
	     *rule != NULL; rule++)
		assert_contains(out, text(" --allow %s", *rule));
	require(!strstr(out, "secret") && !strstr(out, "donate") && !strstr(out, "docs."), "%s",
		out);
	assert_number(json_array_size(json_of(api_get(BOX), "egress.allow")), 0);
}
