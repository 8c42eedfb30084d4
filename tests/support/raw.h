/* Blocking sockets to the test's server, for what no real client would send. */
#pragma once

#include "tests/support/scratch.h"

struct raw {
	int fd;
	struct buf input; /* received and not yet taken */
	bool ended;       /* the peer closed or reset the connection */
};

struct raw *raw_connect(void);
/* Takes any connected socket. */
struct raw *raw_adopt(int fd);
/* These return false if the peer has gone. */
bool raw_send(struct raw *raw, const void *data, size_t length);
bool raw_send_text(struct raw *raw, const char *content);
/* Sends a request's head with Host and the token. Each line of `headers` ends with "\r\n". */
bool raw_send_head(struct raw *raw, const char *method, const char *path, const char *headers);

/* Waits until `input` holds `length` bytes. Returns false if the connection ends first. */
bool raw_fill(struct raw *raw, size_t length);
/* Takes all up to and including `mark`. Fails the test if the connection ends first. */
const char *raw_read_through(struct raw *raw, const char *mark);
/* Takes all until the connection ends. */
const char *raw_read_to_end(struct raw *raw);
void raw_close(struct raw *raw);
