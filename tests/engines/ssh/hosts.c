/* Templates, and what differs from one host or account to the next. */
#include "base/fd.h"
#include "base/link.h"
#include "tests/engines/ssh/host.h"
#include "tests/support/janitor.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_bad_template(const char *members, const char *mention)
{
	assert_error(
		api("PUT", "/v1/templates/bad", .body = text("{\"backend\":\"ssh\",%s}", members)),
		400, "invalid_request", mention);
}

E2E(ssh, refuses_what_it_cannot_honour)
{
	static const char *const options[][2] = {
		{"", "options.host is required"},
		{"\"host\":\"me@example.com\"", "options.host"},
		{"\"host\":\"example.com:22\"", "options.host"},
		{"\"host\":\"example.com\",\"port\":65536", "options.port"},
		{"\"host\":\"example.com\",\"user\":\"\"", "options.user"},
		{"\"host\":\"example.com\",\"key_file\":\"~/key\"", "options.key_file"},
		{"\"host\":\"example.com\",\"isolation\":\"some\"", "options.isolation"},
		{"\"host\":\"example.com\",\"password\":\"\"", "password"},
	};
	server_start();
	for (size_t i = 0; i < COUNT(options); i++)
		assert_bad_template(text("\"options\":{%s}", options[i][0]), options[i][1]);
	assert_bad_template("\"options\":{\"host\":\"example.com\"},\"image\":\"debian\"", "image");
	assert_bad_template("\"options\":{\"host\":\"example.com\"},\"tools\":\"auto\"", "tools");
}

static void write_script(const char *path, const char *content)
{
	file_create(path, content, strlen(content));
	require(chmod(path, 0755) == 0);
}

static const char *uploads(const struct sshd *sshd)
{
	return program_run("find", text("%s/.cache/sandbar", sshd->home), "-type", "f", "-printf",
			   "%f %i %C@\n")
		->out;
}

E2E(ssh, uploads_once_whatever_the_shell_prints)
{
	struct sshd *sshd = sshd_start("MaxSessions 1");
	write_script(
		text("%s/.bashrc", sshd->home),
		"echo ran >>~/logins; seq 2000; seq 20000 >&2; echo '{\"ok\":true}'; printf hi");
	json_t *options = host_options(sshd, sshd->port);
	const char *odd = "a b'\"; touch $HOME/injected `id` \\";
	json_object_set_new(options, "directory", json_string(odd));
	host_use(options);
	const char *uid = text_of(box_create(), "uid");
	const char *first = uploads(sshd);
	assert_text(box_output("echo here >file; hostname"), "box\n");
	assert_text(file_text(text("%s/%s/boxes/%s/workspace/file", sshd->home, odd, uid)),
		    "here\n");
	assert_contains(file_text(text("%s/logins", sshd->home)), "ran");
	sandbox_create("second");
	assert_text(uploads(sshd), first);
	assert_contains(first, "sandbar-guest");
	assert_status(api_delete(BOX), 204);
	assert_status(api_delete("/v1/sandboxes/second"), 204);
}

E2E(ssh, tries_again_when_the_sshd_is_busy)
{
	struct sshd *sshd = sshd_start("MaxStartups 2");
	host_use(host_options(sshd, sshd->port));
	struct api_call *calls[5];
	for (size_t i = 0; i < COUNT(calls); i++)
		calls[i] = api_begin("POST", "/v1/sandboxes", .body = "{}");
	for (size_t i = 0; i < COUNT(calls); i++)
		assert_status(api_finish(calls[i]), 201);
	assert_contains(file_text(sshd->log), "MaxStartups");
}

E2E(ssh, confines_as_the_local_backend_does)
{
	static const char look[] = "id; ls / /etc; env | sort; grep -E '^(Cap|Seccomp:|NoNew)' "
				   "/proc/self/status; unshare -U true 2>&1; ls /proc/1/fd 2>&1; :";
	server_start();
	box_create();
	const char *local = box_output(look);
	assert_contains(local, "Seccomp:\t2");
	assert_status(api_delete(BOX), 204);
	struct sshd *sshd = sshd_start_as(.shell = "/bin/dash");
	json_t *options = host_options(sshd, sshd->port);
	json_object_del(options, "directory");
	host_use(options);
	const char *workspace = text("%s/.local/state/sandbar-remote/boxes/%s/workspace",
				     sshd->home, text_of(box_create(), "uid"));
	assert_text(box_output(look), local);
	struct stat status;
	require(stat(workspace, &status) == 0 && status.st_uid != 0);
	assert_status(api_delete(BOX), 204);
}

E2E(ssh, explains_a_host_that_will_not_do)
{
	struct sshd *sshd = sshd_start();
	const char *bin = text("%s/bin", sshd->home);
	require(directory_create(bin, 0755) == 0);
	write_script(text("%s/.bashrc", sshd->home), "PATH=~/bin:$PATH");
	write_script(text("%s/uname", bin), "#!/bin/sh\necho Darwin arm64");
	json_t *options = host_options(sshd, sshd->port);
	host_use(options);
	assert_refused(400, "it runs Darwin arm64, and this server's guest is built for Linux");

	require(unlink(text("%s/uname", bin)) == 0);
	write_script(text("%s/.bashrc", sshd->home), "echo This account is closed >&2; exit");
	assert_refused(503, "This account is closed");

	write_script(text("%s/.bashrc", sshd->home), "");
	json_object_set_new(options, "directory", json_string(".bashrc/below"));
	host_use(options);
	assert_refused(400, "choose another options.directory");

	json_object_del(options, "directory");
	host_use(options);
	write_script(text("%s/.bashrc", sshd->home), "PATH=~/bin");
	assert_refused(503, "apt-get install bubblewrap");
}

E2E(ssh, runs_unconfined_where_the_machine_is_the_sandbox)
{
	bool had_presets = access(LINK_PRESETS, F_OK) == 0;
	struct sshd *sshd = sshd_start_as(.ordinary = true);
	json_t *options = host_options(sshd, sshd->port);
	json_object_set_new(options, "isolation", json_string("none"));
	host_use(options);
	const char *uid = text_of(box_create(), "uid");
	const char *workspace = host_box_path(sshd, "workspace");
	assert_status(api("PUT", BOX "/files?path=file", .body = "text"), 200);
	assert_text(box_output("pwd; echo $HOME; cat file"),
		    text("%s\n%s\ntext", workspace, sshd->home));

	long processes = strtol(box_output("ulimit -Hu"), NULL, 10);
	require(processes > 0 && processes <= 4096, "%ld", processes);

	/* A process that has left its session and its parent ends with the guest all the same. */
	pid_t stray =
		(pid_t)strtol(box_output("setsid sleep 987 >/dev/null 2>&1 & echo $!"), NULL, 10);
	box_start("job", "echo begun; sleep 986");
	box_wait_output("job", "begun");
	server_crash_and_restart();
	assert_text(box_output(text("kill -0 %d && echo alive", stray)), "alive\n");
	pid_t guest = (pid_t)strtol(file_text(host_box_path(sshd, "pid")), NULL, 10);
	require(guest > 1 && kill(guest, SIGKILL) == 0);
	assert_text(text_of(box_wait("job"), "state"), "lost");
	require(kill(stray, 0) < 0);

	assert_text(box_output("cat file"), "text");
	assert_status(api_delete(BOX), 204);
	require(access(workspace, F_OK) < 0);
	assert_number(signal_processes_of(text("/%s", uid), 0), 0);
	if (!had_presets)
		program_run("rm", "-rf", LINK_PRESETS);
}

/* Starts up to 100 sleeps, and prints how many it could. */
static long count_forks(const char *sandbox)
{
	const char *command = "sh -c 'for i in $(seq 100); do sleep 99 & echo $! >>pids; done' "
			      "2>/dev/null; mapfile -t all <pids; kill ${all[@]}; echo ${#all[@]}";
	return strtol(text_of(sandbox_run(sandbox, command), "stdout"), NULL, 10);
}

static struct reply *create_limited(const char *id, const char *limit, int value)
{
	return api_post("/v1/sandboxes", "{s:s, s:{s:i}}", "id", id, "limits", limit, value);
}

E2E(ssh, limits_processes_without_root)
{
	struct sshd *sshd = sshd_start_as(.ordinary = true);
	host_use(host_options(sshd, sshd->port));
	box_create();
	long by_default = strtol(box_output("ulimit -Hu"), NULL, 10);
	require(by_default > 0 && by_default <= 4096, "%ld", by_default);
	assert_number(count_forks("box"), 100);

	/* Its neighbour's processes do not count against it. */
	box_output("for i in $(seq 40); do sleep 99 & done >/dev/null 2>&1");
	assert_status(create_limited("small", "pids", 30), 201);
	long forks = count_forks("small");
	require(forks > 15 && forks < 30, "%ld", forks);

	assert_error(create_limited("disk", "disk_mb", 32), 400, "invalid_request",
		     "limits.disk_mb cannot be enforced");
}

E2E(ssh, limits_memory_and_disk_where_the_login_can)
{
	struct sshd *sshd = sshd_start();
	host_use(host_options(sshd, sshd->port));
	struct reply *reply = api_post("/v1/sandboxes", "{s:s, s:{s:i, s:i}}", "id", "box",
				       "limits", "memory_mb", 64, "disk_mb", 32);
	if (geteuid() != 0) {
		assert_error(reply, 400, "invalid_request", "the server is options.user");
		return;
	}
	const char *uid = text_of(assert_status(reply, 201), "uid");
	/* Both are bounded, so they are harmless if a limit is missing. */
	assert_text(text_of(box_run("head -c 200M /dev/zero | tail >/dev/null"), "reason"), "oom");
	assert_contains(text_of(box_run("head -c 40M /dev/zero >big"), "stderr"), "No space left");
	assert_status(api_delete(BOX), 204);
	engine_assert_gone(&(struct engine){0}, uid);
	assert_text(program_run("ls", text("%s/sandboxes/boxes", sshd->home))->out, "");
}
