/* Kills `stage` and `commit` before each call that changes a name. They run in sandbar-remote,
 * which has the local backend's own code and can be traced. */
#include "tests/engines/snapshots/calls.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PARTS "workspace home tmp"
#define DIRECTORY "remote/boxes/box"

static json_t *limits;

static const char *request_for(const char *action)
{
	return text_of_json(pack("{s:i, s:s, s:s, s:s, s:O, s:i, s:i, s:{s:s}}", "sandbar", 1,
				 "action", action, "name", "box", "snapshot", "saved", "limits",
				 limits, "first_uid", 2000000000, "uid_count", 65536, "options",
				 "directory", host_path("remote")));
}

static void perform(const char *action)
{
	assert_contains(program_run(binary_path("sandbar-remote"), request_for(action))->out,
			"\"ok\":true");
}

static bool changes_a_name(uint64_t call)
{
#ifdef SYS_rename
	if (call == SYS_rename || call == SYS_rmdir || call == SYS_mkdir)
		return true;
#endif
	return call == SYS_renameat || call == SYS_renameat2 || call == SYS_unlinkat ||
	       call == SYS_mkdirat || call == SYS_umount2;
}

static pid_t start_traced(const char *action)
{
	const char *program = binary_path("sandbar-remote");
	const char *request = request_for(action);
	pid_t pid = fork();
	if (pid == 0) {
		dup2(open("answers", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		/* The leak checker cannot work in a process that is traced. */
		execve(program, (char *const *)LIST(program, request),
		       (char *const *)LIST("ASAN_OPTIONS=detect_leaks=0", "PATH=/usr/bin:/bin"));
		_exit(127);
	}
	require(waitpid(pid, NULL, 0) == pid);
	require(ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL) ==
		0);
	return pid;
}

/* Returns false if it finished in fewer steps. */
static bool kill_at(const char *action, int step)
{
	pid_t pid = start_traced(action);
	int status;
	while (ptrace(PTRACE_SYSCALL, pid, NULL, NULL) == 0 && waitpid(pid, &status, 0) == pid &&
	       WIFSTOPPED(status)) {
		struct __ptrace_syscall_info call = {0};
		ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
		if (call.op == PTRACE_SYSCALL_INFO_ENTRY && changes_a_name(call.entry.nr) &&
		    step-- == 0) {
			require(kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
			return true;
		}
	}
	assert_contains(file_text("answers"), "\"ok\":true");
	return false;
}

static void write_files(const char *word)
{
	on_host(text("cd " DIRECTORY "; for part in " PARTS
		     "; do rm -f $part/*; touch $part/%s; done",
		     word));
}

static const char *survey(void)
{
	return on_host("cd " DIRECTORY "; find " PARTS " -mindepth 1 -printf '%f '; "
		       "ls . .. | grep -E 'next|staged' || :");
}

static const char *claim(void)
{
	return on_host("readlink /var/lib/sandbar-uids/$(stat -c %u " DIRECTORY "/workspace); "
		       "stat -c %u " DIRECTORY "/workspace");
}

static void check_each_step(int stride)
{
	perform("create");
	const char *first_claim = claim();
	write_files("saved");
	perform("save");
	write_files("later");
	int step = 0;
	for (bool killed = true; killed; step += stride) {
		killed = kill_at("stage", step);
		perform("create");
		perform("commit");
		assert_text(survey(), "later later later ");
	}
	require(step > 10);
	step = 0;
	for (bool killed = true; killed; step++) {
		write_files("later");
		perform("stage");
		killed = kill_at("commit", step);
		perform("commit");
		assert_text(survey(), "saved saved saved ");
		assert_text(claim(), first_claim);
		/* The rest only removes the old files. */
		killed = killed && step < 14;
	}
	require(step > 10);
	kill_at("stage", 12);
	perform("destroy");
	assert_text(on_host("ls remote/boxes"), "");
}

E2E(copies, are_old_or_new_wherever_they_are_killed)
{
	limits = pack("{}");
	check_each_step(1);
}

E2E(copies, are_old_or_new_on_a_disk_wherever_they_are_killed)
{
	limits = pack("{s:i}", "disk_mb", 16);
	check_each_step(3);
}
