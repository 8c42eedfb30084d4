/* P4 and P5: sandboxes that die, and starts that a crash leaves in doubt. */
#include "base/unix_socket.h"
#include "tests/support/e2e.h"
#include "tests/support/journal.h"
#include "tests/support/link_peer.h"

#include <stdio.h>
#include <unistd.h>

#define COUNTED "echo ran >> runs; echo hello; exit 6"

static void assert_lost(struct reply *process, const char *reason)
{
	assert_text(text_of(process, "state"), "lost");
	assert_text(text_of(process, "reason"), reason);
	require(json_is_null(json_of(process, "exit_code")));
	require(!bool_of(process, "active") && !bool_of(process, "output_open"));
}

static void start_sleeper(void)
{
	box_start("p",
		  "echo ran >> runs; echo tmp > /tmp/t; echo home > ~/h; echo ready; sleep 999");
	box_wait_output("p", "ready");
}

E2E(recovery, a_dead_sandbox_keeps_logs_and_files_and_boots_again)
{
	server_start();
	const char *uid = text_of(box_create(), "uid");
	box_start("finished", "echo old; exit 4");
	box_wait("finished");
	start_sleeper();
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	box_kill();

	json_t *exit = ws_receive_until(ws, "exit", NULL);
	assert_text(json_get_text(exit, "state", ""), "lost");
	require(json_is_null(json_object_get(exit, "exit_code")));
	ws_receive_until(ws, "end", NULL);
	assert_lost(box_wait("p"), "sandbox_died");
	assert_text(api_get(PROCESS("p") "/output?follow=close")->text, "ready\n");
	assert_number(int_of(box_wait("finished"), "exit_code"), 4);

	assert_text(box_output("cat runs /tmp/t ~/h"), "ran\ntmp\nhome\n");
	assert_text(text_of(api_get(BOX), "state"), "running");
	assert_text(text_of(api_get(BOX), "uid"), uid);
}

E2E(recovery, a_death_while_the_server_is_down_is_noticed)
{
	server_start();
	box_create();
	start_sleeper();
	server_kill();
	box_kill();
	server_start_again();
	assert_lost(box_wait("p"), "sandbox_died");
	assert_text(api_get(BOX "/files?path=runs")->text, "ran\n");
}

E2E(recovery, many_calls_at_once_share_one_boot)
{
	server_start();
	box_create();
	start_sleeper();
	box_kill();
	box_wait("p");
	struct api_call *calls[8];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = api_begin("POST", BOX "/processes",
				     .json = pack("{s:s, s:i}", "command",
						  "readlink /proc/self/ns/pid", "wait_ms",
						  PATIENCE_MS));
	const char *expected = box_output("readlink /proc/self/ns/pid");
	for (size_t i = 0; i < COUNT(calls); i++)
		assert_text(text_of(api_finish(calls[i]), "stdout"), expected);
}

static struct api_call *begin_counted_start(void)
{
	return api_begin("POST", BOX "/processes", .may_break = true,
			 .json = pack("{s:s, s:s}", "id", "p", "command", COUNTED));
}

/* Stands between server and guest, and kills the server when it has sent the start of "p". */
static void crash_during_start(bool delivered)
{
	server_start();
	box_create();
	server_stop();
	require(rename(box_path("link"), box_path("link.real")) == 0);
	int listener = link_peer_listen();
	server_start_again();
	struct api_call *start = begin_counted_start();

	struct error err;
	struct raw *host = link_peer_accept(listener);
	struct raw *guest = raw_adopt(unix_connect(box_path("link.real"), &err));
	link_peer_send(guest, link_peer_receive(host, LINK_HELLO));
	link_peer_send(host, link_peer_receive(guest, LINK_WELCOME));
	link_peer_send(host, link_peer_receive(guest, LINK_READY));
	struct link_frame frame = link_peer_receive(host, LINK_START);
	server_kill();
	api_finish(start);
	assert_number(journal_query("SELECT count(*) FROM processes WHERE id = 'p'"), 1);
	if (delivered) {
		link_peer_send(guest, frame);
		wait_until(access(box_path("workspace/runs"), F_OK) == 0);
	}
	raw_close(guest);
	require(rename(box_path("link.real"), box_path("link")) == 0);
}

static void assert_ran_once(void)
{
	wait_until(api_get(PROCESS("p"))->status == 200);
	struct reply *process = box_wait("p");
	assert_number(int_of(process, "exit_code"), 6);
	assert_text(text_of(process, "stdout"), "hello\n");
	assert_text(text_of(process, "command"), COUNTED);
	assert_status(api_finish(begin_counted_start()), 200);
	assert_status(api_post(BOX "/processes", "{s:s, s:s}", "id", "p", "command", "true"), 409);
	assert_text(box_output("cat runs"), "ran\n");
}

E2E(recovery, a_start_that_never_arrived_is_sent_again)
{
	crash_during_start(false);
	server_start_again();
	assert_ran_once();
}

E2E(recovery, a_start_that_arrived_is_not_run_again)
{
	crash_during_start(true);
	server_start_again();
	assert_ran_once();
}

E2E(recovery, a_process_that_the_journal_lost_is_adopted)
{
	crash_during_start(true);
	journal_query("DELETE FROM processes");
	server_start_again();
	assert_ran_once();
	assert_contains(api_get("/v1/events")->text, "process.adopted");
}

E2E(recovery, a_start_in_doubt_is_not_sent_to_a_new_guest)
{
	crash_during_start(false);
	box_kill();
	server_start_again();
	assert_lost(box_wait("p"), "start_unknown");
	assert_lost(assert_status(api_finish(begin_counted_start()), 200), "start_unknown");
	assert_text(box_output("ls"), "");
}
