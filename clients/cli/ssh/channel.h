/* One socket of a mux. Frames have the link's layout and names: CALL opens a channel, DATA and
 * CREDIT move its bytes, EOF ends one direction and CANCEL ends both. */
#pragma once

#include "base/link.h"

struct channel {
	uint32_t id;
	int fd;
	size_t credit;      /* how much more we may send */
	struct buf pending; /* received, for the socket */
	size_t uncredited;  /* passed to the socket, and not yet reported */
	bool read_ended;
	bool peer_ended;
	bool write_ended;
};

struct channel channel_open(uint32_t id, int fd);
/* Takes a frame from the other end. Returns false if it breaks the protocol. */
bool channel_receive(struct channel *channel, const struct link_frame *frame);
/* The poll events that it waits for. */
short channel_events(const struct channel *channel, bool may_read);
/* These add frames for the other end to `out`. */
void channel_read(struct channel *channel, struct buf *out);
void channel_write(struct channel *channel, struct buf *out);
void channel_close(struct channel *channel);
