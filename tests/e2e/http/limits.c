/* Deadlines, the connection limit, shutdown, and garbage. */
#include "tests/e2e/http/wire.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define FLOOD PROCESS("flood") "/output?follow=exit"
#define FLOOD_SIZE 32000000

static void start_flood(void)
{
	box_create();
	box_start("flood", text("head -c %d /dev/zero", FLOOD_SIZE));
}

E2E(http_limits, slow_requests_time_out)
{
	server_start("--read-timeout", "300ms");
	box_create();
	struct raw *body = raw_connect();
	raw_send_head(body, "PUT", BOX "/files?path=f", "Content-Length: 10\r\n");
	raw_send_text(body, "half");

	struct raw *head = raw_connect();
	raw_send_text(head, "GET /healthz HTTP/1.1\r\nTrickle: ");
	wait_until(raw_send_text(head, "x") && wait_for_fd(head->fd, POLLIN, 0));
	assert_error(wire_read_reply(head), 408, "timeout", "headers");
	assert_error(wire_read_reply(body), 408, "timeout", "body");
	assert_text(raw_read_to_end(body), "");

	struct h2 *h2 = h2_connect();
	struct h2_stream *stream = h2_request(h2, "PUT", BOX "/files?path=f", NULL, 4);
	stream->upload_stays_open = true;
	assert_error(h2_finish(h2, stream), 408, "timeout", "body");
	assert_status(api_get(BOX "/files?path=f"), 404);
}

E2E(http_limits, idle_connections_close_and_waiting_requests_do_not)
{
	server_start("--idle-timeout", "400ms", "--read-timeout", "400ms");
	box_create();
	box_start("p", GATE("go"));
	struct raw *waiting = raw_connect();
	raw_send_head(waiting, "GET", PROCESS("p") "?wait_ms=60000", "");

	struct raw *unused = raw_connect();
	struct raw *used = raw_connect();
	wire_assert_alive(used);
	struct h2 *h2 = h2_connect();
	while (!h2->told_to_go_away)
		h2_exchange(h2);
	assert_number(h2->go_away_code, NGHTTP2_NO_ERROR);
	assert_text(raw_read_to_end(unused), "");
	assert_text(raw_read_to_end(used), "");

	box_open_gate("go");
	assert_text(text_of(wire_read_reply(waiting), "state"), "exited");
}

E2E(http_limits, a_reader_that_takes_nothing_is_dropped)
{
	server_start("--idle-timeout", "400ms", "--log-level", "debug");
	start_flood();
	struct raw *raw = raw_connect();
	raw_send_head(raw, "GET", FLOOD, "");
	wait_until(strstr(server_log(), "\"aborted\"") != NULL);
	raw_fill(raw, SIZE_MAX);
	cr_assert_lt(raw->input.length, FLOOD_SIZE);

	struct h2 *h2 = h2_connect();
	struct h2_stream *stream = h2_request(h2, "GET", FLOOD, NULL, 0);
	stream->stalled = true;
	while (!stream->closed)
		h2_exchange(h2);
	assert_number(stream->reset_code, NGHTTP2_CANCEL);

	cr_assert_null(strstr(server_log(), "follow="));
	cr_assert_null(strstr(server_log(), server.token));
}

E2E(http_limits, a_peer_that_leaves_is_noticed_while_its_request_waits)
{
	server_start("--log-level", "debug");
	box_create();
	box_start("p", GATE("go"));
	struct raw *raw = raw_connect();
	raw_send_head(raw, "GET", PROCESS("p") "?wait_ms=600000", "");
	raw_close(raw);
	wait_until(strstr(server_log(), "\"aborted\"") != NULL);
	box_open_gate("go");
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
}

E2E(http_limits, connections_beyond_the_limit_are_told_so)
{
	const char *health = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";
	server_start("--max-connections", "2");
	struct raw *first = raw_connect();
	struct raw *second = raw_connect();
	wire_assert_alive(second);
	assert_error(wire_ask(health), 503, "unavailable", "2 connections");
	struct h2 *h2 = h2_connect();
	assert_error(h2_finish(h2, h2_request(h2, "GET", "/healthz", NULL, 0)), 503, "unavailable",
		     "2 connections");
	wire_assert_alive(first);
	raw_close(second);
	wait_until(wire_ask(health)->status == 200);
}

E2E(http_limits, running_out_of_descriptors_only_delays_new_connections)
{
	server_start();
	struct raw *early = raw_connect();
	wire_assert_alive(early);
	struct rlimit limit;
	require(prlimit(server.pid, RLIMIT_NOFILE, NULL, &limit) == 0);
	require(prlimit(server.pid, RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}, NULL) == 0);
	struct raw *late = raw_connect();
	wait_until(strstr(server_log(), "accept_failed") != NULL);
	wire_assert_alive(early);
	require(prlimit(server.pid, RLIMIT_NOFILE, &limit, NULL) == 0);
	wire_assert_alive(late);
}

E2E(http_limits, a_taken_port_and_a_bad_address_are_named)
{
	server_start();
	const char *taken = text("127.0.0.1:%d", server.port);
	const char *sandbard = binary_path("sandbard");
	assert_contains(
		assert_exit(program_run(sandbard, "--state", "other", "--listen", taken), 3)->err,
		taken);
	assert_contains(
		assert_exit(program_run(sandbard, "--state", "other", "--listen", "7777"), 2)->err,
		"HOST:PORT");
}

E2E(http_limits, shutdown_lets_requests_finish_and_tells_everyone_else)
{
	server_start();
	box_create();
	box_start("p", GATE("go"));
	struct raw *idle = raw_connect();
	wire_assert_alive(idle);
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	struct raw *uploading = raw_connect();
	raw_send_head(uploading, "PUT", BOX "/files?path=f",
		      "Expect: 100-continue\r\nContent-Length: 2\r\n");
	assert_status(wire_read_reply(uploading), 100);
	struct h2 *h2 = h2_connect();
	assert_status(h2_finish(h2, h2_request(h2, "GET", "/healthz", NULL, 0)), 200);

	kill(server.pid, SIGTERM);
	assert_text(raw_read_to_end(idle), "");
	raw_send_text(uploading, "ok");
	assert_text(reply_header(assert_status(wire_read_reply(uploading), 200), "connection"),
		    "close");
	ws_receive_until(ws, "closed", NULL);
	assert_number(ws->close_code, 1001);
	while (!h2->told_to_go_away)
		h2_exchange(h2);
	assert_number(h2->go_away_code, NGHTTP2_NO_ERROR);
	server_wait_exit();
}

/* Sends the sample with a few bytes changed, and perhaps cut short. The server must then close. */
static void send_damaged(struct random *random, struct raw *raw, const void *sample, size_t length)
{
	auto_buf struct buf bytes = {0};
	buf_append(&bytes, sample, length);
	for (size_t changes = 1 + random_below(random, 4); changes > 0; changes--)
		random_fill(random, bytes.data + random_below(random, length), 1);
	raw_send(raw, bytes.data,
		 random_below(random, 4) == 0 ? random_below(random, length) : length);
	shutdown(raw->fd, SHUT_WR);
	raw_read_to_end(raw);
	raw_close(raw);
}

static size_t count_server_descriptors(void)
{
	DIR *directory = opendir(text("/proc/%d/fd", server.pid));
	require(directory != NULL);
	size_t count = 0;
	while (readdir(directory) != NULL)
		count++;
	closedir(directory);
	return count;
}

E2E(http_limits, garbage_harms_nothing)
{
	static const char http1[] = "POST /healthz?a=b HTTP/1.1\r\nHost: localhost\r\n"
				    "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"
				    "GET http://localhost/healthz HTTP/1.1\r\nHost: localhost\r\n"
				    "Expect: 100-continue\r\nContent-Length: 1\r\n\r\nx";
	/* Settings, a request's headers, its data, a ping, and a reset. */
	static const char http2[] =
		NGHTTP2_CLIENT_MAGIC "\0\0\0\4\0\0\0\0\0"
				     "\0\0\27\1\4\0\0\0\1\x83\x86\4\10/healthz\1\11localhost"
				     "\0\0\2\0\1\0\0\0\1ab"
				     "\0\0\10\6\0\0\0\0\0pingping"
				     "\0\0\4\3\0\0\0\0\1\0\0\0\10";
	/* Input in two fragments around a ping, then a close. */
	static const char frames[] = "\x02\x89\0\0\0\0\0\0\0\0\0\0\0\0\0"
				     "\x89\x81\0\0\0\0p"
				     "\x80\x81\0\0\0\0x"
				     "\x88\x82\0\0\0\0\x03\xe8";
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat > /dev/null", "stdin", true);
	struct raw *bystander = raw_connect();
	wire_assert_alive(bystander);
	struct random random = {2024};
	size_t descriptors = count_server_descriptors();
	for (int round = 0; round < 300; round++) {
		send_damaged(&random, raw_connect(), http1, sizeof http1 - 1);
		send_damaged(&random, raw_connect(), http2, sizeof http2 - 1);
		send_damaged(&random, ws_open(PROCESS("p") "/attach?writer=w")->raw, frames,
			     sizeof frames - 1);
	}
	wire_assert_alive(bystander);
	wait_until(count_server_descriptors() <= descriptors);
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
}
