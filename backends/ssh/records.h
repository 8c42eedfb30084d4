/* The link as it crosses SSH, and all else that both of its ends must agree on.
 *
 * Its bytes travel in records. An empty one is a heartbeat: the server sends one each BEAT_MS, and
 * the far end answers whatever it receives as often, so silence either way stops the answers. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define REMOTE_GREETING "sandbar-remote-ready"
#define BEAT_MS 1000

/* Reads once from a descriptor that does not block, into a record. Returns false at its end. */
bool records_read(int fd, struct buf *records);
void records_add_beat(struct buf *records);
/* Moves the content of each whole record to `bytes`. */
int records_unpack(struct buf *records, struct buf *bytes, struct error *err);
