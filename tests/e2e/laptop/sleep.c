/* The laptop is closed during a build, and opened again. */
#include "base/fd.h"
#include "tests/e2e/laptop/remote.h"

#include <pty.h>
#include <signal.h>
#include <unistd.h>

#define BUILD(name)                                                                                \
	"echo ran >>" name ".runs; until [ -e closed ]; do sleep 0.05; done; seq 1000; "           \
	"touch " name ".built"

struct laptop {
	struct sshd *sshd;
	struct harness *harness;
	struct program *shell;
	int keyboard;
	int call;
};

static void wait_for_file(const char *name)
{
	wait_until(api_get(BOX "/files?path=%s", name)->status == 200);
}

static void type(const struct laptop *laptop, const char *line)
{
	require(fd_write_all(laptop->keyboard, line, strlen(line)) == 0);
}

static void start_builds(struct laptop *laptop)
{
	server_start();
	box_create();
	int terminal;
	require(openpty(&laptop->keyboard, &terminal, NULL, NULL, NULL) == 0);
	require(fd_set_nonblocking(laptop->keyboard) == 0);
	laptop->shell = program_start(.argv = SANDBAR("shell", "box"), .terminal = terminal);
	laptop->harness = harness_start("--sandbox", "box");
	laptop->call = call_begin(laptop->harness, "shell", "{s:s}", "command", BUILD("agent"));
	type(laptop, BUILD("person") "\n");
	wait_for_file("agent.runs");
	wait_for_file("person.runs");
}

/* The ssh processes get `fate`: killed, they have lost their connections; stopped, they are as
 * silent as a connection that a router has forgotten. */
static void sleep_through_builds(const struct laptop *laptop, int fate)
{
	kill(laptop->shell->pid, SIGSTOP);
	kill(laptop->harness->relay->pid, SIGSTOP);
	assert_number(signal_ssh(laptop->sshd, fate), 2);
	box_run("touch closed");
	wait_for_file("agent.built");
	wait_for_file("person.built");
	kill(laptop->shell->pid, SIGCONT);
	kill(laptop->harness->relay->pid, SIGCONT);
}

static bool shows(const struct laptop *laptop, struct buf *screen, const char *part)
{
	for (ssize_t got; (got = read(laptop->keyboard, buf_reserve(screen, KIB), KIB)) > 0;)
		screen->length += (size_t)got;
	return strstr(buf_text(screen), part) != NULL;
}

static void sleep_and_wake(int fate)
{
	struct laptop laptop = {.sshd = remote_start()};
	start_builds(&laptop);
	sleep_through_builds(&laptop, fate);

	type(&laptop, "exit 7\n");
	auto_buf struct buf screen = {0};
	const char *lines = host_shell("seq 1000 | sed 's/$/\\r/'");
	wait_until(shows(&laptop, &screen, lines));
	assert_exit(program_wait(laptop.shell), 7);
	assert_contains(call_result(laptop.harness, laptop.call), host_shell("seq 1000"));
	assert_contains(run_in(laptop.harness, "cat *.runs | wc -l"), "2\n");
	harness_end(laptop.harness);
	assert_number(sshd_logins(laptop.sshd), 4);
	wait_until(signal_ssh(laptop.sshd, 0) == 0);
}

E2E(ssh_sleep, a_master_of_the_users_is_shared_until_it_goes_silent)
{
	struct sshd *sshd = remote_start();
	remote_configure(sshd, "ControlPath master");
	struct program *master = program_start(.argv = LIST("ssh", "-MN", "box"));
	wait_until(access("master", F_OK) == 0);
	struct harness *harness = harness_start();
	assert_contains(run_in(harness, "echo before"), "before");
	assert_number(sshd_logins(sshd), 1);
	kill(master->pid, SIGSTOP);
	assert_contains(run_in(harness, "echo after"), "after");
	assert_number(sshd_logins(sshd), 2);
	harness_end(harness);
}

E2E(ssh_sleep, a_shell_and_a_call_finish_after_the_connection_was_cut)
{
	sleep_and_wake(SIGKILL);
}

E2E(ssh_sleep, a_shell_and_a_call_finish_after_the_connection_went_silent)
{
	sleep_and_wake(SIGSTOP);
}
