/* What a run has seen, and how any of its threads fails it. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* How long a thread may go on trying one thing. */
#define STUCK_MS 120000

enum outcome {
	SERVER_KILLED,
	SERVER_STOPPED,
	CLIENT_CUT,
	CLIENT_STALLED,
	LINK_CUT,
	LINK_STALLED,
	GUEST_KILLED,
	FROZEN,
	SUSPENDED_TO_DISK,
	EXITED,
	EXITED_ACROSS_KILL,
	EXITED_AFTER_LEAVING,
	EXITED_ON_TERMINAL,
	EXITED_BY_SIGNAL,
	WROTE_AFTER_EXIT,
	LOST_WITH_GUEST,
	LOST_BY_SUSPEND,
	START_REPEATED,
	SESSION_OUTLIVED_GUEST,
	INPUT_BY_WRITER,
	INPUT_BY_KEY,
	INPUT_BY_WEBSOCKET,
	READ_RAW,
	READ_STREAM,
	READ_EVENTS,
	READ_WEBSOCKET,
	READ_HTTP2,
	GAP_REPORTED,
	FILE_CHANGED,
	FILE_CHANGED_BY_MCP,
	CHANGE_RETRIED,
	SANDBOX_FORKED,
	/* A run need not see these. */
	START_UNKNOWN,
	CHANGE_IN_DOUBT,
	OUTCOMES,
};

/* Call on the test's own thread. `rerun` is shown with a failure. */
void verdict_begin(const char *rerun);

/* Like `require`, for any thread. Another thread stops there, for verdict_check to report. */
#define verify(condition, ...)                                                                     \
	((condition) ? (void)0 : verdict_fail(__FILE__, __LINE__, __VA_ARGS__))
void verdict_fail(const char *file, int line, const char *format, ...) PRINTF(3, 4)
	__attribute__((noreturn));
/* On the test's own thread: fails the test if another thread has failed. */
void verdict_check(void);

void tally(enum outcome outcome);
uint64_t tally_of(enum outcome outcome);
/* The name of a required outcome that has not been seen, or NULL. */
const char *tally_missing(void);
void tally_print(void);
