/* sandbar apply, with a sandbox that tries to reach further than the project's files. */
#include "tests/e2e/project/helpers.h"

/* All that the test has outside the server's state, .git included. */
#define EVERYTHING                                                                                 \
	"cd ..; find project outside -printf '%y %p %l\\n' | sort;"                                \
	"find project outside -type f -exec cksum {} + | sort"
/* `nest a b c` prints a tree that holds only a/b/c, whatever the names are. */
#define NEST                                                                                       \
	"entry() { printf '%s %s\\0' $1 \"$2\"; printf $(sed 's/../\\\\x&/g' <<<$3); };"           \
	"tree() { git hash-object -t tree -w --literally --stdin; };"                              \
	"blob=$(printf ../outside | git hash-object -w --stdin);"                                  \
	"nest() { if (($# == 1)); then entry 100644 \"$1\" $blob;"                                 \
	"else entry 40000 \"$1\" $(nest \"${@:2}\"); fi | tree; };"

static void start_with_outside(const char *script)
{
	start_with_copy(text("mkdir ../outside; echo safe >../outside/file; %s", script));
}

static void assert_refused(const char *reason)
{
	const char *before = host(EVERYTHING);
	assert_contains(refused("apply", "box"), reason);
	assert_text(host(EVERYTHING), before);
}

/* From now on the sandbox answers with the tree that the command prints. */
static void forge(const char *command)
{
	inside(text(
		"mkdir -p ~/.local/bin; printf '%%s\\n' '#!/bin/bash' 'case $* in *write-tree) "
		"exec "
		"cat ~/tree;; *pack-objects*) cat >~/asked; exec cat ~/pack;; esac; exec "
		"/usr/bin/git \"$@\"' "
		">~/.local/bin/git; chmod +x ~/.local/bin/git; PATH=/usr/bin:/bin; %s (%s) >~/tree;"
		"git cat-file --batch-all-objects --batch-check='%%(objectname) %%(objecttype)' |"
		"sed -n 's/ \\(tree\\|blob\\)//p' | git pack-objects -q --stdout >~/pack;"
		"find .git/objects/?? -type f -delete",
		NEST, command));
}

E2E(project_hostile, forged_paths_are_refused)
{
	start_with_outside("true");
	const char *trees[] = {
		"nest .. outside file",
		"nest . a",
		"nest ../outside/file",
		"nest .git hooks pre-commit",
		"nest dir .GiT config",
		"nest '.git. ' config",
		"nest GIT~1 config",
		"nest $'.g\\xe2\\x80\\x8cit' config",
		"nest '.git::$INDEX_ALLOCATION' config",
		"nest 'dir\\.git' config",
		"nest .sandbar-0123456789abcdef x",
		"{ entry 120000 x $blob; entry 40000 x $(nest file); } | tree",
		"entry 160000 module $blob | tree",
		"entry 100644 missing 1111111111111111111111111111111111111111 | tree",
		"entry 100644 mistyped $(nest x) | tree",
		"echo $blob",
	};
	for (size_t i = 0; i < COUNT(trees); i++) {
		forge(trees[i]);
		assert_refused("refused");
	}
	forge("echo --output=../outside/file");
	assert_refused("makes no sense");
	forge("nest fair file");
	sandbar_ok("apply", "box");
	assert_text(host("ls; cat fair/file"), "fair\n../outside");
}

E2E(project_hostile, nothing_is_written_through_a_link)
{
	start_with_outside("ln -s ../outside tracked; ln ../outside/file hard");
	host("ln -s ../outside local; ln -s .git meta");
	inside("mkdir local; echo evil >local/file");
	assert_refused("local/file is below what is a file or a symbolic link");
	inside("mv local meta");
	assert_refused("meta/file is below");

	inside("rm tracked; mv meta tracked; echo evil >hard");
	sandbar_ok("apply", "box");
	assert_text(host("cat ../outside/file tracked/file hard"), "safe\nevil\nevil\n");

	host("mv dir/c ../outside; rmdir dir; ln -s ../outside dir");
	inside("rm dir/c");
	sandbar_ok("apply", "box");
	assert_text(host("ls ../outside"), "c\nfile\n");
}

E2E(project_hostile, links_that_lead_out_need_consent)
{
	start_with_outside("true");
	const char *targets[] = {"/etc/hosts", "../.git/config", "here/../..", "../../outside"};
	for (size_t i = 0; i < COUNT(targets); i++) {
		inside(text("echo agent >a; ln -sfn .. dir/here; ln -sfn %s dir/link", targets[i]));
		assert_refused("dir/link is a symbolic link");
	}
	sandbar_ok("apply", "box", "--any-link");
	assert_same_files();
}

E2E(project_hostile, git_directories_of_any_name_are_closed)
{
	start_with_outside("true");
	host("git init -q --separate-git-dir=$PWD/meta; git init -q --bare mirror");
	inside("mkdir -p meta/hooks; touch meta/hooks/pre-commit");
	assert_refused("meta/hooks/pre-commit is in a git directory");
	inside("mv meta mirror");
	assert_refused("mirror/hooks/pre-commit is in a git directory");
	/* This shows only once other files are in place, so they must be put back. */
	inside("rm -r mirror b dir; echo agent | tee a dir; mkdir -p z/{objects,refs};"
	       "touch z/{HEAD,config,objects/x,refs/x}");
	assert_refused("would make a git directory");
}

E2E(project_hostile, ignored_files_are_neither_replaced_nor_planted)
{
	start_with_outside("echo secret >.env; echo .envrc >>.gitignore");
	inside("echo evil | tee .env .envrc a; git add -f .env .envrc");
	assert_refused(".env would overwrite an ignored file");
	inside("rm .env");
	for (int i = 0; i < 2; i++)
		assert_contains(sandbar_ok("apply", "box")->err, "ignored here: .envrc");
	assert_text(host("cat .env a; test ! -e .envrc"), "secret\nevil\n");
	assert_text(sandbar_ok("diff", "box", "--name-status")->out, "A\t.envrc\n");
}

E2E(project_hostile, malformed_commits_never_reach_the_repository)
{
	start_with_outside("true");
	inside(NEST "git update-ref HEAD $(git commit-tree -p HEAD -m x $(nest .GIT hooks x))");
	const char *before = host(EVERYTHING);
	assert_contains(refused("apply", "box", "--branch", "work"), "hasDotgit");
	assert_text(host(EVERYTHING), before);
}

E2E(project_hostile, what_setup_wrote_stays_at_home)
{
	start_in_repository("true");
	const char *before =
		host("for h in claude codex opencode; do \"$0\" setup $h >&2; done;" DESCRIBE);
	assert_text(sandbar_ok("run", "--copy", ".", "-c", "ls -A")->out,
		    ".git\n.gitignore\na\nb\ndir\n");
	sandbar_ok("create", "box", "--copy", ".");
	inside("git stash -u");
	assert_contains(sandbar_ok("apply", "box")->out, "Nothing to apply");
	assert_text(host(DESCRIBE), before);
}

E2E(project_hostile, harness_settings_need_consent)
{
	start_with_outside("echo {} >.mcp.json");
	const char *changes[] = {"echo x >.mcp.json",
				 "rm .mcp.json",
				 "mkdir .claude; touch .claude/settings.json",
				 "ln -s dir .Codex",
				 "touch dir/opencode.jsonc",
				 "touch .sandbar-setup.json"};
	for (size_t i = 0; i < COUNT(changes); i++) {
		inside(text("git stash -u; echo agent >a; %s", changes[i]));
		assert_refused("--harness-settings");
	}
	sandbar_ok("apply", "box", "--harness-settings");
	assert_same_files();
}
