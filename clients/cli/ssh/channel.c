#include "clients/cli/ssh/channel.h"

#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Part of the protocol: both ends assume it. */
#define WINDOW_BYTES (512 * KIB)

struct channel channel_open(uint32_t id, int fd)
{
	return (struct channel){.id = id, .fd = fd, .credit = WINDOW_BYTES};
}

bool channel_receive(struct channel *channel, const struct link_frame *frame)
{
	switch (frame->type) {
	case LINK_DATA:
		buf_append(&channel->pending, frame->payload, frame->length);
		return channel->pending.length <= WINDOW_BYTES;
	case LINK_CREDIT:
		if (frame->length != sizeof(uint32_t))
			return false;
		channel->credit += load_u32(frame->payload);
		return channel->credit <= WINDOW_BYTES;
	case LINK_CANCEL:
		channel->read_ended = true;
		channel->peer_ended = true;
		return true;
	case LINK_EOF:
		channel->peer_ended = true;
		return true;
	default:
		return false;
	}
}

short channel_events(const struct channel *channel, bool may_read)
{
	bool reads = may_read && !channel->read_ended && channel->credit > 0;
	return (short)((reads ? POLLIN : 0) | (channel->pending.length > 0 ? POLLOUT : 0));
}

void channel_read(struct channel *channel, struct buf *out)
{
	uint8_t data[LINK_DATA_MAX];
	ssize_t got = recv(channel->fd, data, MIN(sizeof data, channel->credit), 0);
	if (got > 0) {
		channel->credit -= (size_t)got;
		link_append(out, LINK_DATA, channel->id, data, (size_t)got);
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		channel->read_ended = true;
		link_append_header(out, LINK_EOF, channel->id, 0);
	}
}

/* What a socket refuses is dropped. It may still have an answer to be read. */
static size_t pass_on(struct channel *channel)
{
	const struct buf *pending = &channel->pending;
	ssize_t sent = send(channel->fd, pending->data, pending->length, MSG_NOSIGNAL);
	if (sent >= 0)
		return (size_t)sent;
	if (errno == EAGAIN || errno == EINTR)
		return 0;
	channel->write_ended = true;
	return pending->length;
}

void channel_write(struct channel *channel, struct buf *out)
{
	if (channel->pending.length > 0) {
		size_t taken = pass_on(channel);
		buf_consume(&channel->pending, taken);
		channel->uncredited += taken;
	}
	if (channel->uncredited >= WINDOW_BYTES / 4) {
		link_append_header(out, LINK_CREDIT, channel->id, sizeof(uint32_t));
		buf_append_u32(out, (uint32_t)channel->uncredited);
		channel->uncredited = 0;
	}
	if (channel->pending.length == 0 && channel->peer_ended && !channel->write_ended) {
		shutdown(channel->fd, SHUT_WR);
		channel->write_ended = true;
	}
}

void channel_close(struct channel *channel)
{
	fd_close(&channel->fd);
	buf_free(&channel->pending);
}
