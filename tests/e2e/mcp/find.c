/* The tools list_dir, glob and grep. */
#include "tests/e2e/mcp/client.h"

static void start_with_project(void)
{
	server_start();
	assert_starts(
		shell("set -e; git init -q; mkdir -p src/deep out; echo out >.gitignore; "
		      "printf 'one\\nneedle\\nthree\\nfour\\nfive\\nNeedle\\n' >src/a.c; "
		      "printf 'caf\\xe9 needle\\r\\n' >'src/deep/é b.h'; echo needle >out/a.c; "
		      "printf 'needle\\0' >blob; ln -s src/a.c link; mkfifo pipe; "
		      "touch -d 2020-01-01 src/a.c"),
		"Exit code 0.");
}

E2E(mcp_find, lists_a_directory)
{
	start_with_project();
	assert_text(tool("list_dir", "{}"),
		    "7 entries in /workspace; sizes are in bytes.\n"
		    ".git/\n.gitignore\t4\nblob\t7\nlink -> src/a.c\nout/\npipe\tfifo\nsrc/\n");
	assert_text(after_line(tool("list_dir", "{s:i}", "depth", 2), "include_ignored"),
		    ".gitignore\t4\nblob\t7\nlink -> "
		    "src/a.c\npipe\tfifo\nsrc/\nsrc/a.c\t34\nsrc/deep/\n");
	assert_contains(tool_error("list_dir", "{s:s}", "path", "nowhere"), "nowhere");

	shell("mkdir odd; echo two >odd/$'a\\nb'; echo latin >odd/$'caf\\xe9'");
	assert_text(after_line(tool("list_dir", "{s:s}", "path", "odd"), "2 entries"),
		    "\"a\\nb\"\t4\ncaf\uFFFDE9\t6\n");
	assert_contains(tool("read_file", "{s:s}", "path", "odd/caf\uFFFDE9"), "latin");
}

E2E(mcp_find, pages_through_a_large_directory)
{
	server_start();
	const char *expected = after_line(
		shell("seq -f '%060g' 500 | xargs touch; printf '%s\\t0\\n' * | sha256sum"),
		"Output");
	auto_buf struct buf whole = {0};
	for (const char *page = tool("list_dir", "{}"); page != NULL;
	     page = follow_suggestion(page, "For more: ")) {
		require(strlen(page) < 10500);
		buf_append_text(&whole, after_line(page, "in /workspace"));
	}
	assert_text(
		program_wait(program_start(.argv = LIST("sha256sum"), .input = buf_text(&whole)))
			->out,
		expected);
	const char *capped = tool("glob", "{s:s}", "pattern", "*");
	assert_contains(capped, "capped");
	require(strlen(capped) < 10500);
}

E2E(mcp_find, finds_files_by_name)
{
	start_with_project();
	assert_text(tool("glob", "{s:s}", "pattern", "**/*.{c,h}"),
		    "2 paths, newest first.\nsrc/deep/é b.h\nsrc/a.c\n");
	assert_contains(tool("glob", "{s:s}", "pattern", "**/out/*"), "set include_ignored");
	assert_text(tool("glob", "{s:s, s:b}", "pattern", "**/out/*", "include_ignored", true),
		    "1 path.\nout/a.c\n");
}

E2E(mcp_find, greps)
{
	start_with_project();
	assert_text(
		tool("grep", "{s:s}", "pattern", "ne+dle"),
		"2 matching lines in 2 files.\nsrc/a.c:2:needle\nsrc/deep/é b.h:1:café needle\n");
	assert_text(
		tool("grep", "{s:s, s:s, s:b, s:i}", "pattern", "needle", "glob", "*.c",
		     "ignore_case", true, "context", 1),
		"2 matching lines in 1 file.\nsrc/a.c-1-one\nsrc/a.c:2:needle\nsrc/a.c-3-three\n"
		"--\nsrc/a.c-5-five\nsrc/a.c:6:Needle\n");
	assert_text(after_line(tool("grep", "{s:s, s:s, s:b}", "pattern", "e$", "path", "src/a.c",
				    "files_only", true),
			       "1 file, each"),
		    "src/a.c:5\n");
	const char *none = tool("grep", "{s:s, s:b}", "pattern", "n.*(", "literal", true);
	assert_starts(none, "No match in ");
	assert_contains(none, "Skipped 1 binary file.");
	assert_starts(tool_error("grep", "{s:s}", "pattern", "("), "Error: ");

	shell("seq -f '%0300g' 5000 >many");
	assert_contains(tool("grep", "{s:s, s:i}", "pattern", "^0", "limit", 3),
			"3 matching lines in 1 file. The search was capped");
	const char *long_lines = tool("grep", "{s:s, s:i}", "pattern", "00$", "limit", 1000);
	assert_contains(long_lines, "capped");
	require(strlen(long_lines) < 10500);
}
