/* For an engine that can give its guest only a serial line. A holder (guest/serial/holder.h) runs
 * the engine and listens at the box's link, so that box_connect and record_stop serve as for any
 * box. */
#pragma once

#include "backends/backend.h"

/* Where an engine that passes descriptors on finds them. */
#define HOLDER_LISTEN_FD 3
#define HOLDER_PASSED_FD 4

struct holder {
	/* It gets the line as its standard input and output, and a pipe to the box's log as its
	 * standard error. It is killed when the holder dies, unless it changes its credentials. */
	const char *const *argv;
	const char *const *env;
	/* Optional, as in spawn. It runs before the holder does, so the engine inherits all of it.
	 */
	const char *(*prepare)(void *context);
	void *context;
	bool prepare_is_light;
	const char *guest_path; /* optional: where it is after `prepare` */
	int boot_timeout_ms;    /* with 0, holder_start does not wait for a guest */

	/* Optional, for an engine whose processes would outlive it: the scratch directory of an
	 * enclosure (guest/serial/enclosure.h), with which they all end. */
	const char *enclosure;
	/* Optional, in an enclosure: the engine gets the listening socket and these instead of a
	 * line, and exits once its guest runs. Without one, it gets the line and one of these. */
	const int *passed;
	size_t passed_count;

	/* Optional, without `passed`: what holder_save runs, and the directory that it writes in
	 * (guest/serial/saver.h). */
	const char *const *save_argv;
	const char *save_directory;
	/* The engine continues from an image. If it gives up, the error is then E_NOT_FOUND. */
	bool resumes;
};

/* Returns once a guest has spoken on the line. Otherwise the error has the end of the log, and the
 * box must still be stopped. */
int holder_start(const struct box *box, const struct holder *holder, struct error *err);

/* Returns a link on which the guest has answered, without being thawed. E_NOT_FOUND means that the
 * holder is gone. */
int holder_peek(const struct box *box, int timeout_ms, struct error *err);
/* Calls a method that takes nothing on such a link, once, and returns its result. */
json_t *holder_ask(int link, const char *method, struct error *err);
/* Has the holder save the memory, which goes on even if the server dies. Returns once that has
 * ended, well or not. `complaint` gets the start of what the command printed. */
int holder_save(const struct box *box, int timeout_ms, struct buf *complaint, struct error *err);
