/* A blocking connection on loopback that adds next to nothing to a measurement. Any failure is
 * fatal. */
#pragma once

#include "base/net/websocket_frame.h"

struct wire {
	int fd;
	struct buf input;  /* received and not yet taken */
	size_t frame_size; /* of the message last given, which is still in `input` */
};

struct wire wire_connect(int port);
void wire_close(struct wire *wire);
/* Sends a GET with the server's token, and takes the reply's head, which must have `status`. Each
 * line of `headers` ends with "\r\n". */
void wire_get(struct wire *wire, const char *path, const char *headers, int status);
/* Waits for more input. */
void wire_fill(struct wire *wire);

struct wire wire_open_websocket(int port, const char *path, const char *headers);
void wire_send(struct wire *wire, const void *message, size_t length);
/* The next text or binary message, valid until the next call. It answers pings. */
struct websocket_frame wire_receive(struct wire *wire);
