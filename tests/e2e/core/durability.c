/* P1 to P3 and P8: clients and the server come and go, and no byte is lost or repeated. */
#include "tests/support/e2e.h"
#include "tests/support/journal.h"
#include "tests/support/known.h"

#include <sys/param.h>
#include <unistd.h>

#define MB ((size_t)1000000)

/* Reads the process "p" from `*offset` to `target`, cutting the connection at random bytes. */
static void read_with_cuts(struct random *random, uint64_t *offset, uint64_t target)
{
	while (*offset < target) {
		uint64_t cut = *offset + 1 + random_below(random, 5 * MB);
		cut = MIN(cut, target);
		struct ws *ws = ws_open(text(PROCESS("p") "/attach?offset=%zu", (size_t)*offset));
		while (*offset < cut) {
			ws_receive_until(ws, "output", NULL);
			assert_number(ws->offset, *offset);
			assert_known(ws->data, ws->offset, ws->length);
			*offset = MIN(*offset + ws->length, cut);
		}
		ws_cut(ws);
	}
}

/* Each part is written when its gate opens, so the server dies while output is on its way. */
static void survive_cuts_and_kills(size_t kills, size_t part_size)
{
	box_create();
	size_t total = kills * part_size;
	known_file_create(box_path("workspace/known"), total);
	box_start("p", text("echo ran >> runs; for ((i = 0; i < %zu; i++)); do " GATE(
				    "$i") "; "
					  "dd if=known bs=%zu skip=$((i * 100)) count=100 "
					  "status=none; done; exit 42",
			    kills, part_size / 100));
	struct random random = {2};
	uint64_t offset = 0;
	for (size_t part = 0; part < kills; part++) {
		box_open_gate(text("%zu", part));
		read_with_cuts(&random, &offset,
			       part * part_size + 1 + random_below(&random, part_size / 2));
		server_crash_and_restart();
	}
	read_with_cuts(&random, &offset, total);

	struct ws *ws = ws_open(text(PROCESS("p") "/attach?offset=%zu", total));
	auto_buf struct buf surplus = {0};
	json_t *exit = ws_receive_until(ws, "exit", &surplus);
	ws_receive_until(ws, "end", &surplus);
	assert_number(surplus.length, 0);
	assert_number(json_get_int(exit, "exit_code", -1), 42);
	assert_number(json_get_int(exit, "exit_offset", -1), total);
	assert_text(box_output("cat runs"), "ran\n");

	/* What was shown before a kill is also what the journal holds after it. */
	ws = ws_open(PROCESS("p") "/attach");
	for (offset = 0; offset < total; offset += ws->length) {
		ws_receive_until(ws, "output", NULL);
		assert_known(ws->data, offset, ws->length);
	}
	server_stop();
	assert_number(journal_query("SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
		      1);
}

E2E(durability, output_of_200_mb_survives_cuts_and_20_kills)
{
	server_start();
	survive_cuts_and_kills(20, 10 * MB);
}

E2E(durability, the_same_holds_with_full_sync)
{
	server_start("--sync", "full");
	survive_cuts_and_kills(4, 2 * MB);
}

E2E(durability, a_process_runs_to_its_end_while_the_server_is_down)
{
	server_start();
	box_create();
	known_file_create(box_path("workspace/known"), 50 * MB);
	box_start("p", GATE("go") "; cat known; touch done; exit 5");
	server_kill();
	box_open_gate("go");
	wait_until(access(box_path("workspace/done"), F_OK) == 0);

	server_start_again();
	struct reply *log = assert_status(api_get(PROCESS("p") "/output?follow=close"), 200);
	assert_number(log->body.length, 50 * MB);
	assert_known(log->body.data, 0, log->body.length);
	assert_number(int_of(box_wait("p"), "exit_code"), 5);
}

E2E(durability, a_full_spool_holds_the_writer_and_loses_nothing)
{
	server_start("--spool-bytes", "1M");
	box_create();
	known_file_create(box_path("workspace/known"), 30 * MB);
	box_start("p", GATE("go") "; cat known & sleep 0.5; touch waited; wait; touch done");
	server_kill();
	box_open_gate("go");
	wait_until(access(box_path("workspace/waited"), F_OK) == 0);
	require(access(box_path("workspace/done"), F_OK) != 0);

	server_start_again();
	struct reply *log = api_get(PROCESS("p") "/output?follow=close");
	assert_number(log->body.length, 30 * MB);
	assert_known(log->body.data, 0, log->body.length);
}

E2E(durability, a_timeout_fires_while_the_server_is_down)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:i}", "id", "p", "command",
		       "flock held sh -c 'echo a; sleep 999'", "timeout_ms", 1500);
	box_wait_output("p", "a");
	server_kill();
	assert_exit(program_run("flock", box_path("workspace/held"), "true"), 0);
	server_start_again();
	assert_text(text_of(box_wait("p"), "reason"), "timeout");
}

E2E(durability, leaving_does_not_stop_a_process)
{
	server_start();
	box_create();
	const char *body = "{\"id\": \"p\", \"wait_ms\": 600000, "
			   "\"command\": \"echo one; " GATE("go") "; echo two; exit 3\"}";
	struct raw *starter = raw_connect();
	raw_send_head(
		starter, "POST", BOX "/processes",
		text("Content-Type: application/json\r\nContent-Length: %zu\r\n", strlen(body)));
	raw_send_text(starter, body);
	wait_until(api_get(PROCESS("p"))->status == 200);
	struct raw *follower = raw_connect();
	raw_send_head(follower, "GET", PROCESS("p") "/output?follow=close", "");
	raw_read_through(follower, "one\n");
	struct ws *ws = ws_open(PROCESS("p") "/attach?writer=w");
	ws_receive_until(ws, "output", NULL);
	raw_close(starter);
	raw_close(follower);
	ws_cut(ws);

	struct reply *process = api_get(PROCESS("p") "?wait_ms=50");
	assert_text(text_of(process, "state"), "running");
	assert_text(text_of(process, "stdout"), "one\n");
	require(json_is_null(json_of(process, "exit_code")));
	box_open_gate("go");
	process = box_wait("p");
	assert_text(text_of(process, "stdout"), "one\ntwo\n");
	assert_number(int_of(process, "exit_code"), 3);
}

E2E(durability, a_process_and_its_wait_outlast_every_timeout)
{
	server_start("--read-timeout", "300ms", "--idle-timeout", "300ms", "--ping-interval",
		     "100ms");
	box_create();
	box_start("unwatched", "echo one; sleep 1; echo two; exit 3");
	assert_text(box_output("sleep 1.2; echo waited"), "waited\n");
	auto_buf struct buf output = {0};
	json_t *exit = ws_receive_until(ws_open(PROCESS("unwatched") "/attach"), "exit", &output);
	assert_text(buf_text(&output), "one\ntwo\n");
	assert_number(json_get_int(exit, "exit_code", -1), 3);
}

E2E(durability, pieces_from_random_offsets_join)
{
	server_start();
	box_create();
	box_start("p", "seq 1000000");
	struct buf *expected = program_run("seq", "1000000")->out_bytes;
	auto_buf struct buf joined = {0};
	struct random random = {3};
	for (bool more = true; more;) {
		struct reply *piece =
			api_get(PROCESS("p") "/output?follow=close&offset=%zu&limit=%zu",
				joined.length, 1 + random_below(&random, 300000));
		assert_status(piece, 200);
		assert_text(reply_header(piece, "Sandbar-Offset"), text("%zu", joined.length));
		buf_append(&joined, piece->body.data, piece->body.length);
		more = piece->body.length > 0;
	}
	assert_bytes(&joined, expected->data, expected->length);
}

E2E(durability, finished_output_reads_the_same_every_time)
{
	server_start();
	box_create();
	box_start("p", "seq 50000; echo warning >&2; exit 9");
	struct reply *first = api_get(PROCESS("p") "/output?follow=close");
	assert_number(first->body.length, 288894 + strlen("warning\n"));
	assert_bytes(&api_get(PROCESS("p") "/output")->body, first->text, first->body.length);
	wait_until(!bool_of(api_get(PROCESS("p")), "active"));
	struct reply *process = api_get(PROCESS("p"));
	server_crash_and_restart();
	assert_bytes(&api_get(PROCESS("p") "/output")->body, first->text, first->body.length);
	assert_text(api_get(PROCESS("p"))->text, process->text);
}

E2E(durability, a_broken_connection_never_looks_like_an_end)
{
	server_start();
	box_create();
	box_start("p", "echo one; " GATE("go"));
	struct program *follower =
		program_start(.argv = LIST(
				      "curl", "-sSN", "--oauth2-bearer", server.token,
				      text("%s" PROCESS("p") "/output?follow=exit", server.url)));
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	ws_receive_until(ws, "output", NULL);
	wait_until(*program_output(follower) != '\0');
	server_stop();

	require(program_wait(follower)->exit_code != 0);
	while (strcmp(ws_receive(ws), "closed") != 0)
		assert_text(ws->type, "error");
	server_start_again();
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
}
