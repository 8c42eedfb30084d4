#include "tests/bench/wire.h"

#include "base/fd.h"
#include "tests/bench/rig.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#define READ_BYTES (256 * KIB)
#define MESSAGE_MAX (16 * MIB)
#define PATIENCE_S 60
#define UPGRADE                                                                                    \
	"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"               \
	"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"

struct wire wire_connect(int port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons((uint16_t)port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct timeval patience = {.tv_sec = PATIENCE_S};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
		die("cannot connect to port %d", port);
	return (struct wire){.fd = fd};
}

void wire_close(struct wire *wire)
{
	fd_close(&wire->fd);
	buf_free(&wire->input);
}

void wire_fill(struct wire *wire)
{
	ssize_t got = recv(wire->fd, buf_reserve(&wire->input, READ_BYTES), READ_BYTES, 0);
	if (got <= 0)
		die("a connection ended early, or fell silent");
	wire->input.length += (size_t)got;
}

static void send_all(struct wire *wire, const struct buf *bytes)
{
	if (fd_write_all(wire->fd, bytes->data, bytes->length) < 0)
		die("a connection takes no more");
}

void wire_get(struct wire *wire, const char *path, const char *headers, int status)
{
	auto_buf struct buf request = {0};
	buf_printf(&request,
		   "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n%s\r\n", path,
		   rig.token, headers);
	send_all(wire, &request);
	const char *end;
	while ((end = strstr(buf_text(&wire->input), "\r\n\r\n")) == NULL)
		wire_fill(wire);
	const char *head = (const char *)wire->input.data;
	if (strtol(head + strlen("HTTP/1.1"), NULL, 10) != status)
		die("GET %s: %s", path, head);
	buf_consume(&wire->input, (size_t)(end - head) + strlen("\r\n\r\n"));
}

struct wire wire_open_websocket(int port, const char *path, const char *headers)
{
	struct wire wire = wire_connect(port);
	auto_free char *all = mem_printf(UPGRADE "%s", headers);
	wire_get(&wire, path, all, 101);
	return wire;
}

static void send_frame(struct wire *wire, enum websocket_opcode opcode, const void *payload,
		       size_t length)
{
	auto_buf struct buf frame = {0};
	websocket_frame_write(&frame, opcode, payload, length);
	send_all(wire, &frame);
}

void wire_send(struct wire *wire, const void *message, size_t length)
{
	send_frame(wire, OPCODE_BINARY, message, length);
}

struct websocket_frame wire_receive(struct wire *wire)
{
	for (;;) {
		buf_consume(&wire->input, wire->frame_size);
		struct websocket_frame frame;
		struct error err;
		int found;
		while ((found = websocket_frame_read(&wire->input, MESSAGE_MAX, &frame, &err)) == 0)
			wire_fill(wire);
		if (found < 0)
			die("%s", err.message);
		if (frame.opcode == OPCODE_CLOSE || !frame.is_final)
			die("a WebSocket closed early, or split a message");
		wire->frame_size = frame.size;
		if (frame.opcode == OPCODE_PING)
			send_frame(wire, OPCODE_PONG, frame.payload, frame.length);
		else if (frame.opcode != OPCODE_PONG)
			return frame;
	}
}
