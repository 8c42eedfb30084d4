/* What --copy takes in, and what it leaves behind. */
#include "tests/e2e/project/helpers.h"

E2E(project_copy, takes_history_and_uncommitted_work_but_nothing_ignored)
{
	start_in_repository(
		"echo '*.log' >>.gitignore; echo kept >kept.log; git add -f kept.log;"
		"printf 'x\\r\\n' >crlf; echo '* text=auto' >.gitattributes; ln -s a link");
	host("git tag -am v1 v1; git branch side; echo hidden >a; git stash -q;"
	     "echo staged >a; git add a; echo unstaged >>a; rm b; echo soon >soon; git add -N soon;"
	     "echo new >$'odd \\n\\xff\"name'; chmod +x dir/c; git update-index --split-index;"
	     "mkdir -p ~/.config/git; echo '*.swp' >~/.config/git/ignore;"
	     "printf '\\xef\\xbb\\xbfnotes\\r\\n' >.git/info/exclude; mkfifo pipe;"
	     "for f in .env x.log a.swp notes; do echo secret >$f; done");
	const char *before = host("cksum .git/index; git for-each-ref");
	assert_text(sandbar_ok("create", "box", "--copy", ".")->out, "box\n");
	assert_text(host("cksum .git/index; git for-each-ref"), before);
	host("rm .env x.log a.swp notes pipe; git stash drop -q");
	assert_same_files();
	assert_text(inside(GIT_STATE), host(GIT_STATE));
	inside("git fsck; touch b.swp notes; test -z \"$(git status --porcelain b.swp notes)\"");
	assert_text(sandbar_ok("diff", "box")->out, "");
	assert_text(inside("git commit -qm x; git log -1 --format='%an %ae'"),
		    "Ada ada@example.com\n");
}

E2E(project_copy, leaves_out_credentials_and_hooks)
{
	start_in_repository("true");
	host("git remote add a https://SECRET@example.com/a.git;"
	     "git remote add b 'https://me:SE/C@RET@example.com/b.git?token=SECRET';"
	     "git remote add c ssh://git:SECRET@example.com/c; git remote add d git@example.com:d;"
	     "git remote add e 'ext::tool SECRET'; git config remote.a.pushurl "
	     "https://SECRET@example.com;"
	     "git config branch.main.remote https://SECRET@example.com/m;"
	     "git config remote.https://SECRET@example.com.promisor false;"
	     "git config http.extraheader 'Authorization: SECRET'; git config credential.helper "
	     "SECRET;"
	     "git config url.https://SECRET@example.com.insteadof x:; git config core.sshcommand "
	     "SECRET;"
	     "printf '[user]\\nname = Included\\n[github]\\ntoken = SECRET' >.git/SECRET;"
	     "git config include.path SECRET; echo SECRET | tee .git/hooks/pre-commit "
	     ">.git/FETCH_HEAD;"
	     "git init -q --bare mirror; git -C mirror config http.extraheader SECRET");
	sandbar_ok("create", "box", "--copy", ".");
	assert_text(
		inside("grep -rlE 'SECRET|RET@' . /var/tmp/.sandbar || true; ls .git/hooks 2>&- || "
		       "true; git config user.name; git config --get-regexp 'url$|remote$'"),
		"Included\n"
		"remote.a.url https://example.com/a.git\n"
		"remote.b.url https://example.com/b.git\n"
		"remote.c.url ssh://git@example.com/c\n"
		"remote.d.url git@example.com:d\n"
		"branch.main.remote https://example.com/m\n");
}

E2E(project_copy, handles_every_kind_of_checkout)
{
	start_in_repository("true");
	host("echo 2 >>a; git commit -qam second; git config uploadpack.allowFilter true;"
	     "git worktree add -q ../linked; echo edit >../linked/b; git -C ../linked add b; cd ..;"
	     "git clone -q --shared project shared; git clone -q --depth 1 file://$PWD/project "
	     "shallow;"
	     "git clone -q --filter=blob:none file://$PWD/project partial;"
	     "git clone -q project detached; git -C detached checkout -q HEAD~;"
	     "git clone -q --sparse project sparse;"
	     "git init -q --object-format=sha256 long; cd long; touch x; git add x; git commit -qm "
	     "x");
	const char *kinds[] = {"linked",   "shared", "shallow", "partial",
			       "detached", "sparse", "long"};
	for (size_t i = 0; i < COUNT(kinds); i++) {
		require(chdir(text("../%s", kinds[i])) == 0);
		sandbar_ok("create", kinds[i], "--copy", ".");
		assert_text(inside_of(kinds[i], GIT_STATE ";" DESCRIBE),
			    host(GIT_STATE ";" DESCRIBE));
		const char *commit =
			inside_of(kinds[i], "git fsck >&2; echo 3 >z; git add z;"
					    "git commit -qm third; git rev-parse HEAD");
		sandbar_ok("apply", kinds[i], "--branch", "work");
		assert_text(host("git rev-parse work"), commit);
	}
}

E2E(project_copy, takes_submodules_and_nested_repositories)
{
	start_in_repository("true");
	host("git clone -q . ../library; git submodule -q add ../library lib;"
	     "git submodule -q add ../library unused; git commit -qm sub; git submodule -q deinit "
	     "unused;"
	     "echo edit >lib/a; echo secret >lib/.env; git init -q nested; echo n >nested/n");
	sandbar_ok("create", "box", "--copy", ".");
	host("rm lib/.env");
	assert_same_files();
	const char *state = GIT_STATE "; git submodule status; cd lib; " GIT_STATE;
	assert_text(inside(state), host(state));
	inside("echo agent >lib/b; touch lib/new nested/new; git init -q fresh; touch fresh/f;"
	       "git init -q fresh/deep; touch fresh/deep/g");
	sandbar_ok("apply", "box");
	assert_same_files();
	host("test ! -e fresh/.git; echo user >lib/dir/c; \"$0\" sync box");
	assert_same_files();
}

E2E(project_copy, takes_a_part_of_a_repository_without_its_history)
{
	start_in_repository("echo /dir/anchored >>.gitignore; touch dir/.env dir/anchored");
	assert_contains(sandbar_ok("create", "box", "--copy", "dir")->err, "without the history");
	assert_text(inside("ls -A; touch .env anchored new"), "c\n");
	host("rm dir/.env dir/anchored");
	assert_contains(sandbar_ok("apply", "box")->err, "ignored here: anchored");
	assert_text(host("ls -A dir"), "c\nnew\n");
	assert_contains(refused("apply", "box", "--branch", "x"), "not the top of a repository");
}

E2E(project_copy, takes_a_plain_directory_and_an_empty_repository)
{
	start_outside_git();
	sandbar_ok("create", "nothing", "--copy", ".");
	host("echo .env >.gitignore; touch .env a");
	sandbar_ok("create", "plain", "--copy", ".");
	assert_text(inside_of("plain", "ls -A; echo 1 >a; touch b"), ".gitignore\na\n");
	sandbar_ok("apply", "plain");
	assert_text(host("cat a; ls -A"), "1\n.env\n.gitignore\na\nb\n");

	host("git init -qb trunk");
	sandbar_ok("create", "box", "--copy", ".");
	assert_text(inside("git status -sb"), host("git status -sb"));
	assert_contains(refused("apply", "box", "--branch", "work"), "no commit");
	inside("git add -A; git commit -qm first");
	sandbar_ok("apply", "box", "--branch", "work");
	assert_text(host("git log --format=%s work"), "first\n");
}

E2E(project_copy, refuses_what_is_no_project)
{
	start_in_repository("true");
	assert_contains(refused("create", "--copy", "missing"), "cannot find the directory");
	assert_contains(refused("create", "--copy", "a"), "not a directory");
	assert_contains(refused("create", "--copy", ".git"), "name a work tree");
	assert_contains(refused("create", "--copy", fixture.home), "home directory");
	assert_text(sandbar_ok("ls", "--json")->out, "[]\n");

	use_port(server.port);
	setenv("SANDBAR_STATE", text("%s/project/state", fixture.root), 1);
	host("mkdir state; touch state/token");
	sandbar_ok("create", "box", "--copy", ".");
	assert_text(inside("ls; mkdir state; touch state/x"), "a\nb\ndir\n");
	assert_contains(refused("apply", "box"), "state directory");
	assert_contains(refused("create", "box", "--copy", "dir"), "already holds");
	setenv("SANDBAR_STATE", fixture.state, 1);
}
