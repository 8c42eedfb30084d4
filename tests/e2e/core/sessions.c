/* Shell sessions: what is carried from one command to the next, and what is not. */
#include "tests/support/e2e.h"

#include <sys/stat.h>

#define SESSION BOX "/sessions/s"

static struct reply *run(const char *command)
{
	return assert_status(api_post(BOX "/processes", "{s:s, s:s, s:i}", "command", command,
				      "session", "s", "wait_ms", PATIENCE_MS),
			     201);
}

/* Of a command that must succeed with nothing to complain of. */
static const char *output(const char *command)
{
	struct reply *process = run(command);
	assert_text(text_of(process, "stderr"), "");
	assert_number(int_of(process, "exit_code"), 0);
	require(json_is_null(json_of(process, "session_warning")), "%s", process->text);
	return text_of(process, "stdout");
}

static void begin(void)
{
	server_start();
	box_create();
}

#define SHOW_STATE                                                                                 \
	"pwd; umask; dirs; declare -p plain shown list map number reference odd OLDPWD; "          \
	"declare -f greet here-doc matcher; alias; set +o; shopt -p; echo ${HOME-gone}; "          \
	"env | grep -av -e ^_= -e ^SHLVL= | sort"

E2E(sessions, carry_state_through_restarts_and_reboots)
{
	begin();
	const char *before = output(
		"mkdir -p 'a b'/$'\\xff\\n' c; pushd c >/dev/null; pushd ../'a b' >/dev/null\n"
		"cd $'\\xff\\n'; umask 027; plain='one \"two\" $three'; export shown=$'a\\nb\\''\n"
		"list=(1 '2 3' [7]=$'\\t'); declare -A map=(['k ]\"']=v); declare -i number=5\n"
		"declare -n reference=plain; odd=$'\\xfe\\xef\\xbf\\xbd41'; unset HOME\n"
		"greet() { echo \"hi $1\"; inner() { :; }; }; export -f greet\n"
		"here-doc() { cat <<END\n}\nit's\nEND\n}\n"
		"shopt -s extglob nullglob; shopt -u sourcepath; set -o pipefail -uC +B\n"
		"matcher() { case $1 in @(a|b)) echo yes;; esac; }\n"
		"alias ll='ls -l' quoted=\"echo 'a\nb'\"\n" SHOW_STATE);
	assert_contains(before, "declare -a list=([0]=\"1\" [1]=\"2 3\" [7]=$'\\t')");
	assert_text(output(SHOW_STATE), before);
	server_crash_and_restart();
	box_kill();
	wait_until(strcmp(text_of(api_get(BOX), "state"), "suspended") == 0);
	assert_text(output(SHOW_STATE), before);
	assert_text(output("quoted; bash -c 'greet you'; matcher b; here-doc; popd"),
		    "a\nb\nhi you\nyes\n}\nit's\n/workspace/c /workspace\n");

	output("unset plain; unset -f greet; unalias ll; export -n shown; set +u; cd /");
	assert_text(
		output("echo ${plain-no} $(type -t greet ll) $(printenv shown) ${#shown}; cd -"),
		"no 4\n/workspace/c\n");
	assert_text(box_output("echo ${number-no}; pwd"), "no\n/workspace\n");
}

E2E(sessions, carry_a_virtual_environment)
{
	begin();
	output("python3 -m venv --without-pip venv && source venv/bin/activate");
	assert_text(output("command -v python"), "/workspace/venv/bin/python\n");
	output("deactivate");
	assert_text(output("echo $PATH $VIRTUAL_ENV"), box_output("echo $PATH"));
}

E2E(sessions, overlapping_commands_save_only_their_own_changes)
{
	begin();
	output("mkdir sub; both=first; doomed=1");
	box_start_with("{s:s, s:s, s:s}", "id", "slow", "session", "s", "command",
		       "echo begun; " GATE("go") "; cd /tmp; built=yes; both=slow");
	box_wait_output("slow", "begun");
	output("cd sub; both=quick; unset doomed; f() { echo f; }");
	box_open_gate("go");
	box_wait("slow");
	assert_text(output("echo $PWD $built $both ${doomed-gone} $(f)"),
		    "/workspace/sub yes slow gone f\n");
}

E2E(sessions, survive_every_way_of_ending)
{
	static const struct {
		const char *command;
		int exit_code;
		bool saves;
	} endings[] = {
		{"exit 7", 7, true},
		{"set -e; false", 1, true},
		{"set -u; echo $missing", 127, true},
		{"cat <<END\nno end", 0, true},
		{"cat <<END\nx\nEND", 0, true},
		{"\necho 'open", 2, true},
		{"exec >&- 2>&- 3>x 4>y 5>z; ulimit -n 20", 0, true},
		{"PATH=; IFS=x; exit 1", 1, true},
		{"trap 'echo bye' EXIT", 0, true},
		{"trap 'exit 4' EXIT; exit 3", 4, true},
		{"trap : EXIT; trap - EXIT", 0, true},
		{"trap 'echo debug' DEBUG; trap 'echo error' ERR; false", 1, true},
		{"set -e; trap : 0; false", 1, true},
		{"f() { local mark=local; g; }; g() { local mark=deeper own=1; exit 5; }; f", 5,
		 true},
		{"exec true", 0, false},
		{"kill -9 $$", 137, false},
		{"kill $$", 143, false},
		{"ulimit -f 0", 0, false},
	};
	begin();
	for (size_t i = 0; i < COUNT(endings); i++) {
		struct reply *process = run(text("mark=%zu; %s", i, endings[i].command));
		require(int_of(process, "exit_code") == endings[i].exit_code, "%s", process->text);
		assert_text(text("%s: %s", endings[i].command, output("echo \"$mark${own-}\"")),
			    text("%s: %s\n", endings[i].command,
				 endings[i].saves ? text("%zu", i) : ""));
		assert_status(api_delete(SESSION), 204);
	}
	struct reply *late =
		api_post(BOX "/processes", "{s:s, s:s, s:i, s:i}", "command", "mark=1; sleep 99",
			 "session", "s", "timeout_ms", 100, "wait_ms", PATIENCE_MS);
	assert_text(text_of(late, "reason"), "timeout");
	assert_text(output("echo $mark; ls -A /dev/shm"), "\n.sandbar\n");
}

E2E(sessions, look_like_plain_bash)
{
	const char *const *commands = LIST(
		"echo $# \"$@\" $0 $? $- $LINENO $SHLVL $_", "set -x; echo a; f() { echo b; }; f",
		"nonesuch\n\ncd /nowhere", "echo 'open", "if then", "return", "ls /proc/self/fd; :",
		"declare -F; alias; compgen -v | grep -e sandbar -e BASH_ENV; env | sort; :",
		"trap; trap -p EXIT", "set -x; trap 'echo bye $?' EXIT; (exit 3)",
		"trap \"echo 'a  b'\" INT EXIT; trap; trap -p EXIT | cat; trap 0; trap -p",
		"old=$(trap -p EXIT); trap 'echo no' EXIT; trap - EXIT; eval \"$old\"",
		"(trap 'echo inner' EXIT; echo body); echo after",
		"f() { trap 'echo left; trap - RETURN' RETURN; echo in; }; f; g() { echo g; }; g",
		"trap 'echo error' ERR; false; trap - ERR; false",
		"trap 'echo caught; exit 9' TERM; kill $$; echo no",
		"trap 'echo last' EXIT; kill $$", "trap -l | head -1; trap : NONE 2>&-; echo $?",
		"f() { local x=1; exit; }; trap 'echo $x' EXIT; f", "set -x; f() { exit 2; }; f",
		"set -e; trap 'echo \"$? $LINENO\"' EXIT; ls /none",
		"set -x; trap 'echo a; exit' EXIT; (exit 4)");
	begin();
	for (; *commands != NULL; commands++) {
		struct reply *plain = box_run(*commands);
		struct reply *process = run(*commands);
		assert_text(text("%s\n%s", *commands, text_of(process, "stdout")),
			    text("%s\n%s", *commands, text_of(plain, "stdout")));
		assert_text(text_of(process, "stderr"), text_of(plain, "stderr"));
		assert_number(int_of(process, "exit_code"), int_of(plain, "exit_code"));
		assert_status(api_delete(SESSION), 204);
	}
	output("broken() { nonesuch; }");
	assert_text(text_of(run("broken"), "stderr"),
		    "environment: line 2: nonesuch: command not found\n");
}

E2E(sessions, leave_behind_what_would_trip_the_next_command)
{
	begin();
	run("readonly fixed=1; f() { :; }; readonly -f f; trap 'echo bye' EXIT; ulimit -n 99; set "
	    "-ex");
	assert_text(output("false; fixed=2; f() { echo new; }; f; echo $fixed; ulimit -n"),
		    "new\n2\n1024\n");
	output("cd() { echo own; }; printf() { :; }; declare() { :; }; alias builtin=false "
	       "pwd=false; "
	       "set -a; shopt -s nocasematch");
	output("x=1; \\builtin cd /tmp; set -o posix");
	assert_text(output("printenv x PWD; cd"), "1\n/tmp\nown\n");
}

E2E(sessions, save_what_the_commands_own_exit_trap_changes)
{
	begin();
	output("echo \"trap 'cd /tmp; late=1' EXIT\" >library");
	output(". ./library; early=1");
	assert_text(output("echo $PWD $early $late"), "/tmp 1 1\n");
	struct reply *process = run("leave() { local status=$?; cd /usr; exit $status; }; trap "
				    "leave EXIT; cd /; exit 3");
	assert_number(int_of(process, "exit_code"), 3);
	assert_text(output("echo $PWD ${status-no} $(type -t exit)"), "/usr no builtin\n");
}

E2E(sessions, are_saved_by_the_shell_and_not_by_a_child_that_was_killed)
{
	begin();
	for (int i = 0; i < 30; i++)
		assert_text(
			text_of(run(text("echo ${n--1}; sleep 9 & kill $!; n=%d", i)), "stdout"),
			text("%d\n", i - 1));
}

E2E(sessions, hold_very_many_names)
{
	begin();
	output("for i in {1..20000}; do declare v$i=1; done");
	assert_text(output("echo $v20000"), "1\n");
}

E2E(sessions, take_cwd_and_env_for_one_command_only)
{
	server_start();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:s, s:s, s:s, s:s}}", "id", "box", "env",
			       "A", "sandbox", "B", "sandbox", "SSH_CLIENT", "x", "BASH_ENV",
			       "/workspace/rc"),
		      201);
	output("echo 'C=rc' >rc; cd /tmp; A=session; B=session");
	struct reply *process =
		api_post(BOX "/processes", "{s:s, s:s, s:s, s:{s:s}, s:i}", "command",
			 "echo $PWD $A $B $C; D=1; cd bin", "session", "s", "cwd", "/usr", "env",
			 "A", "call", "wait_ms", PATIENCE_MS);
	assert_text(text_of(process, "stdout"), "/usr call session rc\n");
	assert_text(output("echo $PWD $A $B $D $BASH_ENV"),
		    "/tmp session session 1 /workspace/rc\n");
}

E2E(sessions, set_aside_state_that_would_break_later_commands)
{
	begin();
	output("mkdir -p empty/gone/deep; touch precious; cd empty/gone/deep; rm -r "
	       "/workspace/empty/gone");
	struct reply *process = run("rm -rf ./*; pwd");
	assert_text(text_of(process, "stdout"), "/workspace/empty/gone/deep\n");
	assert_contains(text_of(process, "session_warning"), "gone/deep is gone");
	assert_text(output("pwd; find . | sort"), "/workspace\n.\n./empty\n./precious\n");
	output("mkdir empty/gone; cd empty/gone; rmdir ../gone");
	assert_contains(text_of(run("cd .."), "session_warning"), "now in /workspace/empty.");
	output("chmod 0 .");
	process = run("echo ran");
	assert_number(int_of(process, "exit_code"), 126);
	assert_contains(text_of(process, "stderr"), "nothing was run");
	assert_text(output("pwd"), "/workspace\n");

	process = run("printf -v huge %200000s; kept=$huge; export huge; small=1");
	assert_contains(text_of(process, "session_warning"), "variable huge was not saved");
	assert_text(output("/bin/echo ${#huge} ${#kept} $small"), "0 200000 1\n");

	output("printf -v second %700000s");
	process = run("third=$kept; small=2");
	assert_contains(text_of(process, "session_warning"), "full (1 MiB)");
	const char *path = text(BOX "/processes/%s", text_of(process, "id"));
	assert_contains(text_of(api("GET", path), "session_warning"), "variable:third");
	output("third=$kept; unset second");
	assert_text(output("echo ${#third} $small"), "200000 2\n");
	assert_contains(text_of(run("printf -v vast %9000000s"), "session_warning"), "8 MiB");
	assert_text(output("echo ${#vast} $small"), "0 2\n");
}

E2E(sessions, save_what_ended_while_the_server_was_down)
{
	begin();
	box_start_with("{s:s, s:s, s:s}", "id", "p", "session", "s", "command",
		       "echo begun; " GATE("go") "; printf -v big %900000s; touch done");
	box_wait_output("p", "begun");
	server_kill();
	box_open_gate("go");
	wait_until(stat(box_path("workspace/done"), &(struct stat){0}) == 0);
	server_start_again();
	server_crash_and_restart();
	box_wait("p");
	assert_text(output("echo ${#big}"), "900000\n");
}

E2E(sessions, take_a_long_command_and_a_terminal)
{
	begin();
	output(text("x=1 #%s\ncd /tmp", text_repeat("-", 500000)));
	struct reply *process = api_post(BOX "/processes", "{s:s, s:s, s:{s:i, s:i}, s:i}",
					 "command", "/bin/echo $x $PWD; x=2", "session", "s", "tty",
					 "rows", 9, "cols", 40, "wait_ms", PATIENCE_MS);
	assert_text(text_of(process, "stdout"), "1 /tmp\r\n");
	assert_text(output("echo $x $COLUMNS"), "2\n");
}

E2E(sessions, are_listed_shown_and_deleted)
{
	begin();
	assert_error(api_get(SESSION), 404, "not_found", "first command");
	assert_error(api_post(BOX "/processes", "{s:[s], s:s}", "argv", "true", "session", "s"),
		     400, "invalid_request", "command");
	assert_text(text_of(run("cd /tmp; TOKEN=hunter2; f() { :; }; alias a=b"), "session"), "s");
	struct reply *session = assert_status(api_get(SESSION), 200);
	assert_text(text_of(session, "cwd"), "/tmp");
	assert_contains(text_of_json(json_of(session, "variables")), "\"TOKEN\"");
	assert_text(text_of(session, "functions.0"), "f");
	assert_text(text_of(session, "aliases.0"), "a");
	cr_assert_null(strstr(session->text, "hunter2"));

	box_start_with("{s:s, s:s, s:s}", "id", "slow", "session", "t", "command",
		       GATE("go") "; x=1");
	struct reply *page = api_get(BOX "/sessions?limit=1");
	assert_text(text_of(page, "items.0.name"), "s");
	page = api_get(BOX "/sessions?limit=1&cursor=%s", text_of(page, "next_cursor"));
	assert_text(text_of(page, "items.0.name"), "t");
	require(json_is_null(json_of(page, "next_cursor")));

	assert_status(api_delete(BOX "/sessions/t"), 204);
	box_open_gate("go");
	box_wait("slow");
	assert_status(api_delete(BOX "/sessions/t"), 404);
	assert_status(api_delete(BOX), 204);
	box_create();
	assert_status(api_get(SESSION), 404);
}

/* Puts a bwrap first in PATH that covers bash with a file that cannot be run. */
static void hide_bash_from_sandboxes(void)
{
	static const char wrapper[] = "#!/bin/bash\n"
				      "for word; do\n"
				      "  [[ $word != --proc ]] || words+=(--ro-bind /etc/passwd "
				      "\"$(realpath /bin/bash)\")\n"
				      "  words+=(\"$word\")\n"
				      "done\n"
				      "PATH=${PATH#*:} exec bwrap \"${words[@]}\"\n";
	file_create("bwrap", wrapper, strlen(wrapper));
	require(chmod("bwrap", 0755) == 0 && chmod(fixture.root, 0755) == 0);
	setenv("PATH", text("%s:%s", fixture.root, getenv("PATH")), 1);
}

E2E(sessions, carry_the_directory_and_exports_under_plain_sh)
{
	hide_bash_from_sandboxes();
	begin();
	assert_text(output("echo $0; cd /tmp; export A=\"it's\nhere\"; plain=1; unset HOME"),
		    "sh\n");
	assert_number(
		int_of(run(text("export B=2; exit 3 #%s", text_repeat("-", 200000))), "exit_code"),
		3);
	assert_text(output("echo \"$PWD $A $B ${plain-no} ${HOME-gone}\"; ls /proc/self/fd"),
		    "/tmp it's\nhere 2 no gone\n0\n1\n2\n3\n");
}

/* The guest then compares with the state that the earlier shell had loaded. */
E2E(sessions, a_command_after_an_idle_one_saves_just_its_own_changes)
{
	begin();
	output("kept=1 dropped=1");
	output("true");
	assert_status(api_post(BOX "/processes", "{s:s, s:s, s:s}", "id", "slow", "command",
			       "until [ -e go ]; do sleep 0.01; done; unset dropped; late=1",
			       "session", "s"),
		      201);
	output("kept=2");
	output("touch go");
	assert_number(int_of(api_get(PROCESS("slow") "?wait_ms=60000"), "exit_code"), 0);
	assert_text(output("echo $kept ${dropped-gone} $late"), "2 gone 1\n");

	output("trap : USR1");
	output("true");
	assert_status(api_post(BOX "/processes", "{s:s, s:s, s:{s:s}, s:i}", "command", "true",
			       "session", "s", "env", "once", "1", "wait_ms", PATIENCE_MS),
		      201);
	assert_text(output("declare -F; echo ${once-unset}"), "unset\n");
}
