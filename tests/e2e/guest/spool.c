/* Output that the server is not taking. */
#include "tests/support/e2e.h"

#include <signal.h>
#include <unistd.h>

#define LINES 2000000
/* What the guest holds in memory before it uses its spool file. */
#define SPOOL_MEMORY (4 * MIB)

/* Floods, and once it has stalled, or ended, puts how much it wrote in the file "written". */
#define FLOOD                                                                                      \
	GATE("flood")                                                                              \
	"; : >copy; seq %d | tee copy & "                                                          \
	"until new=$(stat -c %%s copy); [ $new -gt %zu ] && [ $new = \"$old\" ]; do"               \
	"  old=$new; sleep 0.1; "                                                                  \
	"done; echo $new >written; wait"

E2E(guest, a_full_spool_blocks_only_its_writer_and_loses_nothing)
{
	server_start("--spool-bytes", "2M");
	box_create();
	box_start("flood", text(FLOOD, LINES, SPOOL_MEMORY + 1 * MIB));
	box_start("neighbour", "echo ready; " GATE("neighbour") "; seq 20000; touch finished");
	box_wait_output("neighbour", "ready");
	server_kill();

	box_open_gate("flood");
	wait_until(strchr(file_text(box_path("workspace/written")), '\n') != NULL);
	size_t written = strtoul(file_text(box_path("workspace/written")), NULL, 10);
	require(written < SPOOL_MEMORY + 3 * MIB, "%zu bytes were taken", written);
	box_open_gate("neighbour");
	wait_until(access(box_path("workspace/finished"), F_OK) == 0);

	server_start_again();
	assert_number(int_of(box_wait("flood"), "exit_code"), 0);
	auto_buf struct buf expected = {0};
	for (int line = 1; line <= LINES; line++)
		buf_printf(&expected, "%d\n", line);
	assert_bytes(&api_get(PROCESS("flood") "/output")->body, expected.data, expected.length);
	assert_contains(text_of(box_wait("neighbour"), "stdout"), "\n19999\n20000\n");
}

E2E(guest, a_flood_leaves_room_for_neighbours_and_signals)
{
	server_start("--spool-bytes", "2M");
	box_create();
	box_start("flood", "yes");
	wait_until(int_of(api_get(PROCESS("flood")), "output_bytes") > (int64_t)(8 * MIB));
	assert_text(box_output("echo neighbour"), "neighbour\n");
	assert_status(api_post(PROCESS("flood") "/signal", "{s:s}", "signal", "INT"), 200);
	struct reply *flood;
	wait_until(strcmp(text_of(flood = api_get(PROCESS("flood")), "state"), "exited") == 0);
	assert_number(int_of(flood, "exit_code"), 130);
}

E2E(guest, a_writer_stays_close_to_a_link_that_moves)
{
	server_start();
	box_create();
	box_start("flood", "head -c 150M /dev/zero; touch written");
	wait_until(access(box_path("workspace/written"), F_OK) == 0);
	int64_t stored = int_of(api_get(PROCESS("flood")), "output_bytes");
	require(stored > (int64_t)(140 * MIB), "only %lld bytes were stored", (long long)stored);
}

E2E(guest, a_writer_goes_on_when_the_link_stalls)
{
	server_start();
	box_create();
	box_start("flood", "echo ready; " GATE("go") "; head -c 20M /dev/zero; touch written");
	box_wait_output("flood", "ready");
	require(kill(server.pid, SIGSTOP) == 0);
	box_open_gate("go");
	wait_until(access(box_path("workspace/written"), F_OK) == 0);
	require(kill(server.pid, SIGCONT) == 0);
	assert_number(int_of(box_wait("flood"), "output_bytes"), strlen("ready\n") + 20 * MIB);
}
