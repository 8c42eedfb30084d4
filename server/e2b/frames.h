/* The streams of Connect RPC: each JSON message follows a byte of flags and its length. */
#pragma once

#include "server/e2b/errand.h"

/* Reads the next message into errand->message. `next` gets NULL at the end of the request. */
void frames_read(struct errand *errand, errand_step *next);

/* Begins the reply, and ends it at the peer's deadline. `keepalive`, a static text, is sent as
 * often as the peer asks. */
void frames_begin(struct errand *errand, const char *keepalive);
/* These return false if the peer is behind. frames_send takes `message`. */
bool frames_send(struct errand *errand, json_t *message);
bool frames_send_text(struct errand *errand, const void *text, size_t length);
/* Finishes the errand. Takes `error`, which is NULL after a success. */
void frames_end(struct errand *errand, json_t *error);

/* How long the peer gives the whole RPC, or 0. */
int64_t frames_timeout_ms(const struct errand *errand);
