/* Terminals through the tools: keys and screens. */
#include "tests/e2e/mcp/client.h"

#define start_terminal(command, until)                                                             \
	tool("shell", "{s:s, s:s, s:b, s:s}", "name", "p", "command", command, "tty", true,        \
	     "until", until)
#define press(keys, until)                                                                         \
	tool("send_input", "{s:s, s:s, s:s}", "process", "p", "keys", keys, "until", until)

E2E(mcp_terminal, answers_a_prompt_and_is_interrupted)
{
	server_start();
	const char *prompt = start_terminal(
		"read -rp 'name? ' name; echo \"hi $name $(stty size)\"; exec sleep 99", "name\\?");
	assert_contains(prompt,
			"Screen of 40 rows and 120 columns, cursor at row 1, column 7:\nname?\n");
	const char *greeting = tool("send_input", "{s:s, s:s, s:s, s:s}", "process", "p", "text",
				    "youu", "keys", "Backspace enter", "until", "^hi .* 120$");
	assert_text(after_line(greeting, "Screen of"), "name? you\nhi you 40 120\n");
	assert_contains(tool_error("send_input", "{s:s, s:s, s:s}", "process", "p", "text", "lost",
				   "keys", "Enter quit"),
			"nothing was sent: there is no key \"quit\"");
	const char *end = tool("send_input", "{s:s, s:s, s:i}", "process", "p", "keys", "Ctrl-C",
			       "wait_ms", PATIENCE_MS);
	assert_starts(end, "Exit code 130");
	assert_text(after_line(end, "Output"), "^C");
}

E2E(mcp_terminal, cursor_keys_are_those_that_the_program_asked_for)
{
	server_start();
	start_terminal(
		"stty -icanon -echo; echo ready; read -rN3 a; printf '\\e[?1h'; echo one ${a:1}; "
		"read -rN3 b; echo two ${b:1}; sleep 99",
		"ready");
	press("Up", "one");
	assert_text(after_line(press("Up", "two"), "Screen of"), "ready\none [A\ntwo OA\n");
}

E2E(mcp_terminal, screen_waits_for_what_is_drawn)
{
	server_start();
	start_terminal(
		"seq 100; echo ready; " GATE("go") "; printf '\\e[2J\\e[2;4Hb\\e[2;1Ha'; sleep 99",
		"ready");
	const char *full =
		tool("screen", "{s:s, s:s, s:i}", "process", "p", "until", "^a  b$", "wait_ms", 50);
	assert_contains(full, "The pattern did not appear.");
	assert_starts(after_line(follow_suggestion(full, "scrolled off: "), "Output"), "1\n2\n");

	json_t *request =
		tool_request("screen", pack("{s:s, s:s}", "process", "p", "until", "^a  b$"));
	struct api_call *waiting = api_begin("POST", "/mcp", .json = request);
	shell("touch go");
	assert_text(tool_text(api_finish(waiting), false),
		    "Still running. Process p.\nThe pattern is on the screen.\n"
		    "Screen of 40 rows and 120 columns, cursor at row 2, column 2:\n\na  b\n");
	tool("kill", "{s:s}", "process", "p");
	assert_contains(tool("screen", "{s:s, s:s}", "process", "p", "until", "never"), "\na  b\n");
}

E2E(mcp_terminal, pipe_takes_only_keys_that_are_text)
{
	server_start();
	assert_starts(
		tool("shell", "{s:s, s:s, s:b}", "name", "p", "command", "cat", "stdin", true),
		"Still running.");
	assert_text(after_line(press("y Enter", "y"), "Output"), "y\n");
	assert_contains(tool_error("send_input", "{s:s, s:s}", "process", "p", "keys", "Ctrl-C"),
			"kill with signal INT");
	assert_contains(tool_error("screen", "{s:s}", "process", "p"), "no terminal");
	assert_contains(tool_error("send_input", "{s:s}", "process", "p"), "give text, keys");
}

E2E(mcp_terminal, warns_of_a_line_that_the_terminal_cuts)
{
	server_start();
	start_terminal("stty -echo; echo ready; while read -r line; do echo got ${#line}; done",
		       "ready");
	const char *fits = tool("send_input", "{s:s, s:s, s:s}", "process", "p", "text",
				text("a\n%s\n", text_repeat("x", 4095)), "until", "got 4095");
	assert_contains(fits, "The input was sent.\nThe pattern matched");
	const char *cut = tool("send_input", "{s:s, s:s, s:s}", "process", "p", "text",
			       text("a\n%s\n", text_repeat("x", 4096)), "until", "got 4095");
	assert_contains(cut, "drops what a line has over 4095 bytes");
	assert_contains(cut, "The pattern matched");
}
