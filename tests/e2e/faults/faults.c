#include "tests/e2e/faults/faults.h"

#include "tests/support/journal.h"
#include "tests/support/known.h"

#include <glob.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SPIN_WATCH_MS 100

void preload(const char *library)
{
	const char *options = getenv("ASAN_OPTIONS");
	setenv("ASAN_OPTIONS", text("verify_asan_link_order=0:%s", options ? options : ""), 1);
	setenv("LD_PRELOAD", library, 1);
}

void box_create_known(size_t length)
{
	known_file_create(box_path("workspace/known"), length);
}

void assert_whole_log(const char *id, size_t length)
{
	struct reply *process = box_wait(id);
	assert_text(text_of(process, "state"), "exited");
	assert_number(int_of(process, "exit_code"), 0);
	struct buf *log = &assert_status(api_get(PROCESS("%s") "/output", id), 200)->body;
	assert_number(log->length, length);
	assert_known(log->data, 0, length);
}

void assert_journal_intact(void)
{
	assert_number(journal_query("SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
		      1);
	assert_contains(api_get("/v1/events/verify")->text, "\"ok\":true");
}

static int64_t cpu_ms(pid_t pid)
{
	clockid_t clock;
	struct timespec used;
	require(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static bool is_asleep(pid_t pid)
{
	glob_t threads;
	require(glob(text("/proc/%d/task/*/stat", pid), 0, NULL, &threads) == 0);
	bool is_asleep = true;
	for (size_t i = 0; i < threads.gl_pathc; i++)
		is_asleep &= strstr(file_text(threads.gl_pathv[i]), ") R ") == NULL;
	globfree(&threads);
	return is_asleep;
}

/* On a busy machine, a thread that spins may get little CPU. */
static bool is_calm(pid_t pid)
{
	int64_t before = cpu_ms(pid);
	usleep(SPIN_WATCH_MS * 1000);
	return cpu_ms(pid) - before < SPIN_WATCH_MS / 10 && is_asleep(pid);
}

void assert_no_spin(pid_t pid)
{
	wait_until(is_calm(pid));
}

static unsigned id_of(pid_t pid, const char *field)
{
	const char *line = strstr(file_text(text("/proc/%d/status", pid)), field);
	require(line != NULL);
	return (unsigned)strtoul(line + strlen(field), NULL, 10);
}

/* As the process's own user, since root in a container lacks the right to do it for another. */
void set_limit(pid_t pid, int resource, rlim_t value)
{
	uid_t uid = id_of(pid, "Uid:");
	gid_t gid = id_of(pid, "Gid:");
	pid_t child = fork();
	if (child == 0) {
		struct rlimit limit;
		if (setgid(gid) < 0 || setuid(uid) < 0 || prlimit(pid, resource, NULL, &limit) < 0)
			_exit(1);
		limit.rlim_cur = value == RLIM_INFINITY ? limit.rlim_max : value;
		_exit(prlimit(pid, resource, &limit, NULL) < 0);
	}
	int status;
	require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

void server_wait_failure(void)
{
	int status;
	wait_until(waitpid(server.pid, &status, WNOHANG) == server.pid);
	server.pid = server.port = 0;
	assert_number(status, W_EXITCODE(1, 0));
}

static size_t number_from(const char *variable)
{
	const char *value = getenv(variable);
	return value == NULL ? 1 : strtoul(value, NULL, 10);
}

size_t fault_rounds(size_t usual)
{
	return usual * number_from("SANDBAR_FAULT_ROUNDS");
}

struct random fault_random(void)
{
	return (struct random){number_from("SANDBAR_FAULT_SEED")};
}
