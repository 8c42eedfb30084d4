#include "clients/cli/local_server.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "base/state_dir.h"
#include "base/unix_socket.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#define SERVER_PROGRAM "sandbard"
#define SERVER_EXIT_PORT_TAKEN 3
#define SERVER_EXIT_STATE_TAKEN 4
#define POLL_INTERVAL_MS 2
/* How long another server that has the directory gets to listen or leave, before we start again. */
#define RIVAL_GRACE_MS 100
/* How long whoever stopped our server gets to start it again. */
#define RESTART_GRACE_S 5
#define LOG_TAIL_BYTES 360
#define ARGUMENTS_MAX 32

struct launch {
	char state_directory[PATH_MAX];
	bool any_port;
	pid_t pid; /* 0 while we have no child */
	off_t log_start;
	int64_t not_before_ms;
};

static atomic_bool has_been_served;

/* The one beside our own binary, else the bare name, for PATH. */
static char *find_server_program(void)
{
	char own[PATH_MAX];
	size_t size = sizeof own;
	const char *slash = uv_exepath(own, &size) == 0 ? strrchr(own, '/') : NULL;
	if (slash != NULL) {
		char *beside = mem_printf("%.*s/" SERVER_PROGRAM, (int)(slash - own), own);
		if (access(beside, X_OK) == 0)
			return beside;
		free(beside);
	}
	return mem_strdup(SERVER_PROGRAM);
}

static char *read_flags(const char *state_directory)
{
	auto_free char *path = mem_printf("%s/" STATE_FLAGS, state_directory);
	auto_buf struct buf line = {0};
	return mem_strdup(file_read_all(path, &line, 4 * KIB) < 0 ? "" : buf_text(&line));
}

static int start_server(struct launch *launch, struct error *err)
{
	auto_free char *log_path = mem_printf("%s/" STATE_LOG, launch->state_directory);
	auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (log < 0)
		return fail_errno(err, "cannot open %s", log_path);
	launch->log_start = lseek(log, 0, SEEK_END);

	auto_free char *program = find_server_program();
	const char *argv[ARGUMENTS_MAX + 1] = {program, "--state", launch->state_directory};
	size_t count = 3;
	auto_free char *flags = read_flags(launch->state_directory);
	char *rest;
	if (launch->any_port) {
		argv[count++] = "--listen";
		argv[count++] = "127.0.0.1:0";
	}
	for (char *flag = strtok_r(flags, " \n", &rest); flag != NULL && count < ARGUMENTS_MAX;
	     flag = strtok_r(NULL, " \n", &rest))
		argv[count++] = flag;
	struct spawn request = {.argv = argv,
				.cwd = "/",
				.fds = (int[]){-1, log, log},
				.fd_count = 3,
				.new_session = true};
	launch->pid = spawn(&request, err);
	if (launch->pid < 0 && err->code == E_NOT_FOUND)
		return fail(err, E_INTERNAL,
			    "no server runs, and " SERVER_PROGRAM " is neither beside sandbar nor "
			    "on PATH; install it, or set SANDBAR_URL=ssh://HOST");
	return launch->pid < 0 ? -1 : 0;
}

static int fail_with_log(const struct launch *launch, const char *problem, struct error *err)
{
	auto_free char *path = mem_printf("%s/" STATE_LOG, launch->state_directory);
	auto_fd int log = open(path, O_RDONLY | O_CLOEXEC);
	char tail[LOG_TAIL_BYTES];
	ssize_t length = 0;
	if (log >= 0)
		length = pread(log, tail, sizeof tail,
			       MAX(launch->log_start, lseek(log, 0, SEEK_END) - LOG_TAIL_BYTES));
	while (length > 0 && tail[length - 1] == '\n')
		length--;
	if (length <= 0)
		return fail(err, E_INTERNAL, "the server %s, and wrote nothing to %s", problem,
			    path);
	fail(err, E_INTERNAL, "%.*s", (int)length, tail);
	return error_wrap(err, "the server %s; %s ends", problem, path);
}

/* A server that leaves in good order removes its socket, and so changes the directory. */
static bool may_be_restarting(const char *state_directory)
{
	auto_free char *socket_path = mem_printf("%s/" STATE_SOCKET, state_directory);
	struct stat status;
	pid_t holder;
	if (access(socket_path, F_OK) == 0)
		return local_server_runs(state_directory, &holder);
	return stat(state_directory, &status) == 0 &&
	       llabs(clock_wall_ms() / 1000 - status.st_mtime) <= RESTART_GRACE_S;
}

/* Starts a server if it is time to, or finds out what became of the one we started. */
static int advance(struct launch *launch, struct error *err)
{
	if (launch->pid == 0) {
		bool waits = clock_steady_ms() < launch->not_before_ms ||
			     (has_been_served && may_be_restarting(launch->state_directory));
		return waits ? 0 : start_server(launch, err);
	}
	int status;
	if (waitpid(launch->pid, &status, WNOHANG) != launch->pid)
		return 0;
	launch->pid = 0;
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	const char *chosen = getenv("SANDBAR_LISTEN");
	bool default_port = !launch->any_port && (chosen == NULL || chosen[0] == '\0');
	if (code == SERVER_EXIT_STATE_TAKEN)
		launch->not_before_ms = clock_steady_ms() + RIVAL_GRACE_MS;
	else if (code == SERVER_EXIT_PORT_TAKEN && default_port)
		launch->any_port = true;
	else
		return fail_with_log(launch, "failed to start", err);
	return 0;
}

static void *reap(void *context)
{
	auto_free pid_t *pid = context;
	waitpid(*pid, NULL, 0);
	return NULL;
}

/* A client that runs for days would otherwise collect dead servers. */
static void reap_in_background(pid_t pid)
{
	pid_t *copy = mem_alloc(sizeof *copy);
	*copy = pid;
	pthread_t thread;
	if (pthread_create(&thread, NULL, reap, copy) == 0)
		pthread_detach(thread);
	else
		free(copy);
}

static int start_and_connect(struct launch *launch, const char *socket_path, struct error *err)
{
	int64_t deadline = clock_steady_ms() + LOCAL_SERVER_TIMEOUT_MS;
	while (clock_steady_ms() < deadline) {
		if (advance(launch, err) < 0)
			return -1;
		uv_sleep(POLL_INTERVAL_MS);
		int fd = unix_connect(socket_path, err);
		if (fd >= 0 || err->code != E_NOT_FOUND)
			return fd;
	}
	return fail_with_log(launch, "is taking too long to start", err);
}

int local_server_create_state(const char *state_directory, struct error *err)
{
	if (directory_create(state_directory, 0700) < 0)
		return fail_errno(err, "set SANDBAR_STATE, as %s cannot be created",
				  state_directory);
	return 0;
}

static int connect_or_start(const char *state_directory, struct error *err)
{
	auto_free char *socket_path = mem_printf("%s/" STATE_SOCKET, state_directory);
	int fd = unix_connect(socket_path, err);
	if (fd >= 0 || err->code != E_NOT_FOUND)
		return fd;
	struct launch launch = {0};
	if (realpath(state_directory, launch.state_directory) == NULL)
		return fail_errno(err, "cannot start a server in %s", state_directory);
	fd = start_and_connect(&launch, socket_path, err);
	if (launch.pid <= 0)
		return fd;
	/* Ours lost a race. It must not take over if the winner is shut down. */
	pid_t holder;
	if (fd >= 0 && local_server_runs(state_directory, &holder) && holder != launch.pid)
		kill(launch.pid, SIGKILL);
	reap_in_background(launch.pid);
	return fd;
}

int local_server_connect(const char *state_directory, struct error *err)
{
	int fd = connect_or_start(state_directory, err);
	if (fd >= 0)
		has_been_served = true;
	return fd;
}

bool local_server_runs(const char *state_directory, pid_t *pid)
{
	auto_free char *path = mem_printf("%s/" STATE_LOCK, state_directory);
	auto_fd int lock = open(path, O_RDONLY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_SH | LOCK_NB) == 0)
		return false;
	auto_buf struct buf text = {0};
	*pid = fd_read_all(lock, &text, 32) < 0 ? 0 : (pid_t)strtol(buf_text(&text), NULL, 10);
	return true;
}

int local_server_url(const char *state_directory, struct buf *url, struct error *err)
{
	auto_free char *path = mem_printf("%s/" STATE_URL, state_directory);
	if (file_read_all(path, url, 4 * KIB) < 0)
		return fail_errno(err, "cannot read %s", path);
	if (url->length > 0 && url->data[url->length - 1] == '\n')
		url->length--;
	return 0;
}

int local_server_await_exit(const char *state_directory, pid_t pid, struct error *err)
{
	int64_t deadline = clock_steady_ms() + LOCAL_SERVER_TIMEOUT_MS;
	for (pid_t holder; local_server_runs(state_directory, &holder) && holder == pid;) {
		if (clock_steady_ms() > deadline)
			return fail(err, E_TIMEOUT,
				    "the sandboxes are stopped, but the server (pid %d) has not "
				    "left; see %s/" STATE_LOG,
				    (int)pid, state_directory);
		uv_sleep(POLL_INTERVAL_MS);
	}
	return 0;
}
