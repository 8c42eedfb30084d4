#include "clients/cli/setup/harnesses.h"

#include <string.h>

#define SERVER "sandbar"
/* More than a login over SSH may take. */
#define START_TIMEOUT_S 60

/* Takes `value`. Without `second`, the path has one key. */
static void add(json_t *settings, const char *rule, const char *first, const char *second,
		json_t *value)
{
	json_array_append_new(settings, json_pack("{s:s, s:[s, s*], s:o}", "rule", rule, "path",
						  first, second, "value", value));
}

static json_t *environment_if_any(const struct launcher *launcher)
{
	return json_object_size(launcher->environment) > 0 ? launcher->environment : NULL;
}

static json_t *claude_servers(const struct launcher *launcher)
{
	json_t *settings = json_array();
	add(settings, "offer", "mcpServers", SERVER,
	    json_pack("{s:s, s:O, s:O, s:O*}", "type", "stdio", "command", launcher->program,
		      "args", launcher->arguments, "env", environment_if_any(launcher)));
	return settings;
}

static json_t *claude_permissions(const struct launcher *launcher)
{
	/* Glob and Grep appear only once Bash is denied, and some others only in some setups. */
	static const char *const tools[] = {"Bash", "PowerShell", "Monitor",      "Read",
					    "Edit", "Write",      "NotebookEdit", "Glob",
					    "Grep", "LSP",        "EnterWorktree"};
	json_t *settings = json_array();
	add(settings, "list", "enabledMcpjsonServers", NULL, json_string(SERVER));
	add(settings, "list", "permissions", "allow", json_string("mcp__" SERVER));
	for (size_t i = 0; i < COUNT(tools); i++)
		add(settings, "list", "permissions", "deny", json_string(tools[i]));
	return settings;
}

static json_t *codex_settings(const struct launcher *launcher)
{
	json_t *settings = json_array();
	/* apply_patch cannot be turned off. These two make it fail without asking. */
	add(settings, "force", "sandbox_mode", NULL, json_string("read-only"));
	add(settings, "offer", "approval_policy", NULL,
	    json_pack("{s:{s:b, s:b, s:b}}", "granular", "sandbox_approval", false, "rules", true,
		      "mcp_elicitations", true));
	add(settings, "force", "features", "shell_tool", json_false());
	add(settings, "force", "features", "view_image", json_false());
	/* Codex passes on only the variables that are named. */
	add(settings, "offer", "mcp_servers", SERVER,
	    json_pack("{s:O, s:O, s:O*, s:[s, s, s, s], s:i, s:s}", "command", launcher->program,
		      "args", launcher->arguments, "env", environment_if_any(launcher), "env_vars",
		      "SANDBAR_TOKEN", "SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
		      "startup_timeout_sec", START_TIMEOUT_S, "default_tools_approval_mode",
		      "approve"));
	return settings;
}

/* "edit" covers write and patch. */
static const char *const opencode_tools[] = {"bash", "edit", "read", "list", "glob", "grep", "lsp"};

static json_t *opencode_settings(const struct launcher *launcher)
{
	json_t *settings = json_array();
	/* OpenCode would add this itself, and undoing could then not remove the file. */
	add(settings, "fill", "$schema", NULL, json_string("https://opencode.ai/config.json"));
	json_t *command = json_pack("[O]", launcher->program);
	json_array_extend(command, launcher->arguments);
	add(settings, "offer", "mcp", SERVER,
	    json_pack("{s:s, s:o, s:O*}", "type", "local", "command", command, "environment",
		      environment_if_any(launcher)));
	for (size_t i = 0; i < COUNT(opencode_tools); i++)
		add(settings, "force", "permission", opencode_tools[i], json_string("deny"));
	return settings;
}

/* Of OpenCode's rules, the last that matches counts. */
static const char *opencode_objection(const json_t *content)
{
	bool follows_ours = false;
	const char *key;
	json_t *rule;
	json_object_foreach (json_object_get(content, "permission"), key, rule) {
		const char *action = json_string_value(rule);
		if (follows_ours && strcmp(key, "*") == 0 &&
		    (!action || strcmp(action, "deny") != 0))
			return "\"*\" under \"permission\" overrides the rules above it; move it "
			       "to the top";
		for (size_t i = 0; i < COUNT(opencode_tools); i++)
			follows_ours |= strcmp(key, opencode_tools[i]) == 0;
	}
	return NULL;
}

#define NOTES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct harness harnesses[] = {
	{"claude",
	 {{".mcp.json", NULL, &json_format, claude_servers, NULL},
	  {".claude/settings.local.json", NULL, &json_format, claude_permissions, NULL}},
	 NOTES("Restart Claude Code in this project.",
	       "Still outside the sandbox: its web tools, hooks, other MCP servers, and commands "
	       "that you type after !.")},
	{"codex",
	 {{".codex/config.toml", NULL, &toml_format, codex_settings, NULL}},
	 NOTES("Restart Codex in this project, and trust the project when it asks. Until then it "
	       "ignores all of this.",
	       "Its apply_patch tool cannot be turned off; it is refused, unless a flag such as "
	       "--sandbox overrides that.",
	       "Still outside the sandbox: its web search, hooks, other MCP servers, and commands "
	       "that you type after !.")},
	{"opencode",
	 {{"opencode.json", "opencode.jsonc", &jsonc_format, opencode_settings,
	   opencode_objection}},
	 NOTES("Restart OpenCode in this project. An agent with permissions of its own can "
	       "override these.",
	       "Still outside the sandbox: its web tools, plugins, other MCP servers, and commands "
	       "that you type after !.")},
};

const struct harness *harness_find(const char *name)
{
	for (size_t i = 0; i < COUNT(harnesses); i++)
		if (strcmp(harnesses[i].name, name) == 0)
			return &harnesses[i];
	return NULL;
}

bool is_setup_file(const char *path)
{
	for (size_t i = 0; i < COUNT(harnesses); i++) {
		for (size_t j = 0; j < HARNESS_FILES_MAX; j++) {
			const struct harness_file *file = &harnesses[i].files[j];
			if ((file->name != NULL && strcmp(path, file->name) == 0) ||
			    (file->other_name != NULL && strcmp(path, file->other_name) == 0))
				return true;
		}
	}
	return strcmp(path, JOURNAL_NAME) == 0;
}
