#include "tests/support/link_peer.h"

#include "base/unix_socket.h"
#include "tests/support/box.h"
#include "tests/support/wait.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

int link_peer_listen(void)
{
	struct error err;
	int listener = unix_listen(box_path("link"), &err);
	require(listener >= 0, "%s", err.message);
	return listener;
}

struct raw *link_peer_accept(int listener)
{
	require(wait_for_fd(listener, POLLIN, PATIENCE_MS), "the server did not connect");
	struct raw *peer = raw_adopt(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
	close(listener);
	return peer;
}

bool link_peer_next(struct raw *peer, struct link_frame *frame)
{
	struct error err;
	struct buf *input = &peer->input;
	while (link_parse(input->data, input->length, LINK_SERVER_PAYLOAD_MAX, frame, &err) < 1)
		if (!wait_for_fd(peer->fd, POLLIN, PATIENCE_MS) ||
		    !raw_fill(peer, input->length + 1))
			return false;
	frame->payload = memcpy(scratch_alloc(frame->length + 1), frame->payload, frame->length);
	buf_consume(input, LINK_HEADER_SIZE + frame->length);
	return true;
}

struct link_frame link_peer_receive(struct raw *peer, enum link_type type)
{
	struct link_frame frame;
	do
		require(link_peer_next(peer, &frame), "no frame of type %d came", type);
	while (frame.type != type);
	return frame;
}

bool link_peer_send(struct raw *peer, struct link_frame frame)
{
	auto_buf struct buf bytes = {0};
	link_append(&bytes, frame.type, frame.channel, frame.payload, frame.length);
	return raw_send(peer, bytes.data, bytes.length);
}
