/* HTTP/2: streams do not hold each other up, and a bad one costs only itself. */
#include "tests/e2e/http/wire.h"

static void assert_alive(struct h2 *h2)
{
	assert_status(h2_finish(h2, h2_request(h2, "GET", "/healthz", NULL, 0)), 200);
}

E2E(http2, a_stalled_download_holds_up_no_other_stream)
{
	server_start();
	box_create();
	box_start("p", "head -c 4000000 /dev/zero");
	const char *path = PROCESS("p") "/output?follow=exit";
	struct h2 *h2 = h2_connect();
	struct h2_stream *stalled = h2_request(h2, "GET", path, NULL, 0);
	stalled->stalled = true;
	struct h2_stream *others[4];
	for (size_t i = 0; i < COUNT(others); i++)
		others[i] = h2_request(h2, "GET", path, NULL, 0);
	for (size_t i = 0; i < COUNT(others); i++)
		assert_number(h2_finish(h2, others[i])->body.length, 4000000);

	assert_number(stalled->reply.body.length, NGHTTP2_INITIAL_WINDOW_SIZE);
	assert_number(h2_finish(h2, stalled)->body.length, 4000000);
}

E2E(http2, a_paused_upload_holds_up_no_other_stream)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", GATE("go") "; wc -c", "stdin",
		       true);
	struct h2 *h2 = h2_connect();
	struct h2_stream *paused =
		h2_request(h2, "POST", PROCESS("p") "/input?close=true", NULL, 24000000);
	struct h2_stream *other = h2_request(h2, "PUT", BOX "/files?path=f", NULL, 24000000);
	assert_status(h2_finish(h2, other), 200);
	assert_text(box_output("wc -c < f"), "24000000\n");
	cr_assert_gt(paused->upload_left, 0);

	box_open_gate("go");
	assert_status(h2_finish(h2, paused), 200);
	assert_text(text_of(box_wait("p"), "stdout"), "24000000\n");
}

E2E(http2, an_unwanted_upload_is_answered_and_then_stopped)
{
	server_start();
	struct h2 *h2 = h2_connect();
	struct h2_stream *stream = h2_request(h2, "PUT", "/nowhere", NULL, 100 * MIB);
	assert_text(text_of(h2_finish(h2, stream), "error.code"), "not_found");
	assert_number(stream->reset_code, NGHTTP2_NO_ERROR);
	cr_assert_gt(stream->upload_left, 90 * MIB);
	assert_alive(h2);
}

E2E(http2, a_bad_request_costs_only_its_stream)
{
	server_start();
	struct h2 *h2 = h2_connect();
	const char *filler = text_repeat("a", 40 * KIB);
	struct h2_stream *large =
		h2_request(h2, "GET", "/healthz", LIST("a", filler, "b", filler), 0);
	assert_error(h2_finish(h2, large), 431, "headers_too_large", "65536");

	struct h2_stream *malformed[] = {
		h2_request(h2, "GET", "/healthz", LIST("transfer-encoding", "chunked"), 0),
		h2_request(h2, "GET", "/healthz", LIST("a", "b\r\nc: d"), 0),
		h2_request(h2, "GET", "healthz", NULL, 0),
		h2_request(h2, "POST", "/v1/sandboxes", LIST("content-length", "9"), 3),
	};
	for (size_t i = 0; i < COUNT(malformed); i++) {
		h2_finish(h2, malformed[i]);
		require(malformed[i]->reset_code == NGHTTP2_PROTOCOL_ERROR, "request %zu", i);
	}
	assert_alive(h2);
}

E2E(http2, a_bad_frame_costs_only_its_connection)
{
	static const uint8_t data_on_stream_zero[] = {0, 0, 1, NGHTTP2_DATA, 0, 0, 0, 0, 0, 'x'};
	server_start();
	struct h2 *bystander = h2_connect();
	struct h2 *h2 = h2_connect();
	assert_alive(h2);
	raw_send(h2->raw, data_on_stream_zero, sizeof data_on_stream_zero);
	while (!h2->told_to_go_away)
		h2_exchange(h2);
	assert_number(h2->go_away_code, NGHTTP2_PROTOCOL_ERROR);
	cr_assert_not(raw_fill(h2->raw, 1));
	assert_alive(bystander);
}

E2E(http2, cancelled_waits_leave_the_process_and_the_connection)
{
	server_start();
	box_create();
	box_start("p", GATE("go") "; echo done");
	struct h2 *h2 = h2_connect();
	struct h2_stream *waits[50];
	for (size_t i = 0; i < COUNT(waits); i++)
		waits[i] = h2_request(h2, "GET", PROCESS("p") "?wait_ms=60000", NULL, 0);
	assert_alive(h2);
	for (size_t i = 1; i < COUNT(waits); i++)
		nghttp2_submit_rst_stream(h2->session, 0, waits[i]->id, NGHTTP2_CANCEL);
	assert_alive(h2);
	box_open_gate("go");
	assert_text(text_of(h2_finish(h2, waits[0]), "stdout"), "done\n");
}
