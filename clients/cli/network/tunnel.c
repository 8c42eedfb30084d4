#include "clients/cli/network/tunnel.h"

#include "clients/cli/display.h"
#include "clients/cli/wait.h"

#include <sys/socket.h>
#include <unistd.h>

#define BACKLOG_FULL (512 * KIB)
#define REFUSAL_BYTES_MAX (64 * KIB)
/* The sandbox may have to boot first. */
#define SILENCE_MS 70000

struct side {
	struct tunnel *tunnel;
	struct side *other;
	struct stream *stream;
	bool read_ended;
	bool write_ended;
};

struct tunnel {
	struct endpoint *endpoint;
	int port;
	int local_fd; /* until both sides are streams */
	int status;
	struct buf refusal;
	struct side local;
	struct side remote;
};

static size_t count;

size_t tunnel_count(void)
{
	return count;
}

/* A reset keeps a broken stream from looking whole. */
static void close_tunnel(struct tunnel *tunnel)
{
	if (!tunnel->local.write_ended)
		setsockopt(tunnel->local_fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
			   sizeof(struct linger));
	if (tunnel->local.stream == NULL)
		close(tunnel->local_fd);
	stream_close(tunnel->local.stream);
	stream_close(tunnel->remote.stream);
	buf_free(&tunnel->refusal);
	free(tunnel);
	count--;
	wait_wake();
}

static void on_sent(void *context)
{
	struct side *side = context;
	size_t backlog = stream_backlog(side->stream);
	stream_set_reading(side->other->stream, backlog < BACKLOG_FULL);
	if (backlog > 0 || !side->other->read_ended)
		return;
	if (!side->write_ended)
		stream_end_output(side->stream);
	side->write_ended = true;
	if (side->other->write_ended && stream_backlog(side->tunnel->remote.stream) == 0)
		close_tunnel(side->tunnel);
}

static void on_readable(void *context, struct buf *input)
{
	struct side *side = context;
	buf_append(stream_output(side->other->stream), input->data, input->length);
	buf_consume(input, input->length);
	on_sent(side->other);
}

static void on_ended(void *context, int error)
{
	struct side *side = context;
	side->read_ended = true;
	if (error != 0)
		close_tunnel(side->tunnel);
	else
		on_sent(side->other);
}

static void on_upgraded(void *context, struct stream *stream)
{
	static const struct stream_events events = {on_readable, on_sent, on_ended};
	struct tunnel *tunnel = context;
	tunnel->remote = (struct side){.tunnel = tunnel, .other = &tunnel->local, .stream = stream};
	tunnel->local = (struct side){.tunnel = tunnel, .other = &tunnel->remote};
	tunnel->local.stream = stream_open(tunnel->local_fd, &events, &tunnel->local);
	stream_hand_over(stream, &events, &tunnel->remote);
	on_readable(&tunnel->remote, stream_input(stream));
}

static void on_head(void *context, const struct http_head *head)
{
	((struct tunnel *)context)->status = head->status;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct tunnel *tunnel = context;
	if (tunnel->refusal.length < REFUSAL_BYTES_MAX)
		buf_append(&tunnel->refusal, data, length);
}

static void on_refused(void *context, const struct error *err)
{
	struct tunnel *tunnel = context;
	struct error refusal;
	if (err == NULL)
		endpoint_refusal(tunnel->endpoint, tunnel->status, &tunnel->refusal, &refusal);
	complain("a connection to port %d failed: %s", tunnel->port,
		 err != NULL ? err->message : refusal.message);
	close_tunnel(tunnel);
}

void tunnel_start(struct endpoint *endpoint, const struct process_address *address, int port,
		  int fd)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .upgraded = on_upgraded, .done = on_refused};
	struct tunnel *tunnel = mem_alloc(sizeof *tunnel);
	*tunnel = (struct tunnel){.endpoint = endpoint, .port = port, .local_fd = fd};
	count++;
	auto_free char *path = mem_printf("/v1/sandboxes/%s/tunnels/%d", address->sandbox, port);
	auto_free char *target = endpoint_target(endpoint, path);
	auto_free char *common = endpoint_headers(endpoint, address->uid);
	auto_free char *headers =
		mem_printf("%sConnection: Upgrade\r\nUpgrade: sandbar-tcp\r\n", common);
	struct http_call_request request = {
		.method = "GET", .target = target, .headers = headers, .silence_ms = SILENCE_MS};
	http_call_start(endpoint->http, &request, &events, tunnel);
}
