/* sandbar setup, on files. tests/harnesses has it with the harnesses themselves. */
#include "tests/e2e/laptop/remote.h"

#include <unistd.h>

#define CLAUDE ".claude/settings.local.json"
#define CODEX ".codex/config.toml"

static void enter_project(void)
{
	host_shell("git init -q project");
	require(chdir("project") == 0);
}

static void put(const char *path, const char *content)
{
	host_shell(text("mkdir -p \"$(dirname %s)\"", path));
	file_create(path, content, strlen(content));
}

static void edit(const char *path, const char *old, const char *new)
{
	const char *content = file_text(path);
	const char *at = strstr(content, old);
	require(at != NULL, "no %s in %s", old, content);
	put(path, text("%.*s%s%s", (int)(at - content), content, new, at + strlen(old)));
}

static const char *snapshot(void)
{
	return host_shell(
		"find . -name .git -prune -o -printf '%p %m\\n' -type f -exec cat {} \\;");
}

E2E(setup, writes_only_in_the_project_and_leaves_no_trace_after_undo)
{
	enter_project();
	setenv("SANDBAR_URL", "http://box.example.com:7777", 1);
	setenv("SANDBAR_TOKEN", "very-secret", 1);
	host_shell("mkdir inner");
	const char *before = snapshot();
	assert_contains(sandbar_ok("setup", "--dry-run", "claude")->out,
			"+ permissions.deny: \"Bash\"");
	assert_text(snapshot(), before);

	host_shell("cd inner && for h in claude codex opencode; do \"$0\" setup $h || exit; done");
	const char *after = snapshot();
	require(strstr(after, "very-secret") == NULL);
	for (const char *const *file = LIST(".mcp.json", CODEX, "opencode.json"); *file; file++) {
		assert_contains(file_text(*file), "http://box.example.com:7777");
		assert_contains(file_text(*file), binary_path("sandbar"));
	}
	for (const char *const *name = LIST("claude", "codex", "opencode"); *name; name++)
		assert_contains(sandbar_ok("setup", *name)->out, "already set up");
	assert_number(strlen(snapshot()), strlen(after));

	setenv("SANDBAR_URL", "ssh://other", 1);
	for (const char *const *name = LIST("claude", "codex", "opencode"); *name; name++) {
		sandbar_ok("setup", *name);
		assert_contains(snapshot(), "ssh://other");
		sandbar_ok("setup", "--undo", *name);
		assert_contains(sandbar_ok("setup", "--undo", *name)->out, "nothing to undo");
	}
	assert_text(snapshot(), before);
	assert_text(host_shell("ls -A ~"), "");
	assert_contains(host_shell("cd && ! \"$0\" setup codex 2>&1"), "every project");
}

static const struct sample {
	const char *harness, *file, *content;
	const char *expected; /* within the result, or within the error */
} styles[] = {
	{"claude", CLAUDE, "{\"permissions\":{\"deny\":[\"Bash\",\"WebFetch\"]},\"n\":1.50}",
	 "\"WebFetch\", \"PowerShell\""},
	{"claude", CLAUDE, "\xEF\xBB\xBF{\r\n\t\"permissions\": {}\r\n}\r\n",
	 "\r\n\t\t\"deny\": [\r\n\t\t\t\"Bash\",\r\n"},
	{"claude", ".mcp.json",
	 "{\n    \"mcp\\u0053ervers\": {\n        \"a\": {\"u\": \"//}\"}\n    }\n}\n",
	 "},\n        \"sandbar\": {\n            \"type\""},
	{"opencode", "opencode.jsonc",
	 "// top\n{\n  \"permission\": {\n    \"bash\": { \"git *\": \"allow\" /* safe */ }, // "
	 "why\n  },\n"
	 "  \"model\": \"m\" // mine \n}",
	 "\"bash\": \"deny\", // why\n    \"edit\": \"deny\",\n"},
	{"opencode", "opencode.json", "{ /* only this */ }\n", "\"grep\": \"deny\""},
	{"codex", CODEX,
	 "# top\nsandbox_mode = 'workspace-write'  # why\nnote = \"\"\"\n[features]\n\"\"\"\n\n"
	 "[ \"features\" ] # mine\nshell_tool=true\n\n[[hooks.a]]\nat = 1979-05-27 07:32:00Z\n"
	 "[[hooks.a]]\nat = [\n 1, # one\n]",
	 "shell_tool=false\nview_image = false\n"},
	{"codex", CODEX, "features.apps = true\r\n[mcp_servers.a]\r\ncommand = 'C:\\a'\r\n",
	 "true\r\nfeatures.shell_tool = false\r\n"},
	{"codex", CODEX, "#:schema s.json\n[features.deep]\na = 1\n",
	 "s.json\nsandbox_mode = \"read-only\"\n"},
};

E2E(setup, keeps_a_files_style_and_restores_it_byte_for_byte)
{
	enter_project();
	for (const struct sample *each = styles; each < styles + COUNT(styles); each++) {
		put(each->file, each->content);
		host_shell(text("chmod 640 %s", each->file));
		sandbar_ok("setup", each->harness);
		assert_contains(file_text(each->file), each->expected);
		sandbar_ok("setup", each->harness, "--undo");
		assert_text(file_text(each->file), each->content);
		assert_text(host_shell(text("stat -c %%a %s; rm %s", each->file, each->file)),
			    "640\n");
	}
}

E2E(setup, undo_keeps_what_the_user_has_added_or_changed_since)
{
	enter_project();
	put(CLAUDE, "{\"permissions\": {\"deny\": [\"Read\"]}}");
	host_shell("for h in claude codex opencode; do \"$0\" setup $h || exit; done");
	edit(CLAUDE, "\"Edit\", ", "\"Mine\", ");
	edit(CLAUDE, "\"mcp__sandbar\"", "\"mcp__sandbar\", \"WebSearch\"");
	edit(".mcp.json", "\"stdio\",", "\"stdio\", \"timeout\": 5,");
	edit(CODEX, "view_image = false", "view_image = true\napps = true # mine");
	edit("opencode.json", "\"list\": \"deny\",", "\"list\": \"deny\", // mine");

	assert_contains(sandbar_ok("setup", "claude", "--undo")->out, "! mcpServers.sandbar: kept");
	assert_text(
		file_text(CLAUDE),
		"{\"permissions\": {\"deny\": [\"Read\", \"Mine\"], \"allow\": [\"WebSearch\"]}}");
	assert_contains(file_text(".mcp.json"), "\"timeout\": 5");
	assert_contains(sandbar_ok("setup", "claude")->out, "yours is kept");
	sandbar_ok("setup", "codex", "--undo");
	assert_text(file_text(CODEX), "\n[features]\nview_image = true\napps = true # mine\n");
	sandbar_ok("setup", "opencode", "--undo");
	assert_text(file_text("opencode.json"), "{\n  \"permission\": {\n     // mine\n  }\n}\n");
}

static const struct sample refusals[] = {
	{"claude", CLAUDE, "{\n\"a\": }", "line 2"},
	{"claude", CLAUDE, "// Claude Code would ignore this file\n{}", "line 1"},
	{"claude", CLAUDE, "{\"permissions\": {\"deny\": \"Bash\"}}", "permissions.deny"},
	{"claude", ".mcp.json", "[]", "not a JSON object"},
	{"claude", ".mcp.json", "{\"a\": 1, \"a\": 2}", "duplicate"},
	{"claude", ".mcp.json", "\xFF\xFE{", "UTF-8"},
	{"claude", ".sandbar-setup.json", "{\".mcp.json\": {\"changes\": [{}]}}", "damaged"},
	{"opencode", "opencode.json", "{} /* open", "line 1"},
	{"opencode", "opencode.json", "{\"permission\": \"allow\"}", "as an object"},
	{"opencode", "opencode.json", "{\"permission\": {\"bash\": \"ask\", \"*\": \"allow\"}}",
	 "move it"},
	{"codex", CODEX, "a = 1\nb = \"open\n", "line 2"},
	{"codex", CODEX, "a = 1\na = 2\n", "twice"},
	{"codex", CODEX, "[a]\n[a]\n", "twice"},
	{"codex", CODEX, "model = gpt\n", "a value is expected"},
	{"codex", CODEX, "features = { apps = true }\n", "section"},
	{"codex", CODEX, "mcp_servers = {}\n", "section"},
};

E2E(setup, refuses_what_it_cannot_edit_safely_and_changes_nothing)
{
	enter_project();
	for (const struct sample *each = refusals; each < refusals + COUNT(refusals); each++) {
		put(each->file, each->content);
		const char *before = snapshot();
		assert_contains(assert_exit(sandbar("setup", each->harness), 1)->err,
				each->expected);
		assert_text(snapshot(), before);
		unlink(each->file);
	}
}

E2E(setup, follows_no_link_out_of_the_project)
{
	enter_project();
	host_shell("mkdir ../outside; echo {} >../outside/file; ln -s ../outside .codex;"
		   "ln -s ../outside/missing .mcp.json; ln ../outside/file opencode.json");
	assert_contains(assert_exit(sandbar("setup", "codex"), 1)->err,
			".codex is a symbolic link");
	assert_contains(assert_exit(sandbar("setup", "claude"), 1)->err, "symbolic link");
	sandbar_ok("setup", "opencode");
	assert_text(host_shell("ls -A ../outside; cat ../outside/file"), "file\n{}\n");
}
