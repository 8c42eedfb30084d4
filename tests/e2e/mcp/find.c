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
	assert_text(tool("grep", "{s:s}", "pattern", "ne+dle"),
		    "2 matching lines in 2 files. Skipped 1 ignored path.\n"
		    "src/a.c:2:needle\nsrc/deep/é b.h:1:café needle\n");
	assert_text(tool("grep", "{s:s, s:s, s:b, s:i}", "pattern", "needle", "glob", "*.c",
			 "ignore_case", true, "context", 1),
		    "2 matching lines in 1 file. Skipped 1 ignored path.\n"
		    "src/a.c-1-one\nsrc/a.c:2:needle\nsrc/a.c-3-three\n"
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

E2E(mcp_find, grep_reads_past_a_late_nul)
{
	server_start();
	shell("{ seq 5000; printf 'a\\0needle\\nneedle\\n'; } >log");
	assert_text(
		tool("grep", "{s:s}", "pattern", "needle|^1$"),
		"3 matching lines in 1 file.\nlog:1:1\nlog:5001:a\u2400needle\nlog:5002:needle\n");
}

#define grep_in(path, glob)                                                                        \
	tool("grep", "{s:s, s:s, s:s}", "pattern", "hit", "path", path, "glob", glob)

E2E(mcp_find, names_the_true_reason_for_finding_nothing)
{
	server_start();
	shell("git init -q; mkdir src; echo hit | tee top.c src/a.c src/b.h");
	assert_text(grep_in(".", "/workspace/src/*.c"),
		    "1 matching line in 1 file.\nsrc/a.c:1:hit\n");
	assert_text(grep_in(".", "!/workspace/src"), "1 matching line in 1 file.\ntop.c:1:hit\n");
	const char *unselected = "No match in 0 files. glob selected no file: it is relative to "
				 "path, and choices are written *.{c,h}.\n";
	assert_text(grep_in("src", "src/*.c"), unselected);
	assert_text(grep_in(".", "*.c,*.h"), unselected);
	assert_text(tool("grep", "{s:s}", "pattern", "hit\\nhit"),
		    "No match in 3 files. A match cannot span lines.\n");
	assert_text(tool("glob", "{s:s}", "pattern", "src"), "0 paths.\n");
	shell("echo src >.gitignore");
	assert_contains(grep_in(".", "*.h"), "Skipped 1 ignored path; set include_ignored");
}

E2E(mcp_find, context_does_not_crowd_out_the_match)
{
	server_start();
	shell("seq -f %0110g 300 >a; seq -f %0110g 300 | tail -40 >b");
	const char *wide = tool("grep", "{s:s, s:i}", "pattern", "150$", "context", 100);
	assert_starts(wide, "1 matching line in 1 file. The context was cut to fit.");
	assert_contains(wide, "0149\na:150:0");
	require(strlen(wide) < 10500);
	/* Of b, only context fits. */
	assert_starts(tool("grep", "{s:s, s:i}", "pattern", "300$", "context", 100),
		      "1 matching line in 1 file.");
	assert_starts(tool("grep", "{s:s, s:i}", "pattern", "0001$|300$", "context", 30),
		      "2 matching lines in 1 file.");
}
