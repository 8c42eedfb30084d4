/* sandbar shell, with tmux as the user's terminal. */
#include "tests/support/cli.h"

#include <signal.h>
#include <unistd.h>

#define TMUX "tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket"
#define tmux(...) output_of(program_run(TMUX, __VA_ARGS__))
#define keys(window, ...) tmux("send-keys", "-t", window, __VA_ARGS__)
#define MODES                                                                                      \
	"#{alternate_on}#{keypad_cursor_flag}#{keypad_flag}#{mouse_any_flag}#{mouse_sgr_flag}"     \
	"#{cursor_flag}"
#define USUAL_MODES "000001\n"

static const char *output_of(struct program *program)
{
	return assert_exit(program, 0)->out;
}

/* In the foreground, so that it ends with the test. */
static void start_tmux(void)
{
	server_start();
	use_port(server.port);
	setenv("SANDBAR", binary_path("sandbar"), 1);
	unsetenv("TMUX");
	/* The leak detector hangs if a hangup's SIGCONT cancels its stopping of the threads. */
	setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
	program_start(.argv = LIST(TMUX, "-D"));
	wait_until(program_run(TMUX, "-N", "show", "-s")->exit_code == 0);
}

static const char *shown(const char *window)
{
	return tmux("capture-pane", "-p", "-t", window);
}

static void wait_shown(const char *window, const char *part)
{
	const char *screen = NULL;
	for (int64_t since = clock_steady_ms(); strstr(screen = shown(window), part) == NULL;)
		wait_pause(HERE, text("\"%s\" in\n%s", part, screen), since);
}

static const char *property(const char *window, const char *format)
{
	return tmux("display", "-p", "-t", window, format);
}

static void enter(const char *window, const char *line)
{
	keys(window, line, "Enter");
}

/* Runs the command in a new window, and then tells its status and whether the terminal's settings
 * are as they were. */
static void open_window(const char *window, const char *cols, const char *arguments)
{
	tmux("new-session", "-d", "-s", window, "-x", cols, "-y", "20", "sh", "-c",
	     text("echo earlier; was=$(stty -g); sh -c 'echo $$ > %s.pid; exec \"$SANDBAR\" %s';"
		  "status=$?; [ \"$(stty -g)\" = \"$was\" ] && echo \"restored $status.\"; exec "
		  "cat",
		  window, arguments));
}

static void open_shell(const char *window, const char *arguments)
{
	open_window(window, "80", arguments);
	wait_shown(window, "$");
}

static void signal_client(const char *window, int number)
{
	pid_t pid = (pid_t)strtol(file_text(text("%s.pid", window)), NULL, 10);
	require(pid > 1 && kill(pid, number) == 0);
}

static void detach(const char *window)
{
	keys(window, "C-]");
	wait_shown(window, "restored 0.");
}

E2E(cli_shell, has_job_control_and_follows_the_window)
{
	start_tmux();
	open_shell("one", "shell");
	assert_status(api_get("/v1/sandboxes/default/processes/shell.1"), 200);
	enter("one", "sh -c 'echo wait\"\"ing; read word; echo got $word'");
	wait_shown("one", "waiting");
	keys("one", "C-z");
	wait_shown("one", "Stopped");
	enter("one", "fg");
	/* Not Enter: until bash has restored the terminal, that stays a carriage return. */
	keys("one", "it");
	keys("one", "C-j");
	wait_shown("one", "got it");
	enter("one", "until [ \"$(stty size)\" = '15 70' ]; do sleep 0.02; done; exit 7");
	tmux("resize-window", "-t", "one", "-x", "70", "-y", "15");
	wait_shown("one", "restored 7.");

	open_shell("two", "shell");
	assert_status(api_get("/v1/sandboxes/default/processes/shell.2"), 200);
}

E2E(cli_shell, is_found_again_by_name_and_repainted_without_its_history)
{
	start_tmux();
	box_create();
	open_shell("one", "shell box");
	enter("one", "word=first; seq 100000");
	wait_shown("one", "100000\n");
	wait_shown("one", "99999\n");
	detach("one");
	wait_shown("one", "to come back: sandbar shell box");

	open_shell("named", "shell box --name other");
	enter("named", "echo \"<$word>\"");
	wait_shown("named", "<>");

	open_shell("two", "shell box");
	wait_shown("two", "99999\n");
	const char *history = tmux("capture-pane", "-p", "-S", "-", "-t", "two");
	assert_contains(history, "earlier");
	require(strstr(history, "99900") == NULL);
	enter("two", "echo \"<$word>\"");
	wait_shown("two", "<first>");

	open_shell("new", "shell box --new");
	enter("new", "echo \"<$word>\"");
	wait_shown("new", "<>");
}

E2E(cli_shell, a_second_client_sees_the_same_editor_and_each_leaves_cleanly)
{
	start_tmux();
	box_create();
	open_shell("one", "shell box");
	enter("one", "vi -u NONE -N -c 'set mouse=a ttymouse=sgr hlsearch' notes");
	wait_shown("one", "\n~\n");
	keys("one", "ihello 日本", "Escape", "/hello", "Enter");
	wait_until(strstr(tmux("capture-pane", "-ep", "-t", "one"), "mhello") != NULL);

	const char *const others[][2] = {{"two", "shell box"}, {"three", "attach box shell.1"}};
	for (size_t i = 0; i < COUNT(others); i++) {
		const char *window = others[i][0];
		open_window(window, "80", others[i][1]);
		wait_until(strcmp(property(window, MODES " #{cursor_x} #{cursor_y}"),
				  "111111 0 0\n") == 0);
		wait_until(strcmp(shown(window), shown("one")) == 0);
		assert_contains(tmux("capture-pane", "-ep", "-t", window), "mhello");
	}
	signal_client("one", SIGTERM);
	wait_shown("one", "restored 143.");
	assert_text(property("one", MODES), USUAL_MODES);
	keys("three", "\033[27;5;93~");
	wait_shown("three", "restored 0.");
	assert_text(property("three", MODES), USUAL_MODES);

	open_window("narrow", "50", "shell box");
	wait_shown("narrow", "hello");
	assert_number(int_of(api_get(PROCESS("shell.1") "/screen"), "cols"), 50);
	signal_client("narrow", SIGUSR1);
	wait_shown("narrow", text("restored %d.", 128 + SIGUSR1));
	assert_text(property("narrow", MODES), USUAL_MODES);

	enter("two", ":wq");
	wait_shown("two", "vi -u NONE");
	assert_text(box_output("cat notes"), "hello 日本\n");
	wait_until(keys("two", "Enter") &&
		   int_of(api_get(PROCESS("shell.1") "/screen"), "cols") == 80);
}

E2E(cli_shell, no_key_is_lost_or_doubled_by_cut_connections_and_killed_servers)
{
	start_tmux();
	box_create();
	/* A relay that cuts each connection after a few hundred more bytes. */
	struct program *relay =
		program_start(.argv = LIST("node", source_path("tests/e2e/terminal/relay.mjs"),
					   text("%d", server.port)));
	wait_for_output(relay, "\n");
	use_port((int)strtol(program_output(relay), NULL, 10));
	tmux("setenv", "-g", "SANDBAR_URL", getenv("SANDBAR_URL"));
	open_shell("one", "shell box");
	enter("one", "echo rea''dy; cat > typed");
	wait_shown("one", "ready");
	const char *typed = "";
	for (int i = 0; i < 60; i++) {
		if (i % 30 == 10)
			server_kill();
		if (i % 30 == 20)
			server_start_again();
		keys("one", text("k%d.", i));
		typed = text("%sk%d.", typed, i);
	}
	keys("one", "Enter", "C-d");
	wait_until(strchr(file_text(box_path("workspace/typed")), '\n') != NULL);
	assert_text(file_text(box_path("workspace/typed")), text("%s\n", typed));
	wait_shown("one", "k59.");
	const char *screen = tmux("capture-pane", "-Jp", "-t", "one");
	for (int i = 0; i < 60; i++) {
		const char *echo = strstr(screen, text("k%d.", i));
		require(echo != NULL && strstr(echo + 1, text("k%d.", i)) == NULL, "%s", screen);
	}
	assert_contains(program_output(relay), "cut");
}

E2E(cli_shell, says_what_is_wrong)
{
	start_tmux();
	assert_contains(assert_exit(sandbar("shell"), 2)->err, "needs a terminal");
	open_window("missing", "200", "shell nowhere");
	wait_shown("missing", "restored 255.");
	wait_shown("missing", "nowhere");

	box_create();
	open_shell("one", "shell box");
	box_kill();
	wait_shown("one", "restored 255.");
	wait_shown("one", "was lost");
	open_shell("two", "shell box");
	server_kill();
	keys("two", "abc");
	detach("two");
	wait_shown("two", "the last 3 bytes");
}
