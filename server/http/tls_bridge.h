/* Private to server/http: a plain socket that stands in for a TLS stream, for libwebsockets. */
#pragma once

#include "base/net/stream.h"

struct tls_bridge;

/* Takes `stream`, drops its unconsumed input, and sets `*fd`. NULL if descriptors have run out. */
struct tls_bridge *tls_bridge_open(struct stream *stream, int *fd);
/* Drops what is unsent. Safe with NULL. */
void tls_bridge_close(struct tls_bridge *bridge);
