/* The guest's end of the link: at most one connection, replaced whenever another arrives. */
#pragma once

#include "base/json.h"
#include "base/link.h"
#include "guest/options.h"

#include <sys/queue.h>

struct connection_handler {
	/* Failing drops the connection. */
	int (*frame)(const struct link_frame *frame, struct error *err);
	void (*closed)(void);
};

/* Something with bulk data to send. */
struct sender {
	void (*resume)(struct sender *sender);
	bool waiting;
	TAILQ_ENTRY(sender) entry;
};

int connection_listen(const struct guest_options *options, const struct connection_handler *handler,
		      struct error *err);

/* Frames appended here go out at the next flush. Only for use while there is a connection. */
struct buf *connection_outgoing(void);
void connection_flush(void);

/* Bulk data must ask first, which keeps the queue short for everything else. After a no, `resume`
 * runs when it is the sender's turn, unless the sender withdraws. */
bool connection_has_room(struct sender *sender);
void connection_withdraw(struct sender *sender);

/* Frees the buffers that are empty. */
void connection_trim(void);
