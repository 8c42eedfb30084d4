/* The tests of projects are mostly shell text, run on either side. */
#pragma once

#include "tests/support/cli.h"

#include <unistd.h>

/* Lists the files outside any .git, with their kinds, links, execute bits and contents. */
#define DESCRIBE                                                                                   \
	"find . -name .git -prune -o ! -type d -printf '%y %p %l\\n' | LC_ALL=C sort; "            \
	"find . -name .git -prune -o -type f -perm -100 -print | LC_ALL=C sort; "                  \
	"find . -name .git -prune -o -type f -exec cksum {} + | LC_ALL=C sort"
#define GIT_STATE                                                                                  \
	"git status --porcelain -b; git for-each-ref; git log --format=%H; git ls-files -s"

#define host(script) printed(program_wait(shell_start(text("set -e; %s", script))), HERE)
#define inside(script) inside_of("box", script)
#define inside_of(sandbox, script)                                                                 \
	printed(sandbar("exec", sandbox, "-c", text("set -e; %s", script)), HERE)
#define refused(...) assert_exit(sandbar(__VA_ARGS__), 1)->err
#define assert_same_files() assert_text(inside(DESCRIBE), host(DESCRIBE))

static inline const char *printed(struct program *program, const char *place)
{
	return check_exit(place, program, 0)->out;
}

/* Leaves the test in the empty directory "project". */
static inline void start_outside_git(void)
{
	server_start();
	unsetenv("XDG_CONFIG_HOME");
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	host("printf '[user]\\nname = Ada\\nemail = ada@example.com\\n[init]\\ndefaultBranch = "
	     "main\\n"
	     "[protocol \"file\"]\\nallow = always\\n' >~/.gitconfig; mkdir project");
	require(chdir("project") == 0);
}

/* It commits a, b, dir/c, .gitignore and whatever the script makes. .env is ignored. */
static inline void start_in_repository(const char *script)
{
	start_outside_git();
	host(text("git init -q; mkdir dir; echo a >a; echo b >b; seq 50 >dir/c; echo .env "
		  ">.gitignore;"
		  "%s; git add -A; git commit -qm first",
		  script));
}

static inline void start_with_copy(const char *script)
{
	start_in_repository(script);
	sandbar_ok("create", "box", "--copy", ".");
}

static inline const char *first_line(const char *lines)
{
	return text("%.*s", (int)strcspn(lines, "\n"), lines);
}
