/* How a backend's action waits. Each of these fails at once when the server is leaving. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* For what normally takes a moment. */
#define WAIT_SHORT_MS 30000

/* Waits for poll `events` on `fd`. If time runs out, the error is E_TIMEOUT and names `what`. */
int wait_for(int fd, short events, int timeout_ms, const char *what, struct error *err);
/* Reads until `bytes` holds `length`, and no further. Returns 1, or 0 if `fd` ends first. The
 * timeout is for each piece. */
int wait_read(int fd, struct buf *bytes, size_t length, int timeout_ms, const char *what,
	      struct error *err);
/* With 0, this only checks that the server is staying. */
int wait_pause(int duration_ms, struct error *err);

/* From the loop: ends every wait, now and later. */
void waits_end(void);
