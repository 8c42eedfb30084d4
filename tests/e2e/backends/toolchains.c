/* `tools: "auto"`, with small look-alikes of the real toolchains in the test's home. */
#include "tests/e2e/backends/host_files.h"

#include <stdlib.h>

/* `tool PATH [CODE]` makes a program, and `put PATH TEXT` a file. All of it is private. */
#define IN_HOME                                                                                    \
	"cd; umask 077; chmod 700 .\n"                                                             \
	"put() { mkdir -p \"$(dirname \"$1\")\"; echo \"$2\" >\"$1\"; }\n"                         \
	"tool() { put \"$1\" \"#!/bin/sh\n${2:-echo ${1##*/}}\"; chmod +x \"$1\"; }\n"

/* With these directories, relative to the home, ahead of the system's on its PATH. */
static void start_with_path(const char *const *directories)
{
	const char *path = "";
	for (; *directories != NULL; directories++)
		path = text("%s%s/%s:", path, fixture.home, *directories);
	setenv("PATH", text("%s/usr/bin:/bin", path), 1);
	unsetenv("RUSTUP_HOME");
	server_start();
}

static void create_with_tools(void)
{
	sandbar_ok("create", "box", "--tools", "auto");
}

E2E(toolchains, work_at_their_own_paths_without_credentials)
{
	on_host(IN_HOME
		"tool .nvm/versions/node/v22/lib/node_modules/npm/cli 'echo npm'\n"
		"tool .nvm/versions/node/v22/bin/node\n"
		"ln -s ../lib/node_modules/npm/cli .nvm/versions/node/v22/bin/npm\n"
		"tool .pyenv/shims/python 'exec $PYENV_ROOT/versions/$(cat "
		"$PYENV_ROOT/version)/bin/python'\n"
		"tool .pyenv/versions/3.12/bin/python; put .pyenv/version 3.12\n"
		"tool .cargo/bin/rustup 'exec $RUSTUP_HOME/toolchains/stable/bin/${0##*/}'\n"
		"ln -s rustup .cargo/bin/cargo; tool .rustup/toolchains/stable/bin/cargo\n"
		"tool forge/condabin/conda\n"
		"tool sdk/go/bin/go 'exec $GOROOT/pkg/tool/compile'; tool sdk/go/pkg/tool/compile\n"
		"tool .asdf/shims/ruby 'exec $ASDF_DATA_DIR/installs/$(tr \" \" / "
		"<~/.tool-versions)/bin/ruby'\n"
		"tool .asdf/installs/ruby/3/bin/ruby; put .tool-versions 'ruby 3'\n"
		"tool .local/share/mise/installs/zig/1/zig\n"
		"put .config/mise/config.toml $'[tools]\\nzig = \"1\"\\n[env]\\nA = \"SECRET\"'\n"
		"tool .volta/bin/yarn; tool .bun/bin/bun\n"
		"tool .sdkman/candidates/maven/3/bin/mvn; ln -s 3 "
		".sdkman/candidates/maven/current\n"
		"for file in .netrc .npmrc .ssh/id .nvm/.git/config "
		".nvm/versions/node/v22/etc/npmrc "
		".nvm/versions/node/v22/lib/node_modules/npm/npmrc .pyenv/.git/config "
		".pyenv/plugins/x/.git/config .pyenv/versions/3.12/pip.conf "
		".cargo/credentials.toml "
		".cargo/config.toml forge/.condarc forge/conda-meta/history forge/pkgs/urls.txt "
		".asdf/installs/ruby/3/etc/gemrc .asdf/installs/ruby/3/.git/config "
		".bun/bunfig.toml "
		".sdkman/candidates/maven/3/conf/settings.xml; do put $file SECRET; done");
	setenv("GOROOT", text("%s/sdk/go", fixture.home), 1);
	setenv("NPM_TOKEN", "SECRET", 1);
	start_with_path(LIST(".nvm/versions/node/v22/bin", ".pyenv/shims", ".cargo/bin",
			     "forge/condabin", "sdk/go/bin", ".asdf/shims",
			     ".local/share/mise/installs/zig/1", ".volta/bin", ".bun/bin",
			     ".sdkman/candidates/maven/current/bin"));
	create_with_tools();
	for (int boot = 0; boot < 2; boot++) {
		assert_text(
			box_output("echo $(node; npm; python; cargo; conda; go; ruby; zig; yarn; "
				   "bun; mvn)"),
			"node npm python cargo conda compile ruby zig yarn bun mvn\n");
		assert_text(box_output(text("grep -rl SECRET %s ~; env | grep SECRET; "
					    "find /tmp ~ -name '*.moved-*'",
					    fixture.home)),
			    "");
		box_halt();
	}
	assert_contains(box_output("echo $PATH"),
			text("/home/user/.local/bin:%s:", getenv("PATH")));
	assert_box_fails(text("touch %s/.cargo/bin/new", fixture.home), "Read-only");
	box_output("mkdir -p $NPM_CONFIG_PREFIX/bin $GOBIN $CONDA_ENVS_PATH $CONDA_PKGS_DIRS "
		   "~/.cargo");
	assert_exit(sandbar("run", "--", "zig"), 127);
}

E2E(toolchains, loose_programs_bring_only_what_they_link_to)
{
	on_host(IN_HOME
		"tool .local/bin/script; put .local/bin/notes SECRET\n"
		"put .local/bin/.git/config SECRET; put .local/share/keyrings/login SECRET\n"
		"venv=$PWD/.local/share/pipx/venvs/black\n"
		"put $venv/pyvenv.cfg ''; put $venv/pip.conf SECRET; put $venv/lib/name black\n"
		"tool $venv/bin/black \"cat $venv/lib/name\"; ln -s $venv/bin/black .local/bin\n"
		"tool work/single; put work/.env SECRET; ln -s ../../work/single .local/bin\n"
		"put .local/lib/python3.12/site-packages/module.py code\n"
		"ln -s ../../.netrc .local/bin/data; put .netrc SECRET");
	start_with_path(LIST(".local/bin"));
	create_with_tools();
	assert_text(box_output("script; black; single"), "script\nblack\nsingle\n");
	assert_text(box_output("cat $(cat ~/.local/lib/python3.12/site-packages/*.pth)/module.py"),
		    "code\n");
	assert_text(box_output(text("grep -Rl SECRET %s; true", fixture.home)), "");
}

E2E(toolchains, a_prefix_at_home_shares_only_its_programs)
{
	on_host(IN_HOME
		"tool .local/bin/script; put .local/bin/deploy.env SECRET\n"
		"tool .local/lib/node_modules/x/cli; ln -s ../lib/node_modules/x/cli .local/bin\n"
		"put .local/lib/python3.12/site-packages/module.py code\n"
		"tool bin/mine; put bin/notes SECRET; mkdir -p lib/node_modules\n"
		"tool node/bin/node 'cat ${0%/*}/data'; put node/bin/data node; mkdir -p "
		"node/lib/node_modules");
	start_with_path(LIST(".local/bin", "bin", "node/bin"));
	create_with_tools();
	assert_text(box_output("script; cli; mine; node"), "script\ncli\nmine\nnode\n");
	assert_text(box_output("cat $(cat ~/.local/lib/python3.12/site-packages/*.pth)/module.py"),
		    "code\n");
	assert_text(box_output(text("grep -Rl SECRET %s; true", fixture.home)), "");
}

E2E(toolchains, a_link_may_lead_through_a_later_directory)
{
	on_host(IN_HOME "tool second/bin/real; ln -s real second/bin/alias\n"
			"mkdir -p first/bin; ln -s ~/second/bin/alias first/bin/outer");
	start_with_path(LIST("first/bin", "second/bin"));
	create_with_tools();
	assert_text(box_output("outer; real"), "real\nreal\n");
}

E2E(toolchains, npm_installs_globally_in_private)
{
	start_with_path(LIST("absent"));
	create_with_tools();
	assert_text(box_output("echo '{\"name\": \"hi\", \"version\": \"1.0.0\", \"bin\": \"hi\"}' "
			       ">package.json; printf '#!/bin/sh\\necho hello' >hi\n"
			       "npm install -g --offline . >&2 && hi"),
		    "hello\n");
}

E2E(toolchains, a_mount_takes_precedence)
{
	on_host(IN_HOME "tool project/.venv/bin/pytest; put project/.venv/pyvenv.cfg ''");
	start_with_path(LIST("project/.venv/bin"));
	sandbar_ok("create", "box", "--tools", "auto", "--mount", "home/project");
	assert_text(box_output("touch $(which pytest) && pytest"), "pytest\n");
}

E2E(toolchains, what_a_sandbox_cannot_see_is_listed)
{
	on_host(IN_HOME "tool .cargo/bin/cargo; tool loose; tool open/bin/any; chmod 777 open/bin\n"
			"tool ../state/bin/inner; tool .bun/bin/bun; mkdir empty .bun/install\n"
			"mkdir .bun/install/global; ln -s ~ .bun/install/global/node_modules");
	start_with_path(
		LIST(".cargo/bin", "empty", "absent", ".", "open/bin", "../state/bin", ".bun/bin"));
	struct reply *tools = assert_status(api_get("/v1/tools"), 200);
	assert_number(json_array_size(json_of(tools, "items")), 5);
	assert_text(text_of(tools, "items.0.programs.0"), "cargo");
	cr_assert(bool_of(tools, "items.0.shared_by_auto"));
	const char *const reasons[] = {"named bin", "everyone may write", "server's state",
				       "whole home"};
	for (size_t i = 0; i < COUNT(reasons); i++) {
		cr_assert(!bool_of(tools, text("items.%zu.shared_by_auto", i + 1)));
		assert_contains(text_of(tools, text("items.%zu.reason", i + 1)), reasons[i]);
	}

	const char *report = sandbar_ok("doctor")->out;
	assert_contains(report, ".cargo/bin (cargo)\n      create it with --tools auto\n");
	assert_contains(report, "everyone may write in it. Install");
	assert_contains(report, "Sandboxes can run.");
	cr_assert(json_equal(json_object_get(printed_json(sandbar_ok("doctor", "--json")), "tools"),
			     json_of(tools, "items")));

	create_with_tools();
	assert_text(box_output(text("cd %s; find . -type f", fixture.root)),
		    "./home/.cargo/bin/cargo\n");
}
