#include "tests/torture/verdict.h"

#include "tests/support/scratch.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static const char *const names[OUTCOMES] = {
	[SERVER_KILLED] = "servers killed",
	[SERVER_STOPPED] = "servers replaced after SIGTERM",
	[CLIENT_CUT] = "client connections cut",
	[CLIENT_STALLED] = "client connections stalled",
	[LINK_CUT] = "links cut",
	[LINK_STALLED] = "links stalled",
	[GUEST_KILLED] = "guests killed",
	[FROZEN] = "sandboxes frozen",
	[SUSPENDED_TO_DISK] = "sandboxes suspended to disk",
	[EXITED] = "commands that exited",
	[EXITED_ACROSS_KILL] = "  across a server's death",
	[EXITED_AFTER_LEAVING] = "  after a caller left",
	[EXITED_ON_TERMINAL] = "  on a terminal",
	[EXITED_BY_SIGNAL] = "  by a signal",
	[WROTE_AFTER_EXIT] = "  with output after the exit",
	[LOST_WITH_GUEST] = "commands lost as sandbox_died",
	[LOST_BY_SUSPEND] = "commands lost as sandbox_stopped",
	[START_REPEATED] = "retried starts that found their process",
	[SESSION_OUTLIVED_GUEST] = "sessions used after their guest ended",
	[INPUT_BY_WRITER] = "inputs by writer and offset",
	[INPUT_BY_KEY] = "inputs by key",
	[INPUT_BY_WEBSOCKET] = "inputs over WebSocket",
	[READ_RAW] = "raw reads",
	[READ_STREAM] = "reads of one stream",
	[READ_EVENTS] = "reads as events",
	[READ_WEBSOCKET] = "reads over WebSocket",
	[READ_HTTP2] = "replies over HTTP/2",
	[GAP_REPORTED] = "gaps reported",
	[FILE_CHANGED] = "keyed file changes",
	[FILE_CHANGED_BY_MCP] = "  over MCP",
	[CHANGE_RETRIED] = "keyed requests that had to be retried",
	[SANDBOX_FORKED] = "sandboxes created, saved, forked and deleted",
	[START_UNKNOWN] = "commands lost as start_unknown",
	[CHANGE_IN_DOUBT] = "file changes left in doubt by a guest's end",
};

static _Atomic uint64_t counts[OUTCOMES];
static _Atomic(char *) first_failure;
static pthread_t test_thread;
static const char *how_to_rerun;

void verdict_begin(const char *rerun)
{
	test_thread = pthread_self();
	how_to_rerun = rerun;
}

void verdict_fail(const char *file, int line, const char *format, ...)
{
	char message[4096];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	char *none = NULL;
	atomic_compare_exchange_strong(&first_failure, &none,
				       mem_printf("%s:%d: %s", file, line, message));
	if (pthread_equal(pthread_self(), test_thread))
		verdict_check();
	for (;;)
		pause();
}

void verdict_check(void)
{
	if (first_failure != NULL)
		fail_test(first_failure, "\nAfter %llu kills. To run it again: %s",
			  (unsigned long long)counts[SERVER_KILLED], how_to_rerun);
}

void tally(enum outcome outcome)
{
	counts[outcome]++;
}

uint64_t tally_of(enum outcome outcome)
{
	return counts[outcome];
}

const char *tally_missing(void)
{
	for (enum outcome outcome = 0; outcome < START_UNKNOWN; outcome++)
		if (counts[outcome] == 0)
			return names[outcome];
	return NULL;
}

void tally_print(void)
{
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
		fprintf(stderr, "%9llu %s\n", (unsigned long long)counts[outcome], names[outcome]);
}
