/* Reaching servers inside a sandbox. */
#include "tests/e2e/network/origin.h"
#include "tests/support/cli.h"

#include <netinet/in.h>
#include <signal.h>

static struct origin begin(void)
{
	server_start();
	box_create();
	return origin_inside();
}

E2E(ports, pass_http_on_without_our_credentials)
{
	const char *route = text(BOX "/ports/%d", begin().http);
	struct reply *reply = assert_status(api("DELETE", text("%s/a%%2Fb/c?x=1;y&x=%%zz", route),
						.body = "abc", .headers = LIST("X-Own: 1")),
					    200);
	assert_contains(reply->text, "DELETE /a%2Fb/c?x=1;y&x=%zz HTTP/1.1\nHost: localhost:");
	assert_contains(reply->text, "x-own: 1");
	assert_contains(reply->text, "3 900150983cd24fb0d6963f7d28e17f72");
	cr_assert_null(strstr(reply->text, server.token));
	assert_text(reply_header(reply, "Content-Security-Policy"), "sandbox");
	assert_contains(buf_text(&reply->headers), "set-cookie: a=1\r\nset-cookie: b=2\r\n");

	assert_contains(api("GET", route)->text, "Directory listing");
	assert_status(api_get("%s/missing", route), 404);
	assert_text(api_get("%s/unframed", route)->text, "rest");
	require(api("GET", text("%s/cut", route), .may_break = true)->broken);
	assert_status(api("GET", text("%s/echo", route), .no_token = true), 401);
	assert_error(api_get(BOX "/ports/9/"), 503, "unavailable", "nothing listens on port 9");
	assert_error(api_get(BOX "/ports/99999/"), 400, "invalid_request", "port");
	assert_error(api_get(BOX "/tunnels/9"), 400, "invalid_request", "Upgrade");
}

E2E(ports, stream_large_bodies_over_both_protocols)
{
	struct origin origin = begin();
	const char *sum = box_output("head -c 50000000 /dev/urandom >big; md5sum <big | cut -c-32");
	const char *url = text("%s" BOX "/ports/%d", server.url, origin.http);
	for (const char *const *protocol = LIST("--http1.1", "--http2-prior-knowledge");
	     *protocol != NULL; protocol++) {
		const char *curl =
			text("curl -fsS %s -H 'Authorization: Bearer %s'", *protocol, server.token);
		struct program *both =
			program_wait(shell_start(text("%s %s/big | %s -T - %s/echo && %s -I %s/big",
						      curl, url, curl, url, curl, url)));
		assert_contains(assert_exit(both, 0)->out, text("50000000 %s", sum));
		require(strcasestr(both->out, "content-length: 50000000") != NULL, "%s", both->out);
	}
	require(SANITIZED || server_peak_memory() < 40 * MIB);
	assert_error(api_get(BOX "/ports/%d/", origin.tcp), 503, "unavailable",
		     "does not answer in HTTP");
}

E2E(ports, carry_a_websocket)
{
	int port = begin().http;
	const char *url = text("%s" BOX "/ports/%d/socket", server.url, port);
	static const char script[] = "const [, ws, url, token] = process.argv;"
				     "const socket = new (require(ws))(url, {headers: "
				     "{Authorization: `Bearer ${token}`}});"
				     "socket.on('open', () => socket.send('hello')).on('message', "
				     "(text) => console.log(`${text}`));";
	assert_text(assert_exit(program_run("node", "-e", script,
					    source_path("tests/clients/node_modules/ws"), url,
					    server.token),
				0)
			    ->out,
		    "HELLO\n");
}

E2E(ports, keep_redirects_away_from_the_api)
{
	int port = begin().http;
	const char *route = text(BOX "/ports/%d", port);
	const char *kept[][2] = {
		{"/v1/shutdown", text("%s/v1/shutdown", route)},
		{text("http://localhost:%d/a?b", port), text("%s/a?b", route)},
		{"next", "next"},
		{"https://example.com/login", "https://example.com/login"},
	};
	for (size_t i = 0; i < COUNT(kept); i++)
		assert_text(reply_header(api_get("%s/redirect?%s", route, kept[i][0]), "Location"),
			    kept[i][1]);
	for (const char *const *escape =
		     LIST("../../../../shutdown", "/%252e%252e/../x", "/.%252E", "..%5C..%5Cx",
			  "http:/v1", "http:///v1", text("%s/v1/shutdown", server.url),
			  text("//x@127.1:0%d/v1", server.port));
	     *escape != NULL; escape++)
		assert_error(api_get("%s/redirect?%s", route, *escape), 503, "unavailable",
			     "outside its route");
}

static struct raw *connect_locally(int port)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
	require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
	return raw_adopt(fd);
}

static int local_port(const struct program *forward, int port)
{
	const char *mark = text(" -> port %d ", port);
	wait_for_output(forward, mark);
	const char *line = strstr(program_output(forward), mark);
	while (line[-1] != ':')
		line--;
	return (int)strtol(line, NULL, 10);
}

E2E(ports, forward_any_tcp_with_its_half_close)
{
	struct origin origin = begin();
	use_port(server.port);
	struct program *forward =
		program_start(.argv = SANDBAR("forward", "box", text("0:%d", origin.tcp),
					      text("%d:%d", 0, origin.http), "0:9"));
	const char *sum = box_output(
		"head -c 30000000 /dev/zero | tr '\\0' x | tee big | md5sum | cut -c-32");
	for (int round = 0; round < 2; round++) {
		struct raw *raw = connect_locally(local_port(forward, origin.tcp));
		assert_text(raw_read_through(raw, "\n"), "hello\n");
		require(raw_send_text(raw, text_repeat("x", 30000000)) &&
			shutdown(raw->fd, SHUT_WR) == 0);
		assert_text(raw_read_to_end(raw), text("30000000 %s", sum));
		server_crash_and_restart();
	}
	const char *fetch = text("curl -fsS -0 http://127.0.0.1:%d/big | md5sum | cut -c-32",
				 local_port(forward, origin.http));
	assert_text(assert_exit(program_wait(shell_start(fetch)), 0)->out, sum);

	assert_text(raw_read_to_end(connect_locally(local_port(forward, 9))), "");
	wait_until(strstr(program_errors(forward), "nothing listens on port 9") != NULL);
	assert_contains(assert_exit(sandbar("forward", "box", text("%d:80", server.port)), 1)->err,
			"choose another");
	assert_exit(sandbar("forward", "box", "http"), 2);
	kill(forward->pid, SIGTERM);
	assert_exit(program_wait(forward), 0);
}
