/* A job carries out one call in a fork of the guest, as plain blocking code. However long it
 * hangs, the guest does not; abandoning the call kills it. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

struct job;

/* Returns the call's result. `args` may be NULL, which the getters accept. */
typedef json_t *job_fn(struct job *job, const json_t *args, struct error *err);

struct job_kind {
	job_fn *run;
	bool changes_files;
	/* Its fork waits a while for the next such call, since forking takes longer than the work.
	 * Only for a job that takes no body, keeps nothing and is harmless to repeat. */
	bool stays;
};

/* Points `data` at the next piece of the body, valid until the next read, and returns its length.
 * 0 means that the body is complete. A body that was cut short is an error. */
ssize_t job_read(struct job *job, const uint8_t **data, struct error *err);
/* Takes `head`. At most once, and before any data. */
int job_send_head(struct job *job, json_t *head, struct error *err);
/* Blocks while the reader is behind. */
int job_send(struct job *job, const void *data, size_t length, struct error *err);
/* For a job that will not wait again: small things that it sends go with its result. */
void job_gather(struct job *job);
/* For a job with something to clean up. From now on, abandoning the call does not kill it, but
 * makes the three functions above fail. */
void job_defer_cancel(void);
/* Waits until no other job holds `number`, which is below 2^62, and holds it until this one ends.
 * Take several in rising order. */
int job_lock(struct job *job, uint64_t number, struct error *err);

/* Runs a job in a fresh fork. `fd` is a socket to the guest, which carries the call's frames.
 * `locks` is a file that only jobs share. */
__attribute__((noreturn)) void job_main(int fd, int locks, const struct job_kind *kind,
					const json_t *args);
