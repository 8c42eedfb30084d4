/* The tools read_file, write_file and edit_file. */
#include "tests/e2e/mcp/client.h"

#define read_file(path) tool("read_file", "{s:s}", "path", path)
#define read_file_error(path) tool_error("read_file", "{s:s}", "path", path)

/* `bytes` is a format for the shell's printf. */
static const char *read_bytes(const char *bytes)
{
	shell(text("printf '%s' >f", bytes));
	return read_file("f");
}

E2E(mcp_files, writes_and_reads_back)
{
	server_start();
	const char *path = "new dir/é \"q\".txt";
	assert_contains(tool("write_file", "{s:s, s:s}", "path", path, "content", "a\n\n\tü\n"),
			"Wrote 7 bytes to ");
	assert_text(read_file(path), "Lines 1-3 of 3.\n1\ta\n2\t\n3\t\tü\n");
	const char *middle =
		tool("read_file", "{s:s, s:i, s:i}", "path", path, "offset", 2, "limit", 1);
	assert_text(after_line(middle, "Lines 2-2 of 3."), "2\t\n");
	assert_text(follow_suggestion(middle, "For more: "), "Lines 3-3 of 3.\n3\t\tü\n");
	assert_contains(tool_error("read_file", "{s:s, s:i}", "path", path, "offset", 4),
			"the last line is 3");

	tool("write_file", "{s:s, s:s}", "path", path, "content", "");
	assert_text(read_file(path), "The file is empty.");
	tool("write_file", "{s:s, s:s}", "path", "big", "content",
	     text_repeat("0123456789", 500000));
	assert_text(after_line(shell("wc -c <big"), "Output"), "5000000\n");
	assert_contains(read_file_error("missing"), "missing");
	assert_contains(read_file_error("new dir"), "directory");
	assert_contains(tool_error("write_file", "{s:s, s:s}", "path", "/usr/x", "content", "x"),
			"/usr");
}

E2E(mcp_files, shows_files_as_people_save_them)
{
	server_start();
	assert_text(read_bytes("a\\r\\nb\\r\\n"),
		    "Lines 1-2 of 2. Lines end in CRLF.\n1\ta\n2\tb\n");
	assert_text(read_bytes("\\xef\\xbb\\xbfa"),
		    "Lines 1-1 of 1. Encoding: UTF-8 with a BOM. No newline at the end.\n1\ta\n");
	assert_text(after_line(read_bytes("caf\\xe9 \\x80\\n"), "Latin-1"), "1\tcafé €\n");
	assert_text(after_line(read_bytes("\\xff\\xfe\\xe9\\0\\r\\0\\n\\0\\x3d\\xd8\\0\\xde"),
			       "UTF-16LE"),
		    "1\té\n2\t😀\n");
	assert_text(after_line(read_bytes("\\0h\\0i\\0\\n"), "UTF-16BE"), "1\thi\n");
	assert_contains(read_bytes("GIF89a is a format\\n"), "1\tGIF89a is a format\n");
}

E2E(mcp_files, shows_images_and_refuses_other_binaries)
{
	server_start();
	shell("printf '\\x89PNG\\r\\n\\x1a\\n\\0\\0' >small; cp small large; truncate -s 4M large");
	struct reply *image = tool_reply("read_file", "{s:s}", "path", "small");
	assert_text(text_of(image, "result.content.1.mimeType"), "image/png");
	assert_text(text_of(image, "result.content.1.data"), "iVBORw0KGgoAAA==");
	assert_contains(read_file_error("large"), "4194304 bytes");
	assert_contains(read_file_error("/bin/sh"), "binary file");
	shell("truncate -s 50G sparse; mkfifo pipe");
	assert_contains(read_file_error("sparse"), "binary file of 53687091200 bytes");
	assert_contains(read_file_error("pipe"), "pipe");
}

E2E(mcp_files, pages_through_a_huge_file)
{
	server_start();
	shell("{ seq 5000; head -c 100000000 /dev/zero | tr '\\0' x; printf '\\nlast\\n'; } >huge");
	const char *first = read_file("huge");
	assert_starts(first, "Lines 1-1900 of a file of 100023899 bytes. For more: ");
	assert_starts(after_line(follow_suggestion(first, "For more: "), "Lines"), "1901\t1901\n");
	const char *end = tool("read_file", "{s:s, s:i}", "path", "huge", "offset", 5001);
	assert_contains(end, "xxx [line cut: 99998000 more bytes]\n5002\tlast\n");
	require(SANITIZED || server_peak_memory() < 64 * MIB);
}

E2E(mcp_files, bookmark_skips_ahead_until_the_file_changes)
{
	server_start();
	shell("seq 1000000 >f");
	const char *page =
		tool("read_file", "{s:s, s:i, s:i}", "path", "f", "offset", 900000, "limit", 2);
	assert_contains(page, "\"offset\":900002,\"bookmark\":\"900001-6188902-");
	assert_starts(after_line(follow_suggestion(page, "For more: "), "Lines 900002-"),
		      "900002\t900002\n");
	const char *bookmark = text("%.23s", strstr(page, "900001-"));
	const int lines[] = {5, 1000000};
	for (size_t i = 0; i < COUNT(lines); i++)
		assert_text(after_line(tool("read_file", "{s:s, s:i, s:i, s:s}", "path", "f",
					    "offset", lines[i], "limit", 1, "bookmark", bookmark),
				       "Lines"),
			    text("%d\t%d\n", lines[i], lines[i]));

	shell("sed -i 1,10d f");
	assert_starts(after_line(follow_suggestion(page, "For more: "), "Lines 900002-"),
		      "900002\t900012\n");
}

#define edit(old, new, all)                                                                        \
	tool_reply("edit_file", "{s:s, s:s, s:s, s:b}", "path", "f", "old_string", old,            \
		   "new_string", new, "replace_all", all)

E2E(mcp_files, edits_only_what_was_asked_for)
{
	server_start();
	shell("printf 'int a;\\r\\nint b;\\r\\nreturn a + b;' >f");
	assert_contains(tool_text(edit("int", "long", false), true), "replace_all");
	assert_contains(tool_text(edit("return a+b;", "", false), true), "return a + b;");
	assert_contains(tool_text(edit("", "x", false), true), "write_file");
	assert_text(tool_text(edit("b;\nreturn", "b;\nint c;\nreturn", false), false),
		    "Edited /workspace/f: 1 replacement, at line 2.");
	assert_text(tool_text(edit("int", "long", true), false),
		    "Edited /workspace/f: 3 replacements, the first at line 1.");
	assert_text(api_get("/v1/sandboxes/default/files?path=f")->text,
		    "long a;\r\nlong b;\r\nlong c;\r\nreturn a + b;");
}

E2E(mcp_files, numbers_lines_that_end_in_cr_as_grep_does)
{
	server_start();
	assert_text(read_bytes("a\\rb\\rc\\r"),
		    "Lines 1-3 of 3. Lines end in CR.\n1\ta\n2\tb\n3\tc\n");
	assert_contains(tool("grep", "{s:s}", "pattern", "b"), "\nf:2:b\n");
	shell("{ seq 20000 | tr '\\n' '\\r'; printf '\\nend\\n'; } >f");
	assert_contains(read_file("f"), "\n2\tend\n");
	assert_contains(tool("grep", "{s:s}", "pattern", "end"), "\nf:2:end\n");
}

E2E(mcp_files, a_cut_line_can_be_fetched_whole)
{
	server_start();
	const char *line = text_repeat("0123€€€", 2000);
	tool("write_file", "{s:s, s:s}", "path", "f", "content", text("a\r\n%s\r\nz\r\n", line));
	const char *whole = "";
	for (const char *page = read_file("f"); page != NULL;
	     page = follow_suggestion(page, "For the rest of a cut line: ")) {
		assert_contains(page, "\n2\t");
		const char *part = strstr(page, "\n2\t") + 3;
		whole = text("%s%.*s", whole, (int)strcspn(part, " \n"), part);
	}
	assert_text(whole, line);
	assert_text(
		after_line(tool("read_file", "{s:s, s:i}", "path", "f", "column", 25998), "Lines"),
		"1\t\n2\t€\n3\t\n");
}

E2E(mcp_files, tilde_makes_no_directory)
{
	server_start();
	assert_contains(tool_error("write_file", "{s:s, s:s}", "path", "~/.rc", "content", ""),
			"only a shell expands ~");
	assert_contains(tool_error("shell", "{s:s, s:s}", "command", "ls", "cwd", "~"),
			"only a shell expands ~");
	tool("write_file", "{s:s, s:s}", "path", "~$draft", "content", "");
	assert_text(after_line(shell("ls -A"), "Output"), "~$draft\n");
}
