#include "guest/processes/freeze.h"

#include "base/clock.h"
#include "base/fd.h"
#include "guest/calls/job_pump.h"
#include "guest/children.h"
#include "guest/processes/output.h"
#include "guest/processes/process.h"
#include "guest/processes/standstill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* For starts that are under way: a process that is stopped before its exec holds up its keeper. */
#define START_PATIENCE_MS 2000
#define STOP_PATIENCE_MS 10000
/* One look at /proc can miss a fork, and a keeper may be about to report. */
#define STILL_ROUNDS 2

struct waiter {
	struct call *call;
	TAILQ_ENTRY(waiter) entry;
};

static void run_round(struct timer *timer);

static TAILQ_HEAD(, waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);
static struct timer next_round = {.fire = run_round};
static int64_t began_ms;
static int still_rounds;
static bool is_kept;

static void thaw(const struct error *for_waiters)
{
	is_kept = false;
	timer_stop(&next_round);
	children_allow_pauses(false);
	standstill_end();
	processes_resume_timeouts();
	while (!TAILQ_EMPTY(&waiters))
		call_fail(TAILQ_FIRST(&waiters)->call, for_waiters);
}

static void run_round(struct timer *timer)
{
	int64_t elapsed_ms = clock_steady_ms() - began_ms;
	struct error err;
	int moving = elapsed_ms < START_PATIENCE_MS && processes_are_starting()
			     ? 1
			     : standstill_advance(&err);
	if (moving > 0 && elapsed_ms > STOP_PATIENCE_MS)
		moving = fail(
			&err, E_UNAVAILABLE,
			"the sandbox's processes do not stay stopped: end some, and try again");
	still_rounds = moving == 0 ? still_rounds + 1 : 0;
	if (moving < 0)
		thaw(&err);
	else if (still_rounds < STILL_ROUNDS)
		timer_start(timer, moving > 0 ? 1 + elapsed_ms / 100 : 0);
	else
		processes_drain();
}

static void release_waiter(struct call *call)
{
	struct waiter *waiter = call->state;
	TAILQ_REMOVE(&waiters, waiter, entry);
	free(waiter);
}

int freeze_start(struct call *call, struct error *err)
{
	static const struct call_handler handler = {.release = release_waiter};
	is_kept |= json_get_bool(call->args, "keep");
	began_ms = clock_steady_ms();
	still_rounds = 0;
	children_allow_pauses(true);
	processes_pause_timeouts();
	timer_start(&next_round, 0);
	struct waiter *waiter = mem_alloc(sizeof *waiter);
	waiter->call = call;
	TAILQ_INSERT_TAIL(&waiters, waiter, entry);
	call_continue(call, &handler, waiter);
	return 0;
}

/* Not sync(), which under a shared kernel would wait for all of the host's disks. */
static json_t *sync_files(struct job *job, const json_t *args, struct error *err)
{
	const char *home = getenv("HOME");
	const char *places[] = {"/", ".", "/tmp", home != NULL ? home : "/"};
	for (size_t i = 0; i < COUNT(places); i++) {
		auto_fd int fd = open(places[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0 && syncfs(fd) < 0 && errno != ENOSYS) {
			fail_errno(err, "cannot sync the sandbox's files");
			return NULL;
		}
	}
	return json_object();
}

static const struct job_kind sync_job = {.run = sync_files};

void freeze_answer(void)
{
	while (!TAILQ_EMPTY(&waiters) && !timer_is_running(&next_round) && outputs_are_sent()) {
		struct call *call = TAILQ_FIRST(&waiters)->call;
		release_waiter(call);
		call->handler = NULL;
		struct error err;
		if (!json_get_bool(call->args, "sync"))
			call_succeed(call, json_object());
		else if (job_start(call, &sync_job, &err) < 0)
			call_fail(call, &err);
	}
}

void freeze_end(void)
{
	struct error err;
	fail(&err, E_CONFLICT, "the sandbox was thawed before it was frozen");
	thaw(&err);
}

void freeze_end_unless_kept(void)
{
	if (!is_kept)
		freeze_end();
}

int freeze_thaw(struct call *call, struct error *err)
{
	freeze_end();
	call_succeed(call, json_object());
	return 0;
}
