#include "base/unix_socket.h"
#include "tests/e2e/guest/speaker.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DONE "{\"result\":{}}"
/* Long enough for a loop that still runs to show it. */
#define WATCH_MS 150

static const char *call(struct raw *link, const char *method, const char *args)
{
	static uint32_t channel = FIRST;
	require(guest_send_text(link, LINK_CALL, ++channel,
				text("{\"method\":\"%s\",\"args\":%s}", method, args)));
	require(guest_send_text(link, LINK_EOF, channel, ""));
	return guest_receive(link, LINK_RESULT, channel);
}

static struct raw *with_open_window(struct raw *link)
{
	const uint8_t plenty[8] = {1};
	require(guest_send_bytes(link, LINK_WINDOW, 0, plenty, sizeof plenty));
	return link;
}

static struct raw *take_over(void)
{
	server_stop();
	return with_open_window(guest_greet());
}

static int64_t ticks(void)
{
	struct stat status;
	return stat(box_path("workspace/ticks"), &status) == 0 ? status.st_size : 0;
}

static void assert_still(void)
{
	int64_t before = ticks();
	poll(NULL, 0, WATCH_MS);
	assert_number(ticks(), before);
}

static void assert_moving(void)
{
	int64_t before = ticks();
	wait_until(ticks() > before);
}

static void boot_with(const char *command)
{
	server_start();
	box_create();
	box_start("p", command);
	wait_until(ticks() > 0);
}

#define TICKER "while echo >>ticks; do sleep 0.01; done"

E2E(freeze, stops_orphans_and_racing_forks)
{
	boot_with("setsid sh -c '" TICKER "' & "
		  "echo 'echo >>ticks; [ -e end ] || setsid sh hop &' >hop; sh hop");
	struct raw *link = take_over();
	for (int i = 0; i < 4; i++) {
		assert_text(call(link, "freeze", i % 2 ? "{\"sync\":true}" : "{}"), DONE);
		assert_text(call(link, "freeze", "{}"), DONE);
		assert_still();
		assert_text(call(link, "thaw", "{}"), DONE);
		assert_moving();
	}
	box_open_gate("end");
	assert_text(call(link, "thaw", "{}"), DONE);
}

E2E(freeze, does_not_wait_for_ever_for_a_vfork_parent)
{
	boot_with(text("exec perl -e 'syscall(%d, %d, 0, 0, 0, 0) or system q(" TICKER ")'",
		       SYS_clone, CLONE_VFORK | SIGCHLD));
	assert_text(call(take_over(), "freeze", "{}"), DONE);
	assert_still();
}

E2E(freeze, a_mere_subreaper_stops_only_its_own)
{
	boot_with("echo >ticks");
	server_stop();
	box_kill();
	/* They may belong to a uid of the sandbox's own. */
	require(unlink(box_path("workspace/ticks")) == 0 &&
		chmod(box_path("workspace"), 0777) == 0);
	const char *script = "while echo >>others; do sleep 0.01; done & "
			     "\"$0\" --listen-path ../link --spool-directory . --spool-bytes 0";
	struct program *outer =
		program_start(.argv = LIST("bwrap", "--unshare-all", "--die-with-parent", "--bind",
					   "/", "/", "--proc", "/proc", "--dev", "/dev", "--chdir",
					   box_path("workspace"), "sh", "-c", script,
					   binary_path("sandbar-guest")));
	struct error err;
	int probe;
	wait_until((probe = unix_connect(box_path("link"), &err)) >= 0);
	close(probe);
	struct raw *link = with_open_window(guest_greet());
	require(guest_send_text(link, LINK_START, 1,
				"{\"id\":\"p\",\"command\":\"setsid sh -c '" TICKER "' &\"}"));
	assert_moving();
	assert_text(call(link, "freeze", "{}"), DONE);
	assert_still();
	require(truncate(box_path("workspace/others"), 0) == 0);
	wait_until(file_text(box_path("workspace/others"))[0] != '\0');
	assert_text(call(link, "thaw", "{}"), DONE);
	assert_moving();
	kill(outer->pid, SIGKILL);
	program_wait(outer);
}

E2E(freeze, outlasts_its_connection_only_with_keep)
{
	boot_with(TICKER);
	struct raw *link = take_over();
	assert_text(call(link, "freeze", "{}"), DONE);
	raw_close(link);
	assert_moving();

	link = with_open_window(guest_greet());
	assert_text(call(link, "freeze", "{\"keep\":true}"), DONE);
	assert_text(call(link, "freeze", "{}"), DONE);
	raw_close(link);
	raw_close(guest_connect());
	assert_still();
	guest_greet();
	assert_moving();
}

E2E(freeze, answers_after_the_output_was_sent)
{
	boot_with("echo >ticks; " GATE("go") "; echo last words; " TICKER);
	server_stop();
	box_open_gate("go");
	assert_moving();
	struct raw *link = guest_greet();
	guest_whole_call(link, THIRD + 100, pack("{s:s}", "method", "freeze"), "");
	require(!wait_for_fd(link->fd, POLLIN, 2 * WATCH_MS), "it answered with the window shut");
	with_open_window(link);
	const char *result = DONE;
	struct buf *input = &link->input;
	while (memmem(input->data, input->length, result, strlen(result)) == NULL)
		require(raw_fill(link, input->length + 1));
	const void *words = memmem(input->data, input->length, "last words", strlen("last words"));
	require(words != NULL &&
		words < memmem(input->data, input->length, result, strlen(result)));
}

E2E(freeze, is_not_noticed_by_job_control)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:[s, s, s], s:{s:i, s:i}, s:s}", "id", "p", "argv", "bash", "--norc",
		       "-i", "tty", "rows", 24, "cols", 200, "input",
		       "sleep 600 & kill -STOP $!; wait $!; "
		       "sh -c 'until [ -e go ]; do echo >>ticks; sleep 0.01; done; exit 7'; "
		       "echo status $? of $(jobs -s | wc -l) $(cut -d' ' -f3 /proc/$!/stat).; "
		       "kill -9 $!; exit\n");
	assert_moving();
	struct raw *link = take_over();
	for (int i = 0; i < 30; i++) {
		assert_text(call(link, "freeze", "{}"), DONE);
		assert_text(call(link, "thaw", "{}"), DONE);
	}
	box_open_gate("go");
	server_start_again();
	box_wait_output("p", ".\r\n");
	assert_contains(text_of(api_get(PROCESS("p") "?wait_ms=1"), "stdout"), "status 7 of 1 T.");
}

E2E(freeze, pauses_timeouts)
{
	const int timeout_ms = 2000;
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:i}", "id", "p", "command", TICKER, "timeout_ms", timeout_ms);
	struct raw *link = take_over();
	assert_text(call(link, "freeze", "{}"), DONE);
	poll(NULL, 0, timeout_ms);
	assert_text(call(link, "thaw", "{}"), DONE);
	assert_moving();
	server_start_again();
	assert_text(text_of(box_wait("p"), "reason"), "timeout");
}

E2E(freeze, pauses_a_change_of_files)
{
	boot_with("echo >ticks");
	struct raw *link = take_over();
	const uint32_t writing = THIRD + 100;
	guest_open_call(link, writing,
			pack("{s:s, s:{s:s}}", "method", "file_write", "args", "path", "f"),
			"content");
	assert_text(call(link, "freeze", "{}"), DONE);
	require(guest_send_text(link, LINK_EOF, writing, ""));
	require(!wait_for_fd(link->fd, POLLIN, WATCH_MS), "the write went on");
	assert_text(call(link, "thaw", "{}"), DONE);
	assert_contains(guest_receive(link, LINK_RESULT, writing), "\"result\"");
	assert_text(file_text(box_path("workspace/f")), "content");
}

static bool is_idle(struct raw *link)
{
	return strcmp(call(link, "idle", "{}"), "{\"result\":{\"idle\":true}}") == 0;
}

E2E(freeze, idle_means_nothing_would_be_lost)
{
	static const char *const cases[][2] = {
		{"kill -9 $PPID; setsid sh -c '" GATE("go") "' >/dev/null 2>&1 &", ">go"},
		{"echo >/dev/shm/file", "rm /dev/shm/file"},
		{"mkdir /dev/shm/directory", "rmdir /dev/shm/directory"},
		{"echo >/dev/file", "rm /dev/file"},
		{"ipcmk -Q", "ipcrm -a"},
	};
	boot_with("echo >ticks; echo >/tmp/file");
	for (size_t i = 0; i < COUNT(cases); i++) {
		box_output(cases[i][0]);
		struct raw *link = take_over();
		require(!is_idle(link), "idle after %s", cases[i][0]);
		server_start_again();
		box_output(cases[i][1]);
		link = take_over();
		wait_until(is_idle(link));
		server_start_again();
	}
}
