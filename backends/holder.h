/* For an engine that can give its guest only a serial line. A holder (guest/serial/holder.h) runs
 * the engine and listens at the box's link, so that box_connect and record_stop serve as for any
 * box. */
#pragma once

#include "backends/backend.h"

struct holder {
	/* It gets the line as its standard input and output, and the box's log as its standard
	 * error. It is killed when the holder dies, unless it changes its credentials. */
	const char *const *argv;
	const char *const *env;
	/* Optional, as in spawn. It runs before the holder does, so the engine inherits all of it.
	 */
	const char *(*prepare)(void *context);
	void *context;
	int boot_timeout_ms;
};

/* Returns once a guest has spoken on the line. Otherwise the error has the end of the log, and the
 * box must still be stopped. */
int holder_start(const struct box *box, const struct holder *holder, struct error *err);
