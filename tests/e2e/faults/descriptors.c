/* The server or the guest has no descriptor left, or only a few. */
#include "base/fd.h"
#include "base/spawn.h"
#include "tests/e2e/faults/faults.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#define BYTES MIB
#define OTHER "/v1/sandboxes/other"

/* The limit is on a descriptor's number. */
static void leave_server(int spare)
{
	struct stat status;
	rlim_t limit = 0;
	while (spare > 0)
		spare -= lstat(text("/proc/%d/fd/%d", server.pid, (int)limit++), &status) < 0;
	set_limit(server.pid, RLIMIT_NOFILE, limit);
}

static void start_with_work(void)
{
	server_start();
	box_create();
	box_create_known(BYTES);
	box_start("p", "{ head -c 1K; " GATE("go") "; cat; } <known");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == KIB);
}

static size_t refusals;

/* Returns whether it was done. If not, the reply must say why. */
static bool is_done(struct reply *reply)
{
	if (reply->status / 100 == 2)
		return true;
	assert_error(reply, 503, "unavailable", "Too many open files");
	refusals++;
	return false;
}

static struct reply *try_to_run(const char *sandbox, const json_t *more)
{
	json_t *start = pack("{s:s, s:i}", "command", "echo ran", "wait_ms", PATIENCE_MS);
	json_object_update(start, (json_t *)more);
	return api("POST", text("%s/processes", sandbox), .json = start);
}

E2E(descriptors, a_server_with_none_goes_on_with_what_it_has)
{
	start_with_work();
	struct ws *attached = ws_open(PROCESS("p") "/attach");
	set_limit(server.pid, RLIMIT_NOFILE, 3);
	struct api_call *late = api_begin("GET", BOX);
	wait_until(strstr(server_log(), "accept_failed") != NULL);
	assert_no_spin(server.pid);
	box_open_gate("go");
	auto_buf struct buf output = {0};
	ws_receive_until(attached, "exit", &output);
	assert_number(output.length, BYTES);

	set_limit(server.pid, RLIMIT_NOFILE, RLIM_INFINITY);
	assert_status(api_finish(late), 200);
	assert_whole_log("p", BYTES);
	assert_journal_intact();
}

/* With one more each time, so that it runs out at each step in turn. */
static void try_until_done(struct reply *(*attempt)(void))
{
	for (int spare = 1;; spare++) {
		require(spare < 64);
		leave_server(spare);
		struct reply *reply = attempt();
		set_limit(server.pid, RLIMIT_NOFILE, RLIM_INFINITY);
		if (is_done(reply))
			return;
		wait_until(strstr(api_get("/v1/sandboxes")->text, "deleting") == NULL);
	}
}

static struct reply *create_other(void)
{
	return api_post("/v1/sandboxes", "{s:s}", "id", "other");
}

static struct reply *run_in_other(void)
{
	return try_to_run(OTHER, NULL);
}

static struct reply *snapshot_box(void)
{
	return api_post(BOX "/snapshots", "{}");
}

static struct reply *draw_screen(void)
{
	return api_get(PROCESS("terminal") "/screen");
}

E2E(descriptors, a_server_with_few_refuses_by_name_and_harms_no_work)
{
	start_with_work();
	box_start_with("{s:s, s:s, s:{s:i, s:i}}", "id", "terminal", "command", "echo drawn; cat",
		       "tty", "rows", 24, "cols", 80);
	box_wait_output("terminal", "drawn");
	try_until_done(create_other);
	sandbox_run("other", "echo kept >file");
	assert_status(api_post(OTHER "/suspend", "{s:s}", "mode", "disk"), 200);
	try_until_done(run_in_other);
	assert_text(text_of(sandbox_run("other", "cat file"), "stdout"), "kept\n");
	try_until_done(snapshot_box);
	try_until_done(draw_screen);

	/* A delete that is refused goes on by itself. */
	leave_server(1);
	is_done(api_delete(OTHER));
	set_limit(server.pid, RLIMIT_NOFILE, RLIM_INFINITY);
	wait_until(api_get(OTHER)->status == 404);
	require(refusals > 0);
	box_open_gate("go");
	assert_whole_log("p", BYTES);
}

E2E(descriptors, a_guest_with_none_waits_to_accept_a_new_server)
{
	start_with_work();
	server_kill();
	set_limit(box_guest_pid(), RLIMIT_NOFILE, 3);
	server_start_again();
	box_open_gate("go");
	struct api_call *waiting = api_begin("GET", BOX "/files/stat?path=known");
	assert_no_spin(box_guest_pid());
	set_limit(box_guest_pid(), RLIMIT_NOFILE, RLIM_INFINITY);
	assert_status(api_finish(waiting), 200);
	assert_whole_log("p", BYTES);
}

E2E(descriptors, so_does_the_holder_of_a_serial_line)
{
	const struct sockaddr_un address = {AF_UNIX, "link"};
	auto_fd int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
		listen(listener, 1) == 0);
	auto_fd int go = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	struct error err;
	pid_t holder =
		spawn(&(struct spawn){.argv = LIST(binary_path("sandbar-guest"), "--hold", "sh",
						   "-c", "timeout 99 grep -aq hello; : >heard"),
				      .fds = (int[]){go, -1, -1, listener},
				      .fd_count = 4},
		      &err);
	require(holder > 0);
	assert_no_spin(holder);
	set_limit(holder, RLIMIT_NOFILE, 3);
	auto_fd int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(connect(link, (const struct sockaddr *)&address, sizeof address) == 0 &&
		fd_write_all(link, "hello\n", strlen("hello\n")) == 0);
	assert_no_spin(holder);
	set_limit(holder, RLIMIT_NOFILE, RLIM_INFINITY);
	wait_until(waitpid(holder, NULL, WNOHANG) == holder);
	require(access("heard", F_OK) == 0);
}

/* A process that cannot be started says so in its log. */
static bool has_run(const json_t *more)
{
	struct reply *process = assert_status(try_to_run(BOX, more), 201);
	if (strcmp(text_of(process, "reason"), "exit") == 0) {
		assert_contains(text_of(process, "stdout"), "ran");
		return true;
	}
	assert_text(text_of(process, "reason"), "spawn_failed");
	assert_contains(process->text, "Too many open files");
	return false;
}

E2E(descriptors, a_guest_with_few_refuses_by_name_and_harms_no_work)
{
	start_with_work();
	bool has_enough = false;
	for (rlim_t limit = 3; !has_enough; limit++) {
		require(limit < 64);
		set_limit(box_guest_pid(), RLIMIT_NOFILE, limit);
		has_enough = has_run(NULL);
		has_enough &= has_run(pack("{s:s}", "session", "s"));
		has_enough &= has_run(pack("{s:{s:i, s:i}}", "tty", "rows", 24, "cols", 80));
		has_enough &= is_done(api("PUT", BOX "/files?path=a", .body = "a"));
		has_enough &= is_done(api_get(BOX "/files/list"));
		is_done(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "CONT"));
	}
	require(refusals > 0);
	set_limit(box_guest_pid(), RLIMIT_NOFILE, 3);
	box_open_gate("go");
	assert_whole_log("p", BYTES);
}
