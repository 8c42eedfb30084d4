/* sandbar apply, with an agent that means well. */
#include "tests/e2e/project/helpers.h"

E2E(project_apply, brings_every_kind_of_change)
{
	start_with_copy(
		"mkdir -p gone/deep tree/sub; touch gone/deep/x tree/sub/y leaf tool private;"
		"chmod +x tool; chmod 600 private; ln -s dir door; ln -s a pointer");
	const char *git_before = host("cksum .git/index; git for-each-ref");
	inside("git mv dir/c renamed; git commit -qm move; chmod +x a private; chmod -x tool; rm "
	       "-r b gone;"
	       "head -c 300000 /dev/urandom >binary; rm -r tree leaf door; echo file >tree;"
	       "mkdir -p leaf/sub door; touch leaf/sub/z door/c ':(top)*' -- -n $'\\xff\\n';"
	       "ln -sfn renamed pointer; ln -s ../../a leaf/sub/up; chmod 4777 binary");
	sandbar_ok("apply", "box");
	assert_same_files();
	assert_text(host("test ! -e gone; stat -c %a private; find binary -perm /7002"), "700\n");
	assert_text(host("cksum .git/index; git for-each-ref"), git_before);
	assert_text(sandbar_ok("diff", "box")->out, "");

	host("echo later >a");
	assert_contains(sandbar_ok("apply", "box")->out, "Nothing to apply");
	assert_text(host("cat a"), "later\n");
}

E2E(project_apply, changes_nothing_on_a_conflict)
{
	start_with_copy("touch d e");
	inside("echo agent | tee a d e new calm >&2; rm -r b dir; touch dir");
	const char *ours = host("echo user | tee a b new dir/.env >&2; rm d; chmod +x e;" DESCRIBE);
	const char *complaint = refused("apply", "box");
	const char *names[] = {"a", "b", "d", "e", "new", "dir"};
	for (size_t i = 0; i < COUNT(names); i++)
		assert_contains(complaint, text("conflict: %s ", names[i]));
	assert_text(host(DESCRIBE), ours);
	host("git checkout -q .; rm dir/.env; echo agent >new; \"$0\" apply box");
	assert_same_files();
}

E2E(project_apply, follows_a_project_that_has_moved)
{
	start_with_copy("true");
	inside("echo agent >a");
	require(chdir("..") == 0);
	host("mv project moved");
	assert_contains(refused("apply", "box"), "--dir");
	sandbar_ok("apply", "box", "--dir", "moved");
	assert_text(host("cat moved/a"), "agent\n");
}

E2E(project_apply, branch_fetches_commits_and_moves_only_its_own)
{
	start_with_copy("true");
	const char *files = host("git branch mine; cksum .git/index;" DESCRIBE);
	const char *commit =
		inside("echo 1 >a; git commit -qam one; git tag evil; touch x; git rev-parse @");
	assert_contains(sandbar_ok("apply", "box", "--branch", "work")->err, "not committed");
	sandbar_ok("apply", "box", "--branch", "work");
	assert_text(host("git rev-parse work; git tag; git fsck"), commit);
	assert_contains(refused("apply", "box", "--branch", "mine"),
			"did not come from this sandbox");
	assert_contains(refused("apply", "box", "--branch", "main"),
			"did not come from this sandbox");
	assert_contains(refused("apply", "box", "--branch", "a..b"), "cannot be the name");

	commit = inside("git commit -q --allow-empty -m two; git rev-parse HEAD");
	host("git worktree add -q ../other work");
	assert_contains(refused("apply", "box", "--branch", "work"), "other");
	host("git worktree remove ../other; \"$0\" apply box --branch work");
	inside("git commit -q --amend --allow-empty -m rewritten");
	assert_contains(refused("apply", "box", "--branch", "work"), "choose another name");
	assert_text(host("git rev-parse work"), commit);
	sandbar_ok("apply", "box", "--branch", "older", "--from", "HEAD~");
	assert_text(host("git log -1 --format=%s older"), "one\n");
	assert_text(host("cksum .git/index;" DESCRIBE), files);
}

E2E(project_apply, branch_works_after_the_users_history_was_rewritten)
{
	start_with_copy("true");
	host("git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q "
	     "--prune=now");
	inside("git commit -q --allow-empty -m agent");
	sandbar_ok("apply", "box", "--branch", "work");
	assert_text(host("git log --format=%s work"), "agent\nfirst\n");
}

E2E(project_apply, run_keeps_the_sandbox_only_while_it_holds_work)
{
	start_in_repository("true");
	struct program *idle = sandbar("run", "--copy", ".", "-c", "cat a; touch .env; exit 3");
	assert_text(assert_exit(idle, 3)->out, "a\n");
	assert_text(idle->err, "");
	assert_text(host("\"$0\" ls --json; ls $SANDBAR_STATE/projects"), "[]\n");

	const char *cases[][2] = {{"git commit -q --allow-empty -m x", "apply --branch NAME"},
				  {"echo x >a; git stash -q", "apply --branch NAME"},
				  {"touch x; chmod 0 x", "its changes are unknown"},
				  {"echo agent >a", "unapplied changes"}};
	const char *notice = NULL;
	for (size_t i = 0; i < COUNT(cases); i++) {
		notice = sandbar_ok("run", "--copy", ".", "-c", cases[i][0])->err;
		assert_contains(notice, cases[i][1]);
		assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), i + 1);
	}
	const char *id = first_line(strstr(notice, "sandbar apply ") + strlen("sandbar apply "));
	sandbar_ok("apply", id);
	assert_text(host("cat a"), "agent\n");
	sandbar_ok("rm", id);
	require(strstr(host("ls $SANDBAR_STATE/projects"), id) == NULL);
}

E2E(project_apply, run_keeps_work_that_only_git_holds)
{
	start_in_repository("git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib;"
			    "git submodule -q add ../lib; echo build/ >>.gitignore");
	host("git tag -am v0 v0; echo staged >b; git add b");
	assert_text(
		sandbar_ok("run", "--copy", ".", "-c",
			   "git status; git init -q build/dep; cd build/dep; touch x; git add x")
			->err,
		"");
	const char *cases[] = {
		"cd lib; git checkout -b fix; git commit --allow-empty -m x; git checkout main",
		"git checkout --detach; git commit --allow-empty -om x; git tag v1; git checkout "
		"main",
		"echo x >a; git add a; echo a >a"};
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_contains(
			sandbar_ok("run", "--copy", ".", "-c", text("set -e; %s", cases[i]))->err,
			"has unapplied changes");
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), COUNT(cases));
}

E2E(project_apply, a_submodule_has_only_its_own_ignore_rules)
{
	start_with_copy(
		"git init -q ../dep; (cd ../dep; mkdir lib other; echo x >lib/x; echo y >other/y; "
		"echo '*.o' >.gitignore; git add -A; git commit -qm x); "
		"git submodule add -q ../dep 'a&b'; echo lib/ >>.gitignore");
	inside("cd 'a&b'; git mv lib/x lib/y; echo new >lib/new; touch lib/built.o; "
	       "mv other moved; ln -s moved other");
	sandbar_ok("apply", "box");
	assert_text(host("cd 'a&b'; ls lib; readlink other"), "new\ny\nmoved\n");
}

E2E(project_apply, a_part_of_a_repository_keeps_the_exceptions_from_above)
{
	start_in_repository(
		"mkdir -p pkg/web/lib; touch pkg/web/lib/old; "
		"printf '%s\\n' lib/ '!pkg/*/lib/' out/ '!/pkg/other/out/' >>.gitignore");
	sandbar_ok("create", "box", "--copy", "pkg/web");
	inside("touch lib/new; mkdir out; touch out/built");
	assert_text(sandbar_ok("diff", "--name-status", "box")->out, "A\tlib/new\n");
}

E2E(project_apply, never_does_half_of_a_rename)
{
	start_with_copy("echo build/ >>.gitignore");
	inside("mkdir build; git mv dir/c build/c; echo agent >a");
	const char *before = host(DESCRIBE);
	assert_contains(refused("apply", "box"), "dir/c was renamed to a path that is ignored");
	assert_text(host(DESCRIBE), before);
	host("echo .env >.gitignore; \"$0\" apply box; \"$0\" sync box");
	assert_same_files();
}

E2E(project_apply, brings_what_is_no_longer_ignored_the_second_time)
{
	start_with_copy("echo build/ >>.gitignore");
	inside("echo .env >.gitignore; mkdir build; echo 1 >build/x");
	assert_contains(sandbar_ok("apply", "box")->err, "ignored here: build/x");
	assert_contains(sandbar_ok("apply", "box")->out, "A build/x");
	inside("echo 2 >build/x");
	sandbar_ok("apply", "box");
	assert_same_files();
}

E2E(project_apply, branch_says_how_to_go_on_after_a_merge)
{
	start_with_copy("true");
	inside("echo 1 >a; git commit -qam one");
	assert_contains(sandbar_ok("apply", "box", "--branch", "work")->out, "`sandbar sync box`");
	host("git merge -q work");
	inside("echo 2 >a");
	for (const char *const *command = LIST("apply", "sync"); *command != NULL; command++)
		assert_contains(refused(*command, "box"), "`sandbar apply box --branch work`");
	inside("git commit -qam two");
	host("\"$0\" apply box --branch work; git merge -q work; \"$0\" sync box");
	inside("echo 3 >a");
	sandbar_ok("apply", "box");
	assert_text(host("cat a"), "3\n");
}
