/* Files on the host for a sandbox to share. Relative paths start in the test's directory. */
#pragma once

#include "tests/support/cli.h"

#include <signal.h>

/* Runs shell text on the host, and gives its output. */
static inline const char *on_host(const char *script)
{
	return assert_exit(program_run("bash", "-ec", script), 0)->out;
}

static inline const char *host_path(const char *relative)
{
	return text("%s/%s", fixture.root, relative);
}

static inline void assert_box_fails(const char *command, const char *complaint)
{
	struct reply *process = box_run(command);
	require(int_of(process, "exit_code") != 0, "`%s` succeeded", command);
	assert_contains(text_of(process, "stderr"), complaint);
}

/* Kills the guest, so that the next call boots another. */
static inline void box_halt(void)
{
	const char *record = state_path(text("boxes/%s/pid", text_of(api_get(BOX), "uid")));
	pid_t guest = (pid_t)strtol(file_text(record), NULL, 10);
	require(guest > 1 && kill(guest, SIGKILL) == 0);
	wait_until(strcmp(text_of(api_get(BOX), "state"), "suspended") == 0);
}
