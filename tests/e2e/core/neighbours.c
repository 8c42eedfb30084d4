/* P6: a stalled reader or a flood costs bounded memory and holds nobody up. */
#include "tests/support/e2e.h"

#include <signal.h>

E2E(neighbours, stalled_readers_hold_up_neither_the_process_nor_others)
{
	server_start();
	box_create();
	box_start("p", GATE("go") "; head -c 150M /dev/zero; echo last");
	for (int i = 0; i < 4; i++) {
		ws_open(PROCESS("p") "/attach");
		raw_send_head(raw_connect(), "GET", PROCESS("p") "/output?follow=close",
			      i % 2 == 0 ? "" : "Accept: text/event-stream\r\n");
	}
	struct ws *reader = ws_open(PROCESS("p") "/attach");
	box_open_gate("go");
	json_t *exit = ws_receive_until(reader, "exit", NULL);
	assert_number(json_get_int(exit, "exit_offset", 0), 150 * MIB + 5);
	assert_text(api_get(PROCESS("p") "/output?offset=-5")->text, "last\n");
	require(SANITIZED || server_peak_memory() < 64 * MIB, "%zu", server_peak_memory());
}

E2E(neighbours, commands_and_signals_get_through_a_flood)
{
	server_start("--log-bytes", "8M", "--spool-bytes", "16M");
	box_create();
	sandbox_create("other");
	box_start("flood", "yes");
	wait_until(int_of(api_get(PROCESS("flood")), "output_bytes") > (int64_t)(16 * MIB));
	assert_text(box_output("echo same"), "same\n");
	assert_text(text_of(sandbox_run("other", "echo other"), "stdout"), "other\n");
	assert_status(api("PUT", BOX "/files?path=f", .body = "file"), 200);
	assert_status(api_post(PROCESS("flood") "/signal", "{s:s}", "signal", "INT"), 200);
	assert_number(int_of(box_wait("flood"), "exit_code"), 130);
	require(SANITIZED || server_peak_memory() < 64 * MIB, "%zu", server_peak_memory());
}

E2E(neighbours, a_stalled_download_leaves_the_link_free)
{
	server_start();
	box_create();
	box_output("truncate -s 1G large");
	for (int i = 0; i < 4; i++) {
		struct raw *stalled = raw_connect();
		raw_send_head(stalled, "GET", BOX "/files?path=large", "");
		assert_contains(raw_read_through(stalled, "\r\n"), " 200");
	}
	assert_text(box_output("echo small | tee small"), "small\n");
	assert_text(api_get(BOX "/files?path=small")->text, "small\n");
	require(SANITIZED || server_peak_memory() < 64 * MIB, "%zu", server_peak_memory());
}

E2E(neighbours, a_frozen_sandbox_holds_up_no_other_and_can_be_deleted)
{
	server_start();
	box_create();
	require(kill(box_guest_pid(), SIGSTOP) == 0);
	struct api_call *stuck = api_begin("GET", BOX "/files?path=f");
	sandbox_create("other");
	assert_text(text_of(sandbox_run("other", "echo other"), "stdout"), "other\n");
	assert_status(api_delete(BOX), 204);
	require(api_finish(stuck)->status >= 400);
}
