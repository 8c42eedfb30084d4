/* All that any reader was shown of one process, held against what it should write. Its stdout is
 * a stretch of `lower` and its stderr one of `upper`, so a byte of the log tells its stream. */
#pragma once

#include "tests/torture/client.h"

#include <pthread.h>
#include <stdatomic.h>

/* The servers' --log-bytes and --log-head-bytes. A longer log has only stdout. */
#define LOG_BYTES (512 * KIB)
#define LOG_HEAD_BYTES (64 * KIB)

enum stream {
	BOTH,
	STDOUT,
	STDERR
};

struct transcript {
	char path[PATH_SIZE]; /* of the process's route */
	size_t base;          /* where both stretches begin */
	size_t planned[3];    /* by stream */

	pthread_mutex_t lock;
	char *log;              /* 0 where nothing was shown */
	atomic_size_t shown[3]; /* by stream: the furthest end of bytes or of a reported size */
	size_t gap_from, gap_to;
	int64_t end;  /* where a reader was told that the log ends, or -1 */
	json_t *fate; /* the first status that said exited or lost */
};

/* Set the first three members before. */
void transcript_open(struct transcript *transcript);
void transcript_free(struct transcript *transcript);

/* `offset` counts in the log. `label` is the stream that the server named, or BOTH. */
void saw_log(struct transcript *transcript, enum stream label, size_t offset, const void *data,
	     size_t length);
/* `offset` counts in that stream. */
void saw_stream(struct transcript *transcript, enum stream stream, size_t offset, const void *data,
		size_t length);
void saw_gap(struct transcript *transcript, size_t from, size_t to);
void saw_end(struct transcript *transcript, size_t offset);
void saw_status(struct transcript *transcript, const json_t *status);

/* Once the log has closed and was read from start to end: all that was shown must agree with this
 * last status, and with the plan. */
void transcript_settle(struct transcript *transcript, const json_t *status);
/* Of the bytes that the log keeps. */
uint64_t transcript_digest(const struct transcript *transcript, const json_t *status);
