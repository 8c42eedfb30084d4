#include "server/http/tls_bridge.h"

#include "server/http/connection.h"

#include <sys/socket.h>

struct side {
	struct stream *stream; /* both are NULL once either has broken */
	struct side *other;
	bool read_ended;
	bool write_ended;
};

struct tls_bridge {
	struct side outer;
	struct side inner;
};

static void close_both(struct side *side)
{
	stream_close(side->stream);
	stream_close(side->other->stream);
	side->stream = side->other->stream = NULL;
}

static void on_sent(void *context)
{
	struct side *side = context;
	size_t backlog = stream_backlog(side->stream);
	stream_set_reading(side->other->stream, backlog < CONNECTION_BUFFER_FULL);
	if (backlog == 0 && side->other->read_ended && !side->write_ended) {
		stream_end_output(side->stream);
		side->write_ended = true;
	}
}

static void on_readable(void *context, struct buf *input)
{
	struct side *side = context;
	buf_append(stream_output(side->other->stream), input->data, input->length);
	buf_consume(input, input->length);
	on_sent(side->other);
}

/* What a peer sent before its connection broke is still passed on, as a plain socket would. */
static void on_ended(void *context, int error)
{
	struct side *side = context;
	side->read_ended = true;
	if (error != 0 && stream_backlog(side->other->stream) == 0)
		close_both(side);
	else
		on_sent(side->other);
}

struct tls_bridge *tls_bridge_open(struct stream *stream, int *fd)
{
	static const struct stream_events events = {on_readable, on_sent, on_ended};
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0) {
		stream_close(stream);
		return NULL;
	}
	struct tls_bridge *bridge = mem_alloc(sizeof *bridge);
	bridge->outer = (struct side){.stream = stream, .other = &bridge->inner};
	bridge->inner.other = &bridge->outer;
	bridge->inner.stream = stream_open(pair[0], &events, &bridge->inner);
	buf_free(stream_input(stream));
	stream_hand_over(stream, &events, &bridge->outer);
	stream_set_reading(stream, true);
	*fd = pair[1];
	return bridge;
}

void tls_bridge_close(struct tls_bridge *bridge)
{
	if (bridge != NULL)
		close_both(&bridge->outer);
	free(bridge);
}
