/* Our standard input, output and error, for use from the loop. They are read and written on
 * threads, so they may be of any kind, and their flags, which other programs share, stay as they
 * are. Each step forward calls wait_wake. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Promises that no other program reads our input or writes our output. Where those are pipes or
 * sockets, the loop then uses them itself while they are ready, which is quicker. */
void console_claim(void);

/* Queues bytes for descriptor 1 or 2, keeping the order between the two. */
void console_write(int fd, const void *data, size_t length);
/* Queues a line of our own for standard error. */
void console_notice(const char *format, ...) PRINTF(1, 2);
void console_report_gap(uint64_t from, uint64_t to);
/* Gives up on what is still queued. Returns how many bytes of console_write's were not written. */
size_t console_stop(void);
/* Whether to stop producing output for now. */
bool console_is_full(void);
/* Whether all is written, or never will be. */
bool console_is_idle(void);
/* 0; or, after a write failed, the status to exit with: that of SIGPIPE if the reader has left,
 * else -1 with `err`. */
int console_failure(struct error *err);

/* `length` is 0 at the end of the input, and `error` an errno if that is why it ended. */
typedef void console_input_fn(void *context, const uint8_t *data, size_t length, int error);
/* Reads standard input once, unless a read is under way. NULL stops listening. */
void console_read(console_input_fn *fn, void *context);
