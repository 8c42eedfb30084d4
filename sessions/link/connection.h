/* What the files of this folder share. */
#pragma once

#include "base/link.h"
#include "base/map.h"
#include "base/net/stream.h"
#include "sessions/link/link.h"

enum link_phase {
	LINK_AWAITING_WELCOME,
	LINK_AWAITING_READY,
	LINK_RECONCILING,
	LINK_OPEN,
	LINK_CLOSED,
};

struct link {
	struct sandbox *sandbox;
	struct stream *stream;
	int references;
	enum link_phase phase;
	int64_t opened_at;
	struct timer *handshake_deadline;
	/* What the guest holds and we do not have as active: [{channel, id, note}]. */
	json_t *strangers;
	size_t holding_bytes;

	uint32_t last_channel;
	struct map processes; /* by channel; each holds a reference */
	struct map calls;     /* struct channel, by number */

	/* In bytes of EVENT frames. */
	uint64_t received;
	uint64_t granted;
	size_t window;
};

/* link.c */
void link_release(struct link *link);
uint32_t link_new_channel(struct link *link);
void link_bind_process(struct link *link, struct process *process, uint32_t channel);
/* NULL unless the payload is a JSON object. */
json_t *link_parse_object(const struct link_frame *frame, struct error *err);

/* handshake.c and channel.c. A failure is the guest's fault. */
int handshake_receive(struct link *link, const struct link_frame *frame, struct error *err);
int channels_receive(struct link *link, const struct link_frame *frame, struct error *err);
void channels_break(struct link *link);
