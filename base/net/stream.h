/* A connected socket on the loop. No callback runs from inside one of these functions, and none
 * after stream_close. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <stdbool.h>

struct stream;
struct tls;

struct stream_events {
	/* New bytes are at the back of `input`. Consume what you can; the rest stays for next time,
	 * so bound it. */
	void (*readable)(void *context, struct buf *input);
	/* Optional: some of the output was sent. */
	void (*sent)(void *context);
	/* Nothing more will be read: `error` is an errno, or 0 if the peer ended its side. After 0,
	 * output is still sent, and this is called again if that fails. */
	void (*ended)(void *context, int error);
};

/* Takes `fd`. */
struct stream *stream_open(int fd, const struct stream_events *events, void *context);
/* Takes `tls`, and from here on encrypts and decrypts with it; input that was not consumed counts
 * as its first. Output waits for the handshake, on which the owner keeps a deadline. A failure ends
 * the stream with EPROTO, and a connection that was cut short with ECONNRESET. */
void stream_start_tls(struct stream *stream, struct tls *tls);
/* NULL in clear text. */
const struct tls *stream_tls(const struct stream *stream);
/* Why TLS failed, or NULL if it has not. */
const struct error *stream_tls_failure(const struct stream *stream);
/* Gives the stream to another owner. */
void stream_hand_over(struct stream *stream, const struct stream_events *events, void *context);
/* What was read and not yet consumed. */
struct buf *stream_input(struct stream *stream);
/* Append here to send. It goes out, in as few writes as possible, before the loop next sleeps. */
struct buf *stream_output(struct stream *stream);
/* Bytes not yet sent. The owner bounds them. */
size_t stream_backlog(const struct stream *stream);
/* Ends our direction. Call it when the backlog is 0. Under TLS it may leave a new one. */
void stream_end_output(struct stream *stream);
void stream_set_reading(struct stream *stream, bool reading);
int stream_fd(const struct stream *stream);
/* Frees the stream, dropping what is unsent. Safe with NULL, and from its own callbacks. */
void stream_close(struct stream *stream);
/* Like stream_close, but returns the open descriptor. Not under TLS. */
int stream_detach(struct stream *stream);
