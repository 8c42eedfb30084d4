/* Starting and stopping the server. */
#include "tests/support/e2e.h"

E2E(lifecycle, sigterm_leaves_processes_running)
{
	server_start();
	box_create();
	box_start("p", "echo before; " GATE("go") "; echo after");
	server_stop();
	box_open_gate("go");
	server_start_again();
	assert_text(text_of(box_wait("p"), "stdout"), "before\nafter\n");
}
