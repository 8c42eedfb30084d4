/* TLS on the server's port, as outside clients meet it. */
#include "tests/e2e/tls/certificates.h"

#include <signal.h>

#define CURL "curl -fsS -H \"$AUTH\" "
#define STATUS_OF "curl -sS -o /dev/null -w '%{http_code}' -H \"$AUTH\" "

E2E(tls, carries_large_bodies_over_each_protocol_and_version)
{
	tls_server_start();
	sandbar_ok("create", "box");
	const char *sum = shell_output("head -c 30000000 /dev/urandom | tee big | md5sum");
	const char *const ways[][2] = {{"--tlsv1.3", "2"},
				       {"--tls-max 1.2", "2"},
				       {"--http1.1", "1.1"},
				       {"--no-alpn --tls-max 1.2", "1.1"}};
	for (size_t i = 0; i < COUNT(ways); i++) {
		const char *curl =
			text(CURL "%s $SANDBAR_URL" BOX "/files?path=%zu", ways[i][0], i);
		assert_text(shell_output(text("%s -T big -o /dev/null -w %%{http_version}", curl)),
			    ways[i][1]);
		assert_text(shell_output(text("%s | { sleep 0.2; md5sum; }", curl)), sum);
	}
	require(SANITIZED || server_peak_memory() < 40 * MIB);
}

E2E(tls, carries_a_websocket)
{
	tls_server_start();
	sandbar_ok("create", "box");
	assert_text(
		assert_exit(program_run("node", source_path("tests/clients/attach.mjs")), 7)->out,
		"HELLO, SANDBOX\n");
}

E2E(tls, refuses_old_versions)
{
	tls_server_start("--log-level", "debug");
	struct program *old =
		program_run("openssl", "s_client", "-tls1_1", "-cipher", "ALL:@SECLEVEL=0",
			    "-connect", text("127.0.0.1:%d", server.port));
	assert_contains(assert_exit(old, 1)->err, "alert protocol version");
	wait_until(strstr(server_log(), "tls_failed") != NULL);
}

E2E(tls, explains_itself_to_clear_text_and_leaves_the_unix_socket_plain)
{
	tls_server_start();
	for (const char *const *protocol = LIST("--http1.1", "--http2-prior-knowledge");
	     *protocol != NULL; protocol++) {
		const char *reply = shell_output(text("curl -sS %s -H \"$AUTH\" -w %%{http_code} "
						      "http://127.0.0.1:%d/v1/sandboxes",
						      *protocol, server.port));
		assert_contains(reply, "use https://");
		assert_contains(reply, "400");
	}
	use_port(server.port);
	assert_contains(assert_exit(sandbar("ls"), 1)->err, "use https://");
	unsetenv("SANDBAR_URL");
	sandbar_ok("ls");
}

E2E(tls, drops_a_handshake_that_stalls_or_is_garbage)
{
	tls_server_start("--read-timeout", "1s");
	struct raw *silent = raw_connect();
	struct raw *stalled = raw_connect();
	struct raw *garbage = raw_connect();
	raw_send(stalled, "\x16\x03\x01\x02\x00\x01", 6);
	raw_send_text(garbage, text("\x16%s", text_repeat("garbage", 1000)));
	assert_text(raw_read_to_end(silent), "");
	assert_text(raw_read_to_end(stalled), "");
	raw_read_to_end(garbage);
	sandbar_ok("ls");
}

E2E(tls, takes_its_certificates_names_as_hosts_and_no_clear_text_origin)
{
	tls_server_start();
	assert_text(shell_output(STATUS_OF "-H 'Host: sandbar.test' $SANDBAR_URL/healthz"), "200");
	assert_text(shell_output(STATUS_OF "-H 'Host: other.test' $SANDBAR_URL/healthz"), "403");
	assert_text(shell_output(STATUS_OF "-H 'Host: .test' $SANDBAR_URL/healthz"), "403");
	assert_text(shell_output(STATUS_OF "-H \"Origin: $SANDBAR_URL\" $SANDBAR_URL/healthz"),
		    "200");
	assert_text(shell_output(STATUS_OF
				 "-H \"Origin: ${SANDBAR_URL/https/http}\" $SANDBAR_URL/healthz"),
		    "403");
}

static void reload_and_expect(const char *logged)
{
	size_t seen = strlen(server_log());
	kill(server.pid, SIGHUP);
	wait_until(strstr(server_log() + seen, logged) != NULL);
}

E2E(tls, reloads_on_sighup_and_keeps_the_old_pair_if_the_new_is_bad)
{
	tls_server_start();
	sandbar_ok("create", "box");
	/* It trusts only the first authority, so it could not come back after a break. */
	struct program *open = program_start(.argv = SANDBAR("exec", "-i", "box", "--", "cat"),
					     .open_input = true);
	program_write(open, "one\n", 4);
	wait_for_output(open, "one\n");

	make_authority("next");
	make_certificate("server", "next", LOCAL_NAMES, -1);
	reload_and_expect("has expired");
	make_certificate("server", "next", LOCAL_NAMES, 2);
	shell_output("mv server.key good.key");
	reload_and_expect("No such file");
	shell_output("cp ca.key server.key");
	reload_and_expect("is not for the first certificate");
	sandbar_ok("ls");

	shell_output("mv good.key server.key");
	reload_and_expect("certificate_reloaded");
	assert_contains(assert_exit(sandbar("ls"), 1)->err, "does not verify");
	shell_output("SANDBAR_CA=next.pem \"$0\" ls");
	program_write(open, "two\n", 4);
	program_close_input(open);
	assert_text(assert_exit(program_wait(open), 0)->out, "one\ntwo\n");
}

#define refusal_of(...) assert_exit(program_run(binary_path("sandbard"), __VA_ARGS__), 2)->err

E2E(tls, does_not_start_with_a_bad_pair)
{
	prepare_certificates();
	shell_output("openssl pkey -in server.key -aes128 -passout pass:word -out locked.key");
	assert_contains(refusal_of("--tls-cert", "server.pem"), "give both");
	assert_contains(refusal_of("--tls-cert", "server.pem", "--tls-key", "locked.key"),
			"passphrase");
	assert_contains(refusal_of("--tls-cert", "server.key", "--tls-key", "server.key"),
			"cannot use the PEM certificates in server.key");
}

/* In a network namespace of its own, where nobody can reach it. */
#define start_everywhere(...)                                                                      \
	program_start(.argv = LIST("unshare", "-cn", binary_path("sandbard"), "--listen",          \
				   "0.0.0.0:0", ##__VA_ARGS__))

static void expect_to_listen(struct program *sandbard, const char *url)
{
	wait_until(strstr(program_errors(sandbard), url) != NULL);
	kill(sandbard->pid, SIGTERM);
	assert_exit(program_wait(sandbard), 0);
}

E2E(tls, or_a_flag_is_needed_beyond_loopback)
{
	prepare_certificates();
	assert_contains(assert_exit(program_wait(start_everywhere()), 2)->err,
			"--allow-clear-text");
	expect_to_listen(start_everywhere("--allow-clear-text"), "http://0.0.0.0:");
	expect_to_listen(start_everywhere(TLS_FLAGS), "https://0.0.0.0:");
}
