/* Moves each process's output from its pipes or terminal into the spool, and from there to the
 * link. */
#pragma once

#include "base/json.h"
#include "guest/loop.h"
#include "guest/processes/spool.h"

struct output_stream {
	struct watch watch;
	struct output *output;
	enum link_event_kind kind;
};

struct output {
	struct spool_queue events;
	struct output_stream streams[2];
	void (*stream_ended)(struct output *output);
	bool blocked; /* it is too far ahead of the link, so the streams are not being read */
	TAILQ_ENTRY(output) blocked_entry;
};

int outputs_init(int spool_fd, uint64_t spool_bytes, struct error *err);
void outputs_set_window(uint64_t bytes);
/* Queues events on the connection, as far as the window allows. */
void outputs_send(void);
bool outputs_are_sent(void);
/* Starts again for the next connection. */
void outputs_rewind(void);
void outputs_trim(void);

void output_init(struct output *output, uint32_t channel, void (*stream_ended)(struct output *));
void output_free(struct output *output);
/* Takes `fd`, which must not block, as EVENT_STDOUT or EVENT_STDERR. */
void output_attach(struct output *output, enum link_event_kind kind, int fd);
/* Nothing is read before this. */
void output_begin(struct output *output);
bool output_is_open(const struct output *output);
void output_close(struct output *output);

/* Both take what the streams hold right now, and do not call `stream_ended`. The first stops if
 * the spool is full, and the second does not. */
void output_catch_up(struct output *output);
void output_drain(struct output *output);

/* Adds a control event, or several if `body` needs them. Takes `body`, which may be NULL. */
void output_report(struct output *output, enum link_event_kind kind, json_t *body);
void output_acknowledge(struct output *output, uint64_t sequence);
