/* SANDBAR_URL=ssh://box, with the real ssh and sshd. */
#include "base/fd.h"
#include "tests/e2e/laptop/remote.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <unistd.h>

static const char *failure_with(const char *url)
{
	setenv("SANDBAR_URL", url, 1);
	return assert_exit(sandbar("ls"), 1)->err;
}

E2E(ssh, starts_a_server_that_outlives_the_session_and_stops_it)
{
	struct sshd *sshd = remote_start();
	host_shell(text("cd %s && echo 'echo Welcome; printf \"no line end\"; echo oops >&2;"
			"export SANDBAR_URL=ssh://box' >.bashrc &&"
			"echo 'echo hello; PATH=$PATH:/only/at/login' >.bash_profile",
			sshd->home));
	remote_configure(sshd, "RequestTTY force\nRemoteCommand tmux attach\nLogLevel DEBUG3\n"
			       "ControlMaster auto\nControlPersist 600\nControlPath master");
	assert_text(sandbar_ok("down")->out, "No server is running on box.\n");
	assert_text(sandbar_ok("create", "work")->err, "");
	wait_until(signal_ssh(sshd, 0) == 0);
	long pid = strtol(file_text(state_path("lock")), NULL, 10);
	assert_contains(host_shell(text("tr '\\0' '\\n' </proc/%ld/environ", pid)),
			":/only/at/login\n");

	size_t length = 3 * MIB;
	const uint8_t *bytes = random_bytes(1, length);
	struct program *cat = program_start(.argv = SANDBAR("exec", "work", "--", "cat"),
					    .input = bytes, .input_length = length);
	assert_bytes(assert_exit(program_wait(cat), 0)->out_bytes, bytes, length);
	assert_contains(sandbar_ok("doctor")->out, "ssh://box");
	assert_number(strtol(file_text(state_path("lock")), NULL, 10), pid);

	server_discover();
	assert_contains(assert_exit(sandbar("ui"), 1)->err,
			text("ssh -N -L '7778:%s' box`", server.url + strlen("http://")));

	assert_text(sandbar_ok("down")->out, "The server and its sandboxes on box are stopped.\n");
	assert_number(sshd_logins(sshd), 6);
	wait_until(signal_ssh(sshd, 0) == 0);
}

E2E(ssh, carries_many_connections_in_one_session_through_a_jump_host)
{
	struct sshd *sshd = remote_start("MaxSessions 1");
	remote_configure(sshd, "Host inner\nHostName 127.0.0.1\nProxyJump box");
	setenv("SANDBAR_URL", text("ssh://%s@inner:%d", sshd->user, sshd->port), 1);
	struct harness *harness = harness_start();
	int calls[16];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = call_begin(harness, "shell", "{s:s}", "command",
				      text("touch %zu; until [ $(ls | wc -l) = 16 ]; do sleep 0.1; "
					   "done; echo all",
					   i));
	for (size_t i = 0; i < COUNT(calls); i++)
		assert_contains(call_result(harness, calls[i]), "all\n");
	assert_number(sshd_logins(sshd), 2);

	assert_number(signal_ssh(sshd, 0), 2);
	kill(harness->relay->pid, SIGKILL);
	wait_until(signal_ssh(sshd, 0) == 0);
}

E2E(ssh, says_what_to_do_when_the_box_lacks_the_program_or_the_server_fails)
{
	struct sshd *sshd = remote_start();
	host_shell(text("cd %s && mv .local/bin 'my tools' && touch file", sshd->home));
	assert_contains(failure_with("ssh://box/~/tools/sandbar"), "no program ~/tools/sandbar");
	if (access("/usr/local/bin/sandbar", F_OK) < 0)
		assert_contains(failure_with("ssh://box"), "end SANDBAR_URL with its path");
	setenv("SANDBAR_URL", "ssh://box/~/my%20tools/sandbar", 1);
	sandbar_ok("down");
	host_shell(text("echo 'export SANDBAR_STATE=~/file/state' >%s/.bashrc", sshd->home));
	assert_contains(assert_exit(sandbar("ls"), 1)->err, "on box: set SANDBAR_STATE");
}

E2E(ssh, passes_on_refusals_at_once_even_when_reconnecting)
{
	struct sshd *sshd = remote_start();
	struct harness *harness = harness_start();
	assert_contains(run_in(harness, "echo in"), "in");
	file_create(text("%s.pub", sshd->key), "", 0);
	signal_ssh(sshd, SIGKILL);
	const char *said = call_error(harness, "shell", "{s:s}", "command", "true");
	assert_contains(said, "Permission denied (publickey)");
	require(strstr(said, "gave up after") == NULL, "%s", said);
	harness_end(harness);

	file_create(sshd->known_hosts, "", 0);
	assert_contains(failure_with("ssh://box"), "Host key verification failed");
	remote_configure(sshd, "ProxyCommand sh -c 'echo no route >&2'");
	assert_contains(failure_with("ssh://box"), "cannot reach box. ssh said: no route");
	setenv("PATH", "/nonexistent", 1);
	assert_contains(failure_with("ssh://box"), "needs ssh here");
}

E2E(ssh, takes_no_option_or_command_from_the_url)
{
	host_shell("mkdir bin; printf '#!/bin/sh\\n: >ran\\n' >bin/ssh; chmod +x bin/ssh");
	setenv("PATH", text("%s/bin", fixture.root), 1);
	static const char *const urls[] = {
		"ssh://",          "ssh://-V",        "ssh://%2DV",    "ssh://-V@box",
		"ssh://a b",       "ssh://box:22x",   "ssh://box:0",   "ssh://me:secret@box",
		"ssh://$(id)",     "ssh://`id`@box",  "ssh://box/a'b", "ssh://box/%22",
		"ssh://box/$HOME", "ssh://box/a%0Ab", "ssh://[::1",    "ssh://box?x=1"};
	for (size_t i = 0; i < COUNT(urls); i++)
		assert_contains(failure_with(urls[i]), "SANDBAR_URL");
	require(access("ran", F_OK) < 0);
	failure_with("ssh://me@[::1]:22/");
	require(access("ran", F_OK) == 0);
}

static void await_on_terminal(int master, struct buf *shown, const char *part)
{
	while (strstr(buf_text(shown), part) == NULL) {
		require(wait_for_fd(master, POLLIN, PATIENCE_MS), "%s", buf_text(shown));
		ssize_t got = read(master, buf_reserve(shown, KIB), KIB);
		require(got > 0, "no \"%s\" in: %s", part, buf_text(shown));
		shown->length += (size_t)got;
	}
	buf_free(shown);
}

static struct program *start_on_terminal(int terminal, const char *command)
{
	return program_start(.argv = LIST("bash", "-c", text("exec 2>&1; %s", command),
					  binary_path("sandbar")),
			     .terminal = terminal);
}

E2E(ssh, asks_for_a_passphrase_once_and_only_a_person)
{
	struct sshd *sshd = remote_start();
	host_shell(text("ssh-keygen -q -p -a 1 -N secret -f %s", sshd->key));
	int master;
	int terminal;
	require(openpty(&master, &terminal, NULL, NULL, NULL) == 0);
	auto_buf struct buf shown = {0};

	struct program *program = start_on_terminal(
		terminal,
		"exec \"$0\" run -- sh -c 'trap \"exit 7\" INT; echo up; sleep 99 & wait'");
	await_on_terminal(master, &shown, "Enter passphrase");
	require(fd_write_all(master, "secret\n", 7) == 0);
	await_on_terminal(master, &shown, "up\r\n");
	/* Ctrl-C goes to the sandbox, by way of an ssh that must survive it. */
	require(fd_write_all(master, "\3", 1) == 0);
	assert_exit(program_wait(program), 7);
	assert_number(sshd_logins(sshd), 1);

	program = start_on_terminal(terminal, "exec \"$0\" ls");
	await_on_terminal(master, &shown, "Enter passphrase");
	require(fd_write_all(master, "\3", 1) == 0);
	assert_exit(program_wait(program), 128 + SIGINT);
	wait_until(signal_ssh(sshd, 0) == 0);

	start_on_terminal(terminal,
			  "{ echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}';"
			  "cat; } | \"$0\" mcp | cat");
	await_on_terminal(master, &shown, "ssh-add your key");
}
