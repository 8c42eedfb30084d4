#include "tests/support/server.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/state_dir.h"
#include "tests/support/fixture.h"
#include "tests/support/wait.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLAGS_MAX 32

struct test_server server;
static const char *last_flags[FLAGS_MAX + 1];

static const char *first_line(const char *path)
{
	const char *content = file_text(path);
	return text("%.*s", (int)strcspn(content, "\n"), content);
}

/* A socket that is bound and does not listen refuses connections, and lets our next server have
 * the port, but keeps the kernel from giving it to another test. */
static void reserve_port(void)
{
	static int holder = -1;
	fd_close(&holder);
	holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(server.port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	if (holder < 0 ||
	    setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(holder, (struct sockaddr *)&address, sizeof address) < 0)
		fd_close(&holder);
}

static bool is_listening(void)
{
	int status;
	if (waitpid(server.pid, &status, WNOHANG) != 0) {
		server.pid = 0;
		fail_test(HERE, "the server ended as it started, with wait status %#x", status);
	}
	return *first_line(state_path(STATE_URL)) != '\0';
}

void server_discover(void)
{
	server.url = first_line(state_path(STATE_URL));
	server.token = first_line(state_path(STATE_TOKEN));
	const char *colon = strrchr(server.url, ':');
	require(colon != NULL, "no server has written its URL");
	server.port = (int)strtol(colon + 1, NULL, 10);
}

void server_start_with(const char *const *flags)
{
	size_t count = 0;
	for (; flags[count] != NULL; count++) {
		require(count < FLAGS_MAX);
		last_flags[count] = flags[count];
	}
	last_flags[count] = NULL;
	server_start_again();
}

void server_start_again(void)
{
	require(server.pid == 0, "a server runs already");
	const char *argv[3 + COUNT(last_flags)] = {binary_path("sandbard"), "--listen",
						   text("127.0.0.1:%d", server.port)};
	memcpy(argv + 3, last_flags, sizeof last_flags);
	auto_fd int log = open(text("%s/%s", fixture.root, SERVER_LOG),
			       O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	unlink(state_path(STATE_URL));
	struct error err;
	pid_t pid = spawn(
		&(struct spawn){.argv = argv, .fds = (int[]){-1, log, log}, .fd_count = 3}, &err);
	require(pid > 0, "%s", err.message);
	server.pid = pid;
	wait_until(is_listening());
	server_discover();
}

static int end_server(int signal_number)
{
	require(server.pid > 0, "no server runs");
	kill(server.pid, signal_number);
	int status;
	wait_until(waitpid(server.pid, &status, WNOHANG) == server.pid);
	server.pid = 0;
	reserve_port();
	refuse_sanitizer_report("sandbard", file_content(text("%s/%s", fixture.root, SERVER_LOG)));
	return status;
}

void server_kill(void)
{
	int status = end_server(SIGKILL);
	require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
		"the server had ended already, with wait status %#x", status);
}

void server_crash_and_restart(void)
{
	server_kill();
	server_start_again();
}

void server_stop(void)
{
	int status = end_server(SIGTERM);
	require(status == 0, "the server's wait status was %#x", status);
}

void server_wait_exit(void)
{
	int status = end_server(0);
	require(status == 0, "the server's wait status was %#x", status);
}

const char *server_log(void)
{
	return file_text(text("%s/%s", fixture.root, SERVER_LOG));
}

size_t server_peak_memory(void)
{
	const char *line = strstr(file_text(text("/proc/%d/status", server.pid)), "VmHWM:");
	require(line != NULL);
	return strtoul(line + strlen("VmHWM:"), NULL, 10) * KIB;
}
