/* A terminal's screen, and attaching with a repaint. */
#include "tests/support/e2e.h"

#include <signal.h>

#define SCREEN PROCESS("p") "/screen"

static void start_terminal(const char *id, int rows, int cols, const char *command)
{
	box_start_with("{s:s, s:{s:i, s:i}, s:s}", "id", id, "tty", "rows", rows, "cols", cols,
		       "command", command);
}

static void start(int rows, int cols, const char *command)
{
	server_start();
	box_create();
	start_terminal("p", rows, cols, command);
}

static struct reply *screen(void)
{
	return assert_status(api_get(SCREEN "?repaint=true"), 200);
}

static struct reply *screen_with(const char *part)
{
	struct reply *reply = NULL;
	wait_until(strstr(text_of_json(json_of(reply = screen(), "lines")), part) != NULL);
	return reply;
}

static void type(const char *keys)
{
	assert_status(api("POST", PROCESS("p") "/input", .body = keys), 200);
}

static void resize(int rows, int cols)
{
	assert_status(api_post(PROCESS("p") "/resize", "{s:i, s:i}", "rows", rows, "cols", cols),
		      204);
}

E2E(screen, shows_what_a_person_sees)
{
	start(3, 10, "printf 'gone\\n10%%\\r\\e[31m99%%\\e[m\\n日本 e\\xcc\\x81\\n\\xff>\\e[?25l'");
	int64_t size = int_of(box_wait("p"), "output_bytes");
	struct reply *reply = assert_status(api_get(SCREEN), 200);
	assert_text(text_of(reply, "lines.0"), "99%");
	assert_text(text_of(reply, "lines.1"), "日本 e\xcc\x81");
	assert_text(text_of(reply, "lines.2"), "\xef\xbf\xbd>");
	assert_number(int_of(reply, "cursor.row"), 2);
	assert_number(int_of(reply, "cursor.col"), 2);
	assert_number(int_of(reply, "offset"), size);
	require(!bool_of(reply, "cursor.visible") && json_of(reply, "repaint") == NULL);

	box_start("piped", "true");
	assert_error(api_get(PROCESS("piped") "/screen"), 409, "conflict", "no terminal");
	assert_error(api_get(PROCESS("none") "/screen"), 404, "not_found", "none");
}

E2E(screen, replays_each_resize_at_its_offset)
{
	start(5, 4, "stty -echo; printf abcdef; read; printf '\\nghijklmn'; read");
	screen_with("ef");
	resize(4, 8);
	assert_number(int_of(screen(), "cols"), 8);
	type("\r");
	const char *lines = text_of_json(json_of(screen_with("mn"), "lines"));
	assert_text(lines, text_of_json(pack("[ssss]", "abcd", "ef", "ghijklmn", "")));
	server_crash_and_restart();
	assert_text(text_of_json(json_of(screen(), "lines")), lines);
	resize(2, 3);
	assert_text(text_of_json(json_of(screen(), "lines")),
		    text_of_json(pack("[ss]", "ef", "ghi")));
}

E2E(screen, keeps_a_frame_and_modes_from_long_ago)
{
	start(5, 20,
	      "seq 300000; printf 'prompt\\e[?1049h\\e[?1h\\e[?2004h\\e[3;1Hframe';"
	      "yes $'\\e[1;9Htick' | tr -d '\\n' | head -c 1500000; printf '\\e[1;9Hdone'");
	wait_until(json_is_integer(json_of(api_get(PROCESS("p")), "exit_code")));
	struct reply *reply = screen();
	assert_text(text_of(reply, "lines.0"), "        done");
	assert_text(text_of(reply, "lines.2"), "frame");
	const char *parts[] = {"300000", "prompt", "\033[?1049h", "\033[?1h", "\033[?2004h"};
	for (size_t i = 0; i < COUNT(parts); i++)
		assert_contains(text_of(reply, "repaint"), parts[i]);
}

E2E(screen, goes_on_past_a_gap)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "64K");
	box_create();
	start_terminal(
		"p", 3, 20,
		"printf '\\e[?1049h\\e[3;1Hframe';"
		"yes $'\\e[1;9Htick' | tr -d '\\n' | head -c 4000000; printf '\\e[1;9Hdone'");
	box_wait("p");
	wait_until(json_of(api_get(PROCESS("p")), "gaps.0") != NULL);
	struct reply *reply = screen();
	assert_text(text_of(reply, "lines.0"), "        done");
	assert_text(text_of(reply, "lines.2"), "frame");
}

E2E(screen, attach_repaints_and_continues_before_an_unfinished_sequence)
{
	start(3, 20, "printf '\\e[1;32mok\\e[3'; " GATE("go") "; printf '1mred'");
	box_wait_output("p", "ok\033[3");
	struct ws *ws = ws_open(PROCESS("p") "/attach?repaint=true&writer=w");
	assert_text(ws_receive(ws), "hello");
	assert_number(json_get_int(ws->json, "offset", -1), 9);
	assert_text(ws_receive(ws), "repaint");
	assert_number(json_get_int(ws->json, "offset", -1), 9);
	assert_number(json_get_int(ws->json, "cols", -1), 20);
	assert_contains(json_get_text(ws->json, "data", ""), "\033[0;1;32mok");
	box_open_gate("go");
	auto_buf struct buf output = {0};
	ws_receive_until(ws, "end", &output);
	assert_text(buf_text(&output), "\033[31mred");
	assert_text(text_of(screen(), "lines.0"), "okred");
}

static pid_t renderer_pid(void)
{
	const char *parent = text("%d", server.pid);
	return (pid_t)strtol(program_run("pgrep", "-P", parent, "-f", "render-screen")->out, NULL,
			     10);
}

E2E(screen, a_renderer_that_dies_costs_one_call)
{
	/* Each form feed scrolls a million cells. */
	start(1000, 1000, "head -c 200000 /dev/zero | tr '\\0' '\\f'; echo end; read; echo later");
	box_wait_output("p", "end");
	struct api_call *slow = api_begin("GET", SCREEN);
	pid_t renderer = 0;
	wait_until(api_get("/healthz")->status == 200 && (renderer = renderer_pid()) > 0);
	wait_until(strstr(file_text(text("/proc/%d/status", renderer)), "Seccomp:\t2") != NULL);
	kill(renderer, SIGSEGV);
	assert_error(api_finish(slow), 500, "internal", "could not be drawn");
	resize(5, 20);
	type("\r");
	screen_with("later");
}
