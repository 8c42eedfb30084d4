/* A sandbox's processes and files on the host: starting, failing to start, and leaving no trace. */
#include "tests/support/e2e.h"
#include "tests/support/janitor.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t count_matches(const char *pattern)
{
	glob_t found = {0};
	glob(pattern, 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

static size_t count_box_processes(void)
{
	return signal_processes_of(fixture.root, 0) - (server.pid > 0);
}

static void assert_no_trace(void)
{
	assert_number(count_box_processes(), 0);
	assert_number(count_matches(state_path("boxes/*")), 0);
	cr_assert_null(strstr(file_text("/proc/self/mountinfo"), fixture.root));
}

/* Puts a script named bwrap first in the PATH of later servers, where any uid can run it. */
static void replace_bubblewrap(const char *body)
{
	const char *script = text("#!/bin/sh\nPATH='%s'\n%s\n", getenv("PATH"), body);
	require(chmod(fixture.root, 0755) == 0);
	file_create("bwrap", script, strlen(script));
	require(chmod("bwrap", 0755) == 0);
	setenv("PATH", text("%s:%s", fixture.root, getenv("PATH")), 1);
}

static void assert_unavailable(const char *explanation)
{
	struct reply *backends = assert_status(api_get("/v1/backends"), 200);
	require(!bool_of(backends, "items.0.available"));
	assert_contains(text_of(backends, "items.0.reason"), explanation);
	assert_error(api_post("/v1/sandboxes", "{s:s}", "id", "box"), 503, "unavailable",
		     explanation);
	assert_number(count_box_processes(), 0);
}

E2E(isolation, deletes_any_tree_and_every_process)
{
	server_start();
	box_create();
	require(mkdir("outside", 0755) == 0);
	file_create("outside/marker", "kept", 4);
	box_output(text("ln -s '%s/outside' ~/absolute && ln -s ../../../../outside relative && "
			"mkfifo /tmp/fifo && touch $'\\xff\\n-' && "
			"perl -e 'for (1 .. 3000) { mkdir q(deep) and chdir q(deep) and chmod 0, "
			"q(..) or die }' && "
			"chmod 0 ~ /tmp",
			fixture.root));
	box_start_with("{s:s, s:s}", "cwd", "/", "command",
		       "trap '' TERM; setsid sleep 300 & sleep 300");
	require(count_box_processes() > 0);

	assert_status(api_delete(BOX), 204);
	assert_no_trace();
	assert_text(file_text("outside/marker"), "kept");
	wait_until(program_run("ps", "--ppid", text("%d", server.pid))->exit_code == 1);
}

E2E(isolation, signals_nobody_from_a_stale_record)
{
	server_start();
	box_create();
	box_output("true");
	const char *after_pid = strchr(file_text(box_path("pid")), ' ');
	box_kill();
	/* As if the guest's pid had been reused. */
	struct program *bystander = program_start(.argv = LIST("cat"), .open_input = true);
	const char *record = text("%d%s", bystander->pid, after_pid);
	file_create(box_path("pid"), record, strlen(record));

	assert_status(api_delete(BOX), 204);
	program_close_input(bystander);
	assert_exit(program_wait(bystander), 0);
}

E2E(isolation, boots_no_guest_that_a_killed_server_did_not_record)
{
	replace_bubblewrap(text("case $* in *--listen-fd*) mkdir -p '%s/pause/reached'; "
				"until [ -e '%s/pause/over' ]; do sleep 0.02; done; esac\n"
				"exec bwrap \"$@\"",
				fixture.root, fixture.root));
	require(mkdir("pause", 0) == 0 && chmod("pause", 0777) == 0);
	server_start();
	struct api_call *create = api_begin("POST", "/v1/sandboxes",
					    .json = pack("{s:s}", "id", "box"), .may_break = true);
	wait_until(access("pause/reached", F_OK) == 0);
	server_kill();
	api_finish(create);
	require(count_box_processes() > 0);
	file_create("pause/over", "", 0);
	wait_until(count_box_processes() == 0);

	server_start_again();
	assert_text(box_output("echo booted"), "booted\n");
	assert_status(api_delete(BOX), 204);
	assert_no_trace();
}

E2E(isolation, leaves_nothing_when_killed_at_any_moment_of_a_create_or_delete)
{
	struct random random = {7};
	server_start();
	for (int round = 0; round < 12; round++) {
		struct api_call *call =
			round % 2 == 0
				? api_begin("POST", "/v1/sandboxes",
					    .json = pack("{s:s}", "id", "box"), .may_break = true)
				: api_begin("DELETE", BOX, .may_break = true);
		usleep((useconds_t)random_below(&random, 12000));
		server_crash_and_restart();
		api_finish(call);
	}
	api_delete(BOX);
	wait_until(count_box_processes() == 0 && count_matches(state_path("boxes/*")) == 0);
}

E2E(isolation, explains_a_missing_bubblewrap)
{
	setenv("PATH", fixture.home, 1);
	server_start();
	assert_unavailable("apt-get install bubblewrap");
}

E2E(isolation, explains_an_old_bubblewrap)
{
	replace_bubblewrap("echo 'bwrap: Unknown option --perms' >&2; exit 1");
	server_start();
	assert_unavailable("too old");
}

E2E(isolation, passes_on_why_bubblewrap_could_not_mount)
{
	replace_bubblewrap("exec bwrap --ro-bind /no/such/source /source \"$@\"");
	server_start();
	assert_unavailable("/no/such/source");
}
