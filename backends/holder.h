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
	int boot_timeout_ms;

	/* Optional, for an engine whose processes would outlive it: the scratch directory of an
	 * enclosure (guest/serial/enclosure.h), with which they all end. */
	const char *enclosure;
	/* Optional, in an enclosure: the engine gets the listening socket and these instead of a
	 * line, and exits once its guest runs. */
	const int *passed;
	size_t passed_count;
};

/* Returns once a guest has spoken on the line. Otherwise the error has the end of the log, and the
 * box must still be stopped. */
int holder_start(const struct box *box, const struct holder *holder, struct error *err);
