#include "tests/e2e/guest/speaker.h"

#include "base/unix_socket.h"

#include <fcntl.h>

struct raw *guest_connect(void)
{
	struct error err;
	int fd = unix_connect(box_path("link"), &err);
	require(fd >= 0, "%s", err.message);
	require(fcntl(fd, F_SETFL, 0) == 0);
	return raw_adopt(fd);
}

bool guest_send_bytes(struct raw *link, int type, uint32_t channel, const void *data, size_t length)
{
	auto_buf struct buf frame = {0};
	link_append(&frame, type, channel, data, length);
	return raw_send(link, frame.data, frame.length);
}

bool guest_send_text(struct raw *link, int type, uint32_t channel, const char *payload)
{
	return guest_send_bytes(link, type, channel, payload, strlen(payload));
}

const char *guest_receive(struct raw *link, enum link_type type, uint32_t channel)
{
	for (;;) {
		require(raw_fill(link, LINK_HEADER_SIZE));
		require(raw_fill(link, LINK_HEADER_SIZE + load_u32(link->input.data)));
		struct link_frame frame;
		struct error err;
		require(link_parse(link->input.data, link->input.length, LINK_GUEST_PAYLOAD_MAX,
				   &frame, &err) == 1);
		const char *payload = text("%.*s", (int)frame.length, (const char *)frame.payload);
		buf_consume(&link->input, LINK_HEADER_SIZE + frame.length);
		if (frame.type == type) {
			assert_number(frame.channel, channel);
			return payload;
		}
	}
}

struct raw *guest_greet(void)
{
	struct raw *link = guest_connect();
	require(guest_send_text(link, LINK_HELLO, 0, "{\"version\":1}"));
	guest_receive(link, LINK_READY, 0);
	return link;
}

void guest_open_call(struct raw *link, uint32_t channel, const json_t *request, const char *body)
{
	require(guest_send_text(link, LINK_CALL, channel, text_of_json(request)));
	for (size_t left = strlen(body); left > 0;) {
		size_t length = left < LINK_DATA_MAX ? left : LINK_DATA_MAX;
		require(guest_send_bytes(link, LINK_DATA, channel, body, length));
		body += length;
		left -= length;
	}
}

void guest_whole_call(struct raw *link, uint32_t channel, const json_t *request, const char *body)
{
	guest_open_call(link, channel, request, body);
	require(guest_send_text(link, LINK_EOF, channel, ""));
}
