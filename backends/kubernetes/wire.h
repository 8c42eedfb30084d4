/* One connection to an API server, with or without TLS. */
#pragma once

#include "backends/kubernetes/login.h"

struct wire {
	int fd;
	struct tls *tls;
	struct buf input;  /* decrypted; the owner consumes it */
	struct buf output; /* without TLS */
	bool ended;        /* no more input will come */
};

struct wire *wire_open(const struct login *login, struct error *err);
/* Safe with NULL. */
void wire_close(struct wire **reference);

/* These do not block. The owner bounds what it queues. */
void wire_queue(struct wire *wire, const struct buf *data);
size_t wire_backlog(struct wire *wire);
/* A connection that cannot be written drops the bytes, and ends when it is read. */
void wire_flush(struct wire *wire);
int wire_read(struct wire *wire, struct error *err);

/* Sends what it can, and waits until more has come or the input has ended. */
int wire_await(struct wire *wire, int patience_ms, struct error *err);

#define auto_wire __attribute__((cleanup(wire_close)))
