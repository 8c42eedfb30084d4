/* The WebSocket protocol itself: handshake, frames, pings and closing. */
#include "tests/e2e/http/wire.h"

#define ATTACH PROCESS("p") "/attach?writer=w"
#define UPGRADE "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n"
#define VERSION_13 "Sec-WebSocket-Version: 13\r\n"
#define KEY "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"

static void start_process(const char *command)
{
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", command, "stdin", true);
}

static struct reply *shake_hands(const char *headers)
{
	struct raw *raw = raw_connect();
	raw_send_head(raw, "GET", ATTACH, headers);
	struct reply *reply = wire_read_reply(raw);
	raw_close(raw);
	return reply;
}

static int read_to_close(struct ws *ws)
{
	wait_until(strcmp(ws_receive(ws), "closed") == 0);
	ws_cut(ws);
	return ws->close_code;
}

static void await_ping(struct ws *ws)
{
	raw_read_through(ws->raw, "\x89\x08");
	require(raw_fill(ws->raw, 8));
	ws_send_frame(ws, WS_FINAL | WS_PONG, ws->raw->input.data, 8);
	buf_consume(&ws->raw->input, 8);
}

/* Lets twice as many ping intervals pass as a silent peer is given. */
static void outlast_the_ping_rule(void)
{
	struct ws *clock = ws_open(PROCESS("p") "/attach?offset=0");
	for (int i = 0; i < 6; i++)
		await_ping(clock);
	ws_cut(clock);
}

E2E(http_websocket, the_handshake_is_checked)
{
	server_start();
	start_process("cat");
	struct reply *reply =
		shake_hands(UPGRADE VERSION_13 KEY "Sec-WebSocket-Protocol: one, two\r\n");
	assert_status(reply, 101);
	assert_text(reply_header(reply, "sec-websocket-accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
	assert_text(reply_header(reply, "sec-websocket-protocol"), "one");
	assert_status(
		shake_hands(text(UPGRADE VERSION_13 KEY "A: %s\r\n", text_repeat("a", 60000))),
		101);

	assert_error(shake_hands(VERSION_13 KEY), 400, "invalid_request", "Upgrade");
	assert_error(shake_hands(UPGRADE KEY "Sec-WebSocket-Version: 8\r\n"), 400,
		     "invalid_request", "13");
	assert_error(shake_hands(UPGRADE VERSION_13 "Sec-WebSocket-Key: short\r\n"), 400,
		     "invalid_request", "Sec-WebSocket-Key");
	struct h2 *h2 = h2_connect();
	assert_error(h2_finish(h2, h2_request(h2, "GET", ATTACH, NULL, 0)), 400, "invalid_request",
		     "HTTP/1.1");
}

E2E(http_websocket, fragments_are_joined_around_a_ping)
{
	server_start();
	start_process("wc -c");
	struct ws *ws = ws_open(ATTACH);
	ws_send_input(ws, 0, scratch_alloc(MIB), MIB);
	ws_send_frame(ws, WS_TEXT, "{\"type\":", 8);
	ws_send_frame(ws, WS_FINAL | WS_PING, "x", 1);
	ws_send_frame(ws, WS_CONTINUATION, "\"eof\"}", 6);
	ws_send_frame(ws, WS_FINAL | WS_CONTINUATION, "", 0);
	struct buf *output = scratch_alloc(sizeof *output);
	ws_receive_until(ws, "exit", output);
	assert_text(buf_text(output), "1048576\n");
}

E2E(http_websocket, a_bad_frame_closes_only_its_socket_and_says_why)
{
	static const struct {
		int first_byte;
		int close_code;
		const char *part;
		size_t count;
	} cases[] = {
		{WS_FINAL | 3, 1002, "x", 1},
		{WS_FINAL | WS_CONTINUATION, 1002, "x", 1},
		{WS_FINAL | WS_TEXT, 1007, "\xc3\x28", 1},
		{WS_FINAL | WS_BINARY, 1009, "x", 8 * MIB},
	};
	server_start();
	start_process("cat");
	struct ws *bystander = ws_open(PROCESS("p") "/attach");
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct ws *ws = ws_open(ATTACH);
		const char *payload = text_repeat(cases[i].part, cases[i].count);
		ws_send_frame(ws, cases[i].first_byte, payload, strlen(payload));
		assert_number(read_to_close(ws), cases[i].close_code);
	}
	assert_status(api("POST", PROCESS("p") "/input?close=true", .body = "intact"), 200);
	struct buf *output = scratch_alloc(sizeof *output);
	ws_receive_until(bystander, "exit", output);
	assert_text(buf_text(output), "intact");
}

E2E(http_websocket, the_close_frame_follows_all_output_though_the_client_keeps_sending)
{
	server_start();
	start_process("head -c 8000000 /dev/zero");
	struct ws *ws = ws_open(ATTACH);
	size_t received = 0;
	while (strcmp(ws_receive(ws), "closed") != 0) {
		received += ws->length;
		ws_send_frame(ws, WS_FINAL | WS_PONG, "", 0);
	}
	assert_number(received, 8000000);
	assert_number(ws->close_code, 1000);
}

E2E(http_websocket, a_silent_peer_is_dropped_and_its_process_is_not)
{
	server_start("--ping-interval", "200ms");
	start_process("cat");
	struct ws *silent = ws_open(ATTACH);
	raw_read_through(silent->raw, "\x89\x08");
	raw_read_to_end(silent->raw);
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
}

E2E(http_websocket, a_reader_that_is_behind_is_not_taken_for_silent)
{
	server_start("--ping-interval", "200ms");
	start_process("cat");
	box_start("flood", "head -c 16000000 /dev/zero");
	box_wait("flood");
	struct ws *behind = ws_open(PROCESS("flood") "/attach");
	outlast_the_ping_rule();
	struct buf *output = scratch_alloc(sizeof *output);
	ws_receive_until(behind, "end", output);
	assert_number(output->length, 16000000);
}

E2E(http_websocket, a_writer_that_we_hold_back_is_not_taken_for_silent)
{
	server_start("--ping-interval", "200ms");
	start_process("sleep 1.5; wc -c");
	struct ws *ws = ws_open(ATTACH);
	const void *piece = scratch_alloc(MIB);
	for (size_t i = 0; i < 16; i++)
		ws_send_input(ws, i * MIB, piece, MIB);
	ws_send_text(ws, "{\"type\":\"eof\"}");
	struct buf *output = scratch_alloc(sizeof *output);
	ws_receive_until(ws, "exit", output);
	assert_text(buf_text(output), "16777216\n");
}
