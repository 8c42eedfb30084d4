/* Who gets in: the token, the Host and Origin checks, and the Unix socket. */
#include "base/state_dir.h"
#include "base/unix_socket.h"
#include "tests/e2e/http/wire.h"

#include <sys/stat.h>

static struct reply *list_sandboxes(const char *host, const char *headers)
{
	return wire_ask(text("GET /v1/sandboxes HTTP/1.1\r\nHost: %s\r\n%s\r\n", host, headers));
}

static struct reply *list_with_token(const char *token)
{
	return list_sandboxes("localhost", text("Authorization: Bearer %s\r\n", token));
}

E2E(http_access, only_the_whole_token_is_accepted)
{
	server_start();
	assert_status(list_with_token(server.token), 200);
	struct reply *anonymous = list_sandboxes("localhost", "");
	assert_error(anonymous, 401, "unauthorized", "token");
	assert_contains(reply_header(anonymous, "www-authenticate"), "Bearer");
	assert_status(list_with_token(""), 401);
	assert_status(list_with_token(text("%sx", server.token)), 401);
	assert_status(list_with_token(text("%.*s", (int)strlen(server.token) - 1, server.token)),
		      401);
	assert_status(list_sandboxes("localhost", text("Cookie: token=%s\r\n", server.token)), 401);
	assert_status(api("GET", "/healthz", .no_token = true), 200);

	struct stat file;
	require(stat(state_path(STATE_TOKEN), &file) == 0);
	assert_number(file.st_mode & 0777, 0600);
}

E2E(http_access, a_websocket_needs_the_token_too)
{
	server_start();
	box_create();
	box_start("p", "echo secret");
	assert_status(
		wire_ask("GET " PROCESS("p") "/attach HTTP/1.1\r\nHost: localhost\r\n"
					     "Connection: Upgrade\r\nUpgrade: "
					     "websocket\r\nSec-WebSocket-Version: 13\r\n"
					     "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"),
		401);
}

E2E(http_access, a_web_page_cannot_reach_a_server_without_auth)
{
	server_start("--no-auth");
	const char *own = text("127.0.0.1:%d", server.port);
	assert_status(list_sandboxes(own, ""), 200);
	assert_status(list_sandboxes(text("localhost:%d", server.port), ""), 200);
	assert_status(list_sandboxes(own, text("Origin: http://%s\r\n", own)), 200);

	assert_error(list_sandboxes("rebound.example", ""), 403, "forbidden", "Host");
	assert_error(list_sandboxes("localhost.example", ""), 403, "forbidden", "Host");
	assert_error(list_sandboxes("127.0.0.1.example", ""), 403, "forbidden", "Host");
	assert_error(list_sandboxes(own, "Origin: https://page.example\r\n"), 403, "forbidden",
		     "Origin");
	assert_error(list_sandboxes(own, "Origin: null\r\n"), 403, "forbidden", "Origin");
	struct h2 *h2 = h2_connect();
	struct h2_stream *stream =
		h2_request(h2, "GET", "/v1/sandboxes", LIST("origin", "https://page.example"), 0);
	assert_error(h2_finish(h2, stream), 403, "forbidden", "Origin");
}

E2E(http_access, the_unix_socket_trusts_its_owner_on_both_protocols)
{
	server_start();
	struct error err;
	struct raw *raw = raw_adopt(unix_connect(state_path(STATE_SOCKET), &err));
	raw_send_text(raw, "GET /v1/sandboxes HTTP/1.1\r\nHost: localhost\r\n\r\n");
	assert_status(wire_read_reply(raw), 200);
	struct program *curl =
		program_run("curl", "-sS", "--noproxy", "*", "--http2-prior-knowledge",
			    "--unix-socket", state_path(STATE_SOCKET), "-o", "/dev/null", "-w",
			    "%{http_version} %{http_code}", "http://localhost/v1/sandboxes");
	assert_text(assert_exit(curl, 0)->out, "2 200");
}
