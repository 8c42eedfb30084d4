/* The job that stays after a read, for the next one. */
#include "tests/support/e2e.h"

#include <signal.h>

#define FILE_PATH BOX "/files?path=file"

/* On the host, or 0. */
static pid_t find_reader(void)
{
	pid_t guest = box_guest_pid();
	char *rest = (char *)file_text(text("/proc/%d/task/%d/children", guest, guest));
	for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
		if (strcmp(file_text(text("/proc/%d/comm", pid)), "sandbar-reader\n") == 0)
			return pid;
	return 0;
}

static bool is_in_state(pid_t pid, const char *state)
{
	return strstr(file_text(text("/proc/%d/status", pid)), text("State:\t%s", state)) != NULL;
}

E2E(file_reader, is_used_again_and_its_death_fails_no_read)
{
	server_start();
	box_create();
	box_output("printf old >file");
	assert_bytes(&api_get(FILE_PATH)->body, "old", 3);
	pid_t reader = find_reader();
	require(reader != 0);
	assert_status(api_get(BOX "/files?path=missing"), 404);
	box_output("rm file; printf new >file");
	assert_bytes(&api_get(FILE_PATH)->body, "new", 3);
	assert_number(find_reader(), reader);

	/* The guest gets the call before it hears of the death. */
	pid_t guest = box_guest_pid();
	kill(guest, SIGSTOP);
	wait_until(is_in_state(guest, "T"));
	struct raw *raw = raw_connect();
	require(raw_send_head(raw, "GET", FILE_PATH, "Connection: close\r\n"));
	assert_status(api_get(BOX), 200);
	assert_status(api_get(BOX), 200);
	kill(reader, SIGKILL);
	wait_until(is_in_state(reader, "Z"));
	kill(guest, SIGCONT);
	assert_contains(raw_read_to_end(raw), "\r\n\r\nnew");
}
