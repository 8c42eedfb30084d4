#include "tests/support/cli.h"
#include "base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define DETACH_KEY "\x1d"

static int master, slave;
static struct termios original;

static void resize(int rows, int cols)
{
	require(ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = rows, .ws_col = cols}) == 0);
}

static void start_box_and_terminal(void)
{
	server_start();
	box_create();
	master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	require(master >= 0 && unlockpt(master) == 0);
	slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
	require(slave >= 0 && tcgetattr(slave, &original) == 0);
	resize(30, 100);
}

static bool has_original_settings(void)
{
	struct termios now;
	require(tcgetattr(slave, &now) == 0);
	return now.c_lflag == original.c_lflag && now.c_iflag == original.c_iflag &&
	       now.c_oflag == original.c_oflag;
}

static struct program *start_raw(const char *const *argv)
{
	struct program *program = program_start(.argv = argv, .terminal = slave);
	wait_until(!has_original_settings());
	return program;
}

static void type(const char *keys)
{
	require(fd_write_all(master, keys, strlen(keys)) == 0);
}

/* Reads the screen up to and including `part`, if it has come. */
static bool has_shown(const char *part)
{
	static struct buf screen;
	fd_read_all(master, &screen, MIB);
	const char *found = strstr(buf_text(&screen), part);
	if (found != NULL)
		buf_consume(&screen, (size_t)(found - (char *)screen.data) + strlen(part));
	return found != NULL;
}

static struct program *assert_leaves(struct program *program, int exit_code)
{
	assert_exit(program_wait(program), exit_code);
	cr_assert(has_original_settings());
	return program;
}

E2E(cli_terminal, drives_a_shell_through_resize_detach_and_a_server_kill)
{
	start_box_and_terminal();
	use_port(server.port);
	struct program *exec =
		start_raw(SANDBAR("exec", "-t", "--id", "p", "box", "--", "bash", "--norc"));
	type("stty size\r");
	wait_until(has_shown("30 100\r\n"));
	type("until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; echo re''sized\r");
	resize(40, 120);
	wait_until(has_shown("resized"));
	type("sh -c 'echo sle\"\"eping; exec sleep 600'\r");
	wait_until(has_shown("sleeping"));
	type("\x03");
	wait_until(has_shown("^C"));

	server_kill();
	type("word=$((6 * 7)); echo is $word\r");
	server_start_again();
	wait_until(has_shown("is 42"));
	type("word=${word}x\r" DETACH_KEY);
	assert_contains(assert_leaves(exec, 0)->err, "sandbar attach box p");

	resize(50, 90);
	struct program *attach = start_raw(SANDBAR("attach", "box", "p"));
	wait_until(has_shown("is 42"));
	type("until [ \"$(stty size)\" = '50 90' ]; do sleep 0.02; done; echo $word; exit 6\r");
	wait_until(has_shown("42x"));
	assert_leaves(attach, 6);
}

E2E(cli_terminal, is_restored_on_every_way_out)
{
	start_box_and_terminal();
	sandbar_ok("exec", "-dt", "--id", "p", "box", "--", "sleep", "600");
	const int ways[][2] = {{SIGHUP, 255}, {SIGUSR1, 128 + SIGUSR1}, {SIGALRM, 128 + SIGALRM}};
	for (size_t i = 0; i < COUNT(ways); i++) {
		struct program *attach = start_raw(SANDBAR("attach", "box", "p"));
		kill(attach->pid, ways[i][0]);
		assert_leaves(attach, ways[i][1]);
	}
	struct program *attach = start_raw(SANDBAR("attach", "--detach-key", "ctrl-q", "box", "p"));
	type("\x11");
	assert_leaves(attach, 0);

	attach = start_raw(SANDBAR("attach", "box", "p"));
	box_kill();
	assert_contains(assert_leaves(attach, 255)->err, "lost");
}

E2E(cli_terminal, a_watcher_leaves_without_signalling)
{
	start_box_and_terminal();
	const char *command = "echo ready; " GATE("go");
	sandbar_ok("exec", "-dt", "--id", "p", "box", "-c", command);
	struct program *watcher =
		program_start(.argv = SANDBAR("attach", "-n", "box", "p"), .terminal = slave);
	wait_until(has_shown("ready"));
	type("\x03");
	assert_contains(assert_leaves(watcher, 128 + SIGINT)->err, "detached");
	box_open_gate("go");
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
}

E2E(cli_terminal, is_left_alone_unless_asked_for)
{
	start_box_and_terminal();
	assert_leaves(program_start(.argv = SANDBAR("exec", "box", "--", "cat"), .terminal = slave),
		      0);
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "-i", "box", "--", "tr", "a", "b"),
			      .terminal = slave);
	type("aaa\n\x04");
	wait_until(has_shown("bbb"));
	assert_leaves(exec, 0);
	assert_text(sandbar_ok("exec", "-tn", "box", "--", "stty", "size")->out, "24 80\r\n");
}
