#include "tests/torture/crowd.h"

#include "tests/support/e2e.h"
#include "tests/support/janitor.h"
#include "tests/support/journal.h"
#include "tests/torture/record.h"
#include "tests/torture/relay.h"

#include <glob.h>

#define WORKERS 16
#define CLIENT_ODDS 50
/* An arena is struck once in up to this many tasks of all workers. */
#define STRIKE_TASKS 60

static struct worker workers[WORKERS];
static struct worker strikers[ARENAS];
static size_t longest_rest_ms;

static pthread_t threads[WORKERS + ARENAS];
static size_t thread_count;
static atomic_bool stopping;
static atomic_uint_least64_t progress;

void crowd_start_server(const char *sync)
{
	server_start("--log-level", "warn", "--sync", sync, "--log-bytes", text("%zu", LOG_BYTES),
		     "--log-head-bytes", text("%zu", LOG_HEAD_BYTES));
}

static struct worker worker_new(int number, struct random *random)
{
	return (struct worker){
		number, {.random = {random_next(random)}}, .arena = &arenas[number % ARENAS]};
}

void crowd_prepare(struct random *random, size_t rest_ms)
{
	longest_rest_ms = rest_ms;
	crowd_start_server("normal");
	arenas_create(random);
	static struct relay network = {
		.odds = CLIENT_ODDS, .cut = CLIENT_CUT, .stall = CLIENT_STALLED};
	network.listener = loopback_listen(&door.port);
	network.port = server.port;
	network.seed = random_next(random);
	door.token = server.token;
	relay_start(&network);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = worker_new(i, random);
	for (int i = 0; i < ARENAS; i++)
		strikers[i] = worker_new(i, random);
}

uint64_t crowd_progress(void)
{
	return progress;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct random *random = &worker->client.random;
	for (; !stopping; progress++) {
		if (one_in(random, 20))
			worker_fork_sandbox(worker);
		else if (one_in(random, 3))
			worker_change_file(worker);
		else
			worker_run_job(worker);
		if (longest_rest_ms > 0)
			random_pause(random, longest_rest_ms);
	}
	return NULL;
}

static void *strike(void *context)
{
	struct worker *striker = context;
	for (;;) {
		uint64_t due = progress + random_below(&striker->client.random, STRIKE_TASKS);
		while (!stopping && progress < due)
			usleep(10000);
		if (stopping)
			return NULL;
		arena_strike(striker->arena, &striker->client);
	}
}

static void start_threads(void *(*run)(void *), struct worker *each, size_t count)
{
	for (size_t i = 0; i < count; i++)
		require(pthread_create(&threads[thread_count++], NULL, run, &each[i]) == 0);
}

/* Each has its own limits on waiting. */
static void join_threads(void)
{
	for (; thread_count > 0; thread_count--)
		for (; pthread_tryjoin_np(threads[thread_count - 1], NULL) != 0; usleep(2000))
			verdict_check();
}

void crowd_start(void)
{
	stopping = false;
	relays_misbehave = true;
	start_threads(work, workers, WORKERS);
	start_threads(strike, strikers, ARENAS);
}

void crowd_stop(void)
{
	stopping = true;
	relays_misbehave = false;
	join_threads();
	for (size_t i = 0; i < WORKERS; i++)
		client_hang_up(&workers[i].client);
	for (size_t i = 0; i < ARENAS; i++)
		client_hang_up(&strikers[i].client);
}

/* The end */

static void *check_again(void *worker)
{
	worker_change_file(worker);
	records_check(worker);
	return NULL;
}

static void check_journal(void)
{
	verify(journal_query("SELECT count(*) FROM pragma_integrity_check"
			     " WHERE integrity_check != 'ok'") == 0,
	       "SQLite's integrity check fails");
	verify(journal_query("SELECT log_bytes - (SELECT coalesce(sum(size), 0) FROM chunks)"
			     " FROM totals") == 0,
	       "the total of the logs is wrong");
	struct reply *trail = assert_status(api_get("/v1/events/verify"), 200);
	verify(bool_of(trail, "ok") && int_of(trail, "last_seq") > (int64_t)tally_of(EXITED),
	       "the audit trail: %s", trail->text);
}

static size_t count_files(const char *pattern)
{
	glob_t found = {0};
	glob(state_path(pattern), 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void check_nothing_is_left(void)
{
	static const char *const tables[] = {"sandboxes", "processes",        "chunks",
					     "resizes",   "sessions",         "session_reports",
					     "snapshots", "snapshot_sessions"};
	for (size_t i = 0; i < COUNT(tables); i++)
		wait_until(journal_query(text("SELECT count(*) FROM %s", tables[i])) == 0);
	wait_until(count_files("boxes/*") + count_files("snapshots/*") == 0);
	wait_until(signal_processes_of(fixture.root, 0) == 1);
}

void crowd_finish(void)
{
	start_threads(check_again, workers, WORKERS);
	join_threads();
	check_journal();
	for (size_t i = 0; i < ARENAS; i++)
		assert_status(api_delete("%s", arenas[i].path), 204);
	check_nothing_is_left();
	check_journal();
}
