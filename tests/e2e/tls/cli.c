/* The sandbar command over https. */
#include "tests/e2e/tls/certificates.h"

#include <netinet/in.h>
#include <signal.h>

E2E(tls_cli, streams_copies_and_speaks_mcp)
{
	tls_server_start();
	sandbar_ok("create", "box");
	const char *sum = shell_output("head -c 30000000 /dev/urandom | tee big | md5sum");
	assert_text(shell_output("\"$0\" exec -i box -- cat <big | { sleep 0.3; md5sum; }"), sum);
	sandbar_ok("cp", "big", "box:big");
	sandbar_ok("cp", "box:big", "back");
	assert_text(shell_output("md5sum <back"), sum);
	require(SANITIZED || server_peak_memory() < 48 * MIB, "%zu", server_peak_memory());

	struct program *mcp = program_start(.argv = SANDBAR("mcp"), .open_input = true);
	const char *call =
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":"
		"{\"name\":\"shell\",\"arguments\":{\"command\":\"echo is-$((6*7))\"}}}\n";
	program_write(mcp, call, strlen(call));
	wait_for_output(mcp, "is-42");
	program_close_input(mcp);
	assert_exit(program_wait(mcp), 0);
}

E2E(tls_cli, comes_back_after_a_crash_but_not_to_a_stranger)
{
	tls_server_start();
	sandbar_ok("create", "box");
	struct program *cat = program_start(.argv = SANDBAR("exec", "-i", "box", "--", "cat"),
					    .open_input = true);
	program_write(cat, "one\n", 4);
	wait_for_output(cat, "one\n");
	server_crash_and_restart();
	program_write(cat, "two\n", 4);
	wait_for_output(cat, "one\ntwo\n");

	make_authority("stranger");
	make_certificate("server", "stranger", LOCAL_NAMES, 2);
	server_crash_and_restart();
	assert_contains(program_wait(cat)->err, "does not verify");
	require(cat->exit_code != 0);
}

static void expect_refusal(const char *setting, const char *mention)
{
	struct program *ls = program_start(.argv = SANDBAR("ls"), .env = LIST(setting));
	assert_contains(assert_exit(program_wait(ls), 1)->err, mention);
}

static void restart_with(const char *hosts, int days)
{
	make_certificate("server", "ca", hosts, days);
	server_crash_and_restart();
}

E2E(tls_cli, sends_nothing_to_a_server_that_does_not_verify)
{
	tls_server_start("--log-level", "debug");
	const char *by_name = text("SANDBAR_URL=https://localhost:%d", server.port);
	const char *by_address = text("SANDBAR_URL=%s", server.url);
	expect_refusal("SANDBAR_CA=", "set SANDBAR_CA");
	expect_refusal("SANDBAR_CA=missing.pem", "missing.pem: No such file");
	restart_with(LOCAL_NAMES, -1);
	expect_refusal(by_name, "expired");
	restart_with("IP:127.0.0.1", 2);
	expect_refusal(by_name, "name mismatch");
	restart_with("DNS:localhost", 2);
	expect_refusal(by_address, "IP address mismatch");
	cr_assert_null(strstr(server_log(), "/v1/sandboxes"));

	shell_output(text("%s \"$0\" ls", by_name));
	wait_until(strstr(server_log(), "/v1/sandboxes") != NULL);
}

E2E(tls_cli, reaches_ports_and_passes_a_half_close)
{
	tls_server_start();
	sandbar_ok("create", "box");
	sandbar_ok("cp", source_path("tests/e2e/tls/inside.py"), "box:inside.py");
	wait_for_output(program_start(.argv = SANDBAR("exec", "box", "--", "python3", "inside.py")),
			"ready");
	assert_contains(shell_output("curl -fsS -H \"$AUTH\" $SANDBAR_URL" BOX "/ports/8000/"),
			"inside.py");

	struct program *forward = program_start(.argv = SANDBAR("forward", "box", "0:8001"));
	wait_for_output(forward, " -> port 8001 ");
	long port = strtol(strstr(program_output(forward), "127.0.0.1:") + strlen("127.0.0.1:"),
			   NULL, 10);
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
	struct raw *raw = raw_adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	require(connect(raw->fd, (struct sockaddr *)&address, sizeof address) == 0);
	require(raw_send_text(raw, text_repeat("x", 20000000)) && shutdown(raw->fd, SHUT_WR) == 0);
	assert_text(raw_read_to_end(raw), "20000000");
	kill(forward->pid, SIGTERM);
	assert_exit(program_wait(forward), 0);
}
