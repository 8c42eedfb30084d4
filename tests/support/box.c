#include "tests/support/box.h"

#include "tests/support/fixture.h"
#include "tests/support/janitor.h"
#include "tests/support/wait.h"

#include <signal.h>

static const char *directory;

struct reply *sandbox_create(const char *id)
{
	return assert_status(api_post("/v1/sandboxes", "{s:s}", "id", id), 201);
}

struct reply *box_create(void)
{
	struct reply *sandbox = sandbox_create("box");
	directory = state_path(text("boxes/%s", text_of(sandbox, "uid")));
	return sandbox;
}

struct reply *sandbox_run(const char *sandbox, const char *command)
{
	struct reply *process = api_post(text("/v1/sandboxes/%s/processes", sandbox), "{s:s, s:i}",
					 "command", command, "wait_ms", PATIENCE_MS);
	assert_status(process, 201);
	require(strcmp(text_of(process, "state"), "exited") == 0, "%.2000s", process->text);
	return process;
}

struct reply *box_run(const char *command)
{
	return sandbox_run("box", command);
}

struct reply *box_start(const char *id, const char *command)
{
	return box_start_with("{s:s, s:s}", "id", id, "command", command);
}

struct reply *box_wait(const char *id)
{
	struct reply *process = api_get(PROCESS("%s") "?wait_ms=%d", id, PATIENCE_MS);
	assert_status(process, 200);
	require(json_is_string(json_of(process, "ended_at")), "%.2000s", process->text);
	return process;
}

const char *box_output(const char *command)
{
	struct reply *process = box_run(command);
	require(int_of(process, "exit_code") == 0, "%.2000s", process->text);
	return text_of(process, "stdout");
}

void box_wait_output(const char *id, const char *part)
{
	for (int64_t since = clock_steady_ms();;) {
		struct reply *log = assert_status(api_get(PROCESS("%s") "/output", id), 200);
		if (memmem(log->text, log->body.length, part, strlen(part)) != NULL)
			return;
		wait_pause(HERE, text("\"%s\" in \"%.2000s\"", part, log->text), since);
	}
}

const char *box_path(const char *relative)
{
	require(directory != NULL, "call box_create first");
	return text("%s/%s", directory, relative);
}

void box_open_gate(const char *name)
{
	file_create(box_path(text("workspace/%s", name)), "", 0);
}

pid_t box_guest_pid(void)
{
	pid_t pid = (pid_t)strtol(file_text(box_path("pid")), NULL, 10);
	require(pid > 1);
	return pid;
}

void box_kill(void)
{
	require(kill(box_guest_pid(), SIGKILL) == 0);
	wait_until(signal_processes_of(directory, 0) == 0);
}
