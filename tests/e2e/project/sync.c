/* sandbar sync and sandbar diff. */
#include "tests/e2e/project/helpers.h"

E2E(project_sync, sends_edits_and_keeps_the_agents)
{
	start_with_copy("echo d >d");
	inside("echo agent >a; echo new >new; echo same >d");
	host("rm -r b dir; mkdir b; echo in >b/in; echo file >dir; ln -s a link; echo same >d;"
	     "echo secret >.env");
	assert_text(sandbar_ok("sync", "box")->out, "Sent 6 changes to box\n");
	assert_text(sandbar_ok("sync", "box")->out, "Sent 0 changes to box\n");
	assert_text(sandbar_ok("diff", "box", "--name-status")->out, "M\ta\nA\tnew\n");
	sandbar_ok("apply", "box");
	host("rm .env");
	assert_same_files();
}

E2E(project_sync, names_conflicts_and_changes_nothing)
{
	start_with_copy("echo '*.o' >>.gitignore");
	const char *theirs = inside("echo agent | tee a b dir/new x.o >&2;" DESCRIBE);
	host("echo user | tee a calm x.o; git add -f x.o; rm -r b dir; touch dir");
	const char *complaint = refused("sync", "box");
	const char *names[] = {"a", "b", "dir/new", "x.o"};
	for (size_t i = 0; i < COUNT(names); i++)
		assert_contains(complaint, text("conflict: %s was", names[i]));
	assert_text(inside(DESCRIBE), theirs);
	sandbar_ok("sync", "box", "--force");
	assert_same_files();
}

E2E(project_sync, follows_commits_unless_the_agent_has_its_own)
{
	start_with_copy("true");
	host("echo 1 >a; git commit -qam one; git tag t; git checkout -qb topic; echo 2 >a;"
	     "git commit -qam two; echo 3 >b; git add b; \"$0\" sync box");
	assert_text(inside(GIT_STATE), host(GIT_STATE));

	inside("echo staged >s; git add s; echo later >s");
	host("git commit -qm three; \"$0\" sync box");
	assert_text(inside("git log -1 --format=%s; git status -s; git show :s"),
		    "three\nAM s\nstaged\n");

	const char *theirs = inside("git commit -qam agent; git rev-parse HEAD");
	const char *ours = host("echo 4 >a; git commit -qam four; git rev-parse HEAD");
	assert_contains(sandbar_ok("sync", "box")->err, "yours is sandbar/topic");
	assert_text(inside("git rev-parse HEAD sandbar/topic; cat a"),
		    text("%s%s4\n", theirs, ours));

	host("\"$0\" apply box --branch work; git merge -q --no-edit work; \"$0\" sync box");
	assert_text(inside("git rev-parse HEAD; git status -s"), host("git rev-parse HEAD"));
	assert_text(sandbar_ok("diff", "box")->out, "");
}

E2E(project_sync, recovers_when_the_sandbox_loses_its_records)
{
	start_with_copy("true");
	inside("echo agent >a; rm -rf /var/tmp/.sandbar");
	assert_text(sandbar_ok("diff", "box", "--name-status")->out, "M\ta\n");
	inside("rm -rf /var/tmp/.sandbar .git");
	host("echo user >b; git commit -qam two; \"$0\" sync box");
	assert_text(inside("cat a b; git log --format=%s"), "agent\nuser\ntwo\nfirst\n");
}

E2E(project_sync, never_sends_what_became_ignored_or_was_uncovered_by_the_agent)
{
	start_in_repository("echo secret >.env");
	host("git clone -q . private; echo private >>.gitignore;"
	     "echo harmless >settings; \"$0\" create box --copy .;"
	     "echo settings >.git/info/exclude; echo secret >settings");
	inside(": >.gitignore");
	assert_contains(sandbar_ok("apply", "box")->err, "no longer ignored: .env, and others");
	assert_contains(sandbar_ok("sync", "box")->err, "not sent");
	assert_text(inside("cat settings; test ! -e .env; test ! -e private"), "harmless\n");
	host("git add .env; \"$0\" sync box");
	assert_text(inside("cat .env"), "secret\n");
}

E2E(project_sync, diff_shows_all_changes_as_harmless_text)
{
	start_with_copy("true");
	inside("git mv dir/c moved; git commit -qm move; echo '* -diff' >.git/info/attributes;"
	       "printf '\\tx\\033]0;t\\a\\rhid\\302\\233\\r\\n' >a; touch $'\\033[2J\\302\\233' é");
	const char *patch = sandbar_ok("diff", "box")->out;
	assert_contains(patch, "-a\n+\tx\\x1b]0;t\\x07\\x0dhid\\xc2\\x9b\r\n");
	assert_contains(patch, "rename to moved");
	assert_contains(patch, "b/é");
	const char *stat = sandbar_ok("diff", "box", "--stat")->out;
	assert_contains(stat, "4 files changed, 1 insertion(+), 1 deletion(-)");
	const char *all = text("%s%s%s", patch, stat, sandbar_ok("apply", "box")->out);
	require(strpbrk(all, "\033\a\x9b") == NULL, "%s", all);
}

E2E(project_sync, rules_that_a_sandbox_took_away_hold_for_later_files_and_other_sandboxes)
{
	start_with_copy(
		"echo secrets/ >>.gitignore; echo '*.key' >.git/info/exclude; mkdir secrets;"
		"echo SECRET | tee .env secrets/old dir/.env dir/a.key");
	inside(": >.gitignore; echo '!*.key' >dir/.gitignore");
	host("\"$0\" apply box; echo SECRET >secrets/new; touch plain");
	const char *search = "grep -rl SECRET .; ls plain";
	for (const char *const *directory = LIST(".", "dir"); *directory != NULL; directory++) {
		struct program *other =
			sandbar("run", "--copy", *directory, "-c", "grep -rl SECRET .");
		assert_contains(assert_exit(other, 1)->err, "not sent");
	}
	sandbar_ok("sync", "box");
	assert_text(sandbar_ok("exec", "box", "-c", search)->out, "plain\n");
	require(chdir("..") == 0);
	host("mv project moved; \"$0\" sync box --dir moved");
	assert_text(sandbar_ok("exec", "box", "-c", search)->out, "plain\n");
}

E2E(project_sync, keeps_ignored_files_that_are_in_the_way)
{
	start_with_copy("true");
	const char *theirs = inside("printf 'build/\\nout\\n!out/\\n' >>.gitignore; mkdir build;"
				    "echo precious | tee build/p out >&2;" DESCRIBE);
	host("ln -s /mnt/big build; mkdir out; touch out/x");
	const char *complaint = refused("sync", "box");
	assert_contains(complaint, "conflict: build/, with ignored files, was");
	assert_contains(complaint, "conflict: out was");
	assert_text(inside(DESCRIBE), theirs);
	sandbar_ok("sync", "box", "--force");
	assert_text(inside("readlink build; ls out"), "/mnt/big\nx\n");
}

E2E(project_sync, diff_shows_text_that_git_takes_for_binary)
{
	start_with_copy("true");
	inside("{ echo padded; head -c 100 /dev/zero; } >>a; printf 'echo hidden\\n#\\0\\n' "
	       ">new.sh;"
	       "head -c 1000 /dev/zero >image");
	const char *patch = sandbar_ok("diff", "box")->out;
	assert_contains(patch, " a\n+padded\n+\\x00");
	assert_contains(patch, "+echo hidden\n+#\\x00\n");
	require(strstr(patch, "+++ b/image") == NULL, "%s", patch);
}

E2E(project_sync, never_sends_what_a_merged_branch_uncovered)
{
	start_with_copy("echo secret >.env");
	inside("git rm -q .gitignore; git commit -qm tidy");
	host("\"$0\" apply box --branch work; git merge -q work");
	assert_contains(sandbar_ok("sync", "box")->err, "not sent");
	inside("test ! -e .env");
}

E2E(project_sync, prints_steps_that_merge_the_users_branch)
{
	start_with_copy("true");
	inside("echo agent >a; git commit -qam agent; echo draft >draft");
	host("echo user | tee b new; git rm -q dir/c; git add -A; git commit -qm user");
	const char *steps = strstr(sandbar_ok("sync", "box")->err, "run there: ");
	require(steps != NULL);
	inside(first_line(steps + strlen("run there: ")));
	assert_text(inside("git merge-base --is-ancestor sandbar/main HEAD; git status -s; cat a b "
			   "new draft"),
		    "agent\nuser\nuser\ndraft\n");
	assert_text(sandbar_ok("diff", "box", "--name-status")->out, "M\ta\nA\tdraft\n");
}

E2E(project_sync, sends_changed_settings_and_keeps_the_sandboxes_own)
{
	start_with_copy("git config user.name Local");
	host("git tag moving; \"$0\" sync box");
	const char *theirs = inside("git config user.name Agent; git tag v2; git rev-parse v2");
	const char *ours =
		host("git remote add origin https://me:secret@example.com/a.git; git config "
		     "user.email new@example.com;"
		     "git config --global user.name Hidden; echo '*.tmp' >.git/info/exclude;"
		     "git commit -q --allow-empty -m two; git tag v2; git tag -f moving >&2; git "
		     "rev-parse HEAD");
	assert_contains(sandbar_ok("sync", "box")->err, "yours is sandbar/tags/v2");
	assert_text(inside("git rev-parse v2 sandbar/tags/v2 moving"),
		    text("%s%s%s", theirs, ours, ours));
	assert_text(
		inside("git config user.name; git config user.email; git remote get-url origin; "
		       "git config --get-all remote.origin.fetch; git check-ignore x.tmp"),
		"Agent\nnew@example.com\nhttps://example.com/a.git\n+refs/heads/*:refs/remotes/"
		"origin/*\nx.tmp\n");
}

E2E(project_sync, a_rollback_does_not_undo_your_own_edits)
{
	start_with_copy("true");
	inside("echo agent >b");
	sandbar_ok("snapshot", "take", "box", "early");
	host("echo mine >>a; echo new >new; git add new; git commit -qm second");
	sandbar_ok("sync", "box");
	sandbar_ok("rollback", "box", "early");

	assert_contains(sandbar_ok("apply", "box")->err, "gone back to before a sync");
	assert_text(host("cat a b new"), "a\nmine\nagent\nnew\n");
	sandbar_ok("sync", "box");
	assert_same_files();
	assert_text(inside("git log --format=%s"), "second\nfirst\n");
}

E2E(project_sync, a_rollback_to_before_the_copy_deletes_nothing_of_yours)
{
	start_in_repository("true");
	sandbar_ok("create", "box");
	sandbar_ok("snapshot", "take", "box", "empty");
	sandbar_ok("sync", "--dir", ".", "box");
	sandbar_ok("rollback", "box", "empty");

	assert_contains(sandbar_ok("apply", "box")->err, "gone back to before its copy");
	assert_text(host("git status --porcelain"), "");
	sandbar_ok("sync", "box");
	assert_same_files();
	assert_text(inside("git log --format=%s"), "first\n");
}

E2E(project_sync, a_copy_of_the_sandbox_is_the_projects_too)
{
	start_with_copy("true");
	sandbar_ok("snapshot", "take", "box", "early");
	host("echo mine >>a");
	sandbar_ok("sync", "box");
	sandbar_ok("fork", "box", "fork");
	sandbar_ok("create", "late", "--from-snapshot", "early");
	sandbox_run("fork", "echo fork >b");
	sandbox_run("late", "echo late >c");
	assert_text(sandbar_ok("diff", "fork", "--name-status")->out, "M\tb\n");
	sandbar_ok("apply", "fork");
	sandbar_ok("apply", "late");
	assert_text(host("cat a b c"), "a\nmine\nfork\nlate\n");
}

E2E(project_sync, a_copy_from_before_an_apply_does_not_undo_it)
{
	start_with_copy("true");
	sandbar_ok("snapshot", "take", "box", "early");
	inside("echo one >a; echo one >feature");
	sandbar_ok("apply", "box");
	sandbar_ok("create", "second", "--from-snapshot", "early");
	inside_of("second", "echo two >b");
	sandbar_ok("apply", "second");
	assert_text(host("cat a b feature"), "one\ntwo\none\n");

	/* The sandbox itself may take its work back. */
	sandbar_ok("rollback", "box", "early");
	sandbar_ok("apply", "box");
	assert_text(host("git status --porcelain"), " M b\n");
}

E2E(project_sync, a_rollback_remembers_what_was_applied_before_it)
{
	start_with_copy("true");
	inside("echo agent >a");
	sandbar_ok("apply", "box");
	sandbar_ok("snapshot", "take", "box", "applied");
	host("git checkout -q a");
	sandbar_ok("sync", "box");
	sandbar_ok("rollback", "box", "applied");
	sandbar_ok("apply", "box");
	assert_text(host("cat a"), "a\n");
	sandbar_ok("sync", "box");
	assert_same_files();
}

E2E(project_sync, an_emptied_tmp_is_no_rollback)
{
	start_with_copy("true");
	inside("echo agent >a; rm b; find /tmp -mindepth 1 -delete");
	assert_text(sandbar_ok("apply", "box")->err, "");
	assert_same_files();
}

E2E(project_sync, follows_a_shallow_clone_as_it_deepens)
{
	start_in_repository("true");
	host("for i in 2 3 4 5; do echo $i >a; git commit -qam $i; done; "
	     "git clone -q --depth 1 file://$PWD ../clone");
	require(chdir("../clone") == 0);
	sandbar_ok("create", "box", "--copy", ".");
	host("git fetch -q --deepen 2");
	sandbar_ok("sync", "box");
	assert_text(inside("git log --format=%s"), "5\n4\n3\n");
	host("git fetch -q --unshallow");
	sandbar_ok("sync", "box");
	assert_text(inside("git fsck; git rev-list --count HEAD; git rev-parse "
			   "--is-shallow-repository"),
		    "5\nfalse\n");
}

E2E(project_sync, a_deleted_branch_makes_way_unless_it_has_work)
{
	start_in_repository("true");
	host("git branch old/a; git branch busy; git checkout -qb fix");
	sandbar_ok("create", "box", "--copy", ".");
	inside("git branch -f busy $(git commit-tree -p HEAD -m work HEAD^{tree})");
	host("git checkout -q main; git branch -qD fix old/a busy; git branch old; git branch "
	     "busy/b; "
	     "git checkout -qb fix/login; echo new >a; git commit -qam login");
	assert_contains(sandbar_ok("sync", "box")->err, "busy/b is not updated");
	assert_text(inside("git branch; git status --porcelain"),
		    "  busy\n* fix/login\n  main\n  old\n");

	inside("git commit -q --allow-empty -m agent");
	host("git checkout -q main");
	assert_contains(sandbar_ok("sync", "box")->err, "does not switch to main");
}
