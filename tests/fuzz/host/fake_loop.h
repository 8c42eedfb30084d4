/* base/net/loop.h and stream.h without a clock or a socket: things happen when a target says so. */
#pragma once

#include "base/net/loop.h"
#include "base/net/stream.h"
#include "tests/fuzz/fuzz.h"

void loop_run_deferred(void);
/* Fires the timers that were started with at most this delay, and then what they deferred. */
void loop_fire_timers(uint64_t delay_ms);

/* There is one stream at a time. NULL if it is closed. */
struct stream *stream_present(void);
/* Does nothing if it is closed. */
void stream_receive(struct input bytes);
/* Says that the peer has ended, if the stream is still open. */
void stream_end(int error);
/* Lets the peer take all that is sent, until no more comes. */
void stream_flush(struct buf *out);
/* All that was sent and not consumed. It outlasts the stream, until the next is opened. */
struct buf *stream_sent(void);
