#include "tests/e2e/core/pretender.h"

struct pretender pretend(void)
{
	box_create();
	server_stop();
	box_kill();
	int listener = link_peer_listen();
	server_start_again();
	struct pretender guest = {
		.start = api_begin("POST", BOX "/processes",
				   .json = pack("{s:s, s:s}", "id", "p", "command", "sleep 999")),
		.link = link_peer_accept(listener),
	};
	link_peer_receive(guest.link, LINK_HELLO);
	return guest;
}

void send_text(struct pretender *guest, int type, uint32_t channel, const char *payload)
{
	link_peer_send(guest->link, (struct link_frame){.type = type,
							.channel = channel,
							.payload = (const uint8_t *)payload,
							.length = strlen(payload)});
}

bool send_event(struct pretender *guest, uint64_t sequence, int kind, const char *body)
{
	auto_buf struct buf frame = {0};
	link_append_event(&frame, guest->channel,
			  &(struct link_event){.sequence = sequence,
					       .kind = kind,
					       .time_ms = clock_wall_ms(),
					       .body = (const uint8_t *)body,
					       .length = strlen(body)});
	return raw_send(guest->link, frame.data, frame.length);
}

struct pretender pretend_to_run(void)
{
	struct pretender guest = pretend();
	send_text(&guest, LINK_WELCOME, 0, WELCOME);
	send_text(&guest, LINK_READY, 0, "");
	guest.channel = link_peer_receive(guest.link, LINK_START).channel;
	send_event(&guest, 1, EVENT_STARTED, "{\"pid\": 2}");
	return guest;
}
