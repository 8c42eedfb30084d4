#include "base/net/stream.h"

#include "base/net/loop.h"
#include "base/net/tls.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

#define READ_SIZE (256 * KIB)
#define ENCRYPT_SIZE (256 * KIB)
/* A peer can make TLS answer it without ever reading the answers. */
#define ENCRYPTED_FULL (2 * ENCRYPT_SIZE)

struct stream {
	uv_poll_t poll;
	int fd;
	int watched;
	const struct stream_events *events;
	void *context;
	struct buf input;
	struct buf output;
	struct tls *tls;
	struct error *tls_failure;
	int references; /* the poll handle's, and a deferred flush's */
	bool reading;
	bool input_ended;
	bool owes_shutdown;
	bool blocked; /* the socket took less than we offered */
	bool flush_deferred;
	bool broken;
	bool closed;
};

static void on_poll(uv_poll_t *poll, int status, int ready);
static void flush_soon(struct stream *stream);

static void release(struct stream *stream)
{
	if (--stream->references > 0)
		return;
	buf_free(&stream->input);
	buf_free(&stream->output);
	tls_free(stream->tls);
	free(stream->tls_failure);
	free(stream);
}

static size_t encrypted_backlog(const struct stream *stream)
{
	return stream->tls == NULL ? 0 : tls_output(stream->tls)->length;
}

static bool wants_input(const struct stream *stream)
{
	return stream->reading && !stream->input_ended && !stream->broken && !stream->closed;
}

/* TLS can find the end in the same read as the last bytes. It is told once the owner wants more. */
static bool owes_tls_end(const struct stream *stream)
{
	return stream->tls != NULL && wants_input(stream) &&
	       (stream->tls_failure != NULL || tls_peer_has_ended(stream->tls));
}

static void update_watch(struct stream *stream)
{
	if (stream->closed)
		return;
	int wanted = 0;
	if (owes_tls_end(stream))
		flush_soon(stream);
	else if (wants_input(stream) && encrypted_backlog(stream) < ENCRYPTED_FULL)
		wanted |= UV_READABLE;
	if (stream->blocked && !stream->broken)
		wanted |= UV_WRITABLE;
	if (wanted != stream->watched)
		uv_poll_start(&stream->poll, wanted, on_poll);
	stream->watched = wanted;
}

static void report_end(struct stream *stream, int error)
{
	stream->input_ended = true;
	stream->broken = error != 0;
	update_watch(stream);
	stream->events->ended(stream->context, error);
}

static bool can_encrypt(const struct stream *stream)
{
	return stream->tls != NULL && stream->output.length > 0 && stream->tls_failure == NULL &&
	       tls_is_established(stream->tls);
}

/* The bytes that are next for the socket. */
static struct buf *outgoing(struct stream *stream)
{
	if (can_encrypt(stream) && encrypted_backlog(stream) == 0) {
		size_t length = MIN(stream->output.length, ENCRYPT_SIZE);
		tls_encrypt(stream->tls, stream->output.data, length);
		buf_consume(&stream->output, length);
		if (stream->output.length == 0)
			buf_free(&stream->output);
	}
	return stream->tls == NULL ? &stream->output : tls_output(stream->tls);
}

static void flush(struct stream *stream)
{
	if (stream->closed || stream->broken)
		return;
	struct buf *bytes = outgoing(stream);
	ssize_t sent =
		bytes->length == 0 ? 0 : send(stream->fd, bytes->data, bytes->length, MSG_NOSIGNAL);
	if (sent < 0 && errno != EAGAIN && errno != EINTR) {
		report_end(stream, errno);
		return;
	}
	if (sent > 0)
		buf_consume(bytes, (size_t)sent);
	stream->blocked = bytes->length > 0 || can_encrypt(stream);
	if (!stream->blocked)
		buf_free(bytes);
	if (!stream->blocked && stream->owes_shutdown) {
		shutdown(stream->fd, SHUT_WR);
		stream->owes_shutdown = false;
	}
	update_watch(stream);
	if (sent > 0 && stream->events->sent != NULL)
		stream->events->sent(stream->context);
}

static void decrypt(struct stream *stream, const uint8_t *data, size_t length)
{
	struct error err;
	if (tls_decrypt(stream->tls, data, length, &stream->input, &err) < 0) {
		stream->tls_failure = mem_alloc(sizeof err);
		*stream->tls_failure = err;
	}
	if (!stream->blocked && stream_backlog(stream) > 0)
		flush_soon(stream);
}

static void receive(struct stream *stream)
{
	static uint8_t encrypted[READ_SIZE];
	size_t before = stream->input.length;
	uint8_t *room = stream->tls != NULL ? encrypted : buf_reserve(&stream->input, READ_SIZE);
	ssize_t got = recv(stream->fd, room, READ_SIZE, 0);
	if (got > 0 && stream->tls != NULL)
		decrypt(stream, room, (size_t)got);
	else if (got > 0)
		stream->input.length += (size_t)got;
	else if (got == 0)
		report_end(stream, stream->tls != NULL ? ECONNRESET : 0);
	else if (errno != EAGAIN && errno != EINTR)
		report_end(stream, errno);
	if (got > 0 && stream->input.length > before)
		stream->events->readable(stream->context, &stream->input);
	/* An idle connection holds no buffer. */
	if (stream->input.length == 0)
		buf_free(&stream->input);
}

static void on_poll(uv_poll_t *poll, int status, int ready)
{
	struct stream *stream = container_of(poll, struct stream, poll);
	if (status < 0) {
		/* libuv has stopped the handle. The calls below find what is left, then the error.
		 */
		ready = stream->watched;
		stream->watched = 0;
	}
	if (ready & UV_READABLE)
		receive(stream);
	if (ready & UV_WRITABLE)
		flush(stream);
	update_watch(stream);
}

struct stream *stream_open(int fd, const struct stream_events *events, void *context)
{
	struct stream *stream = mem_alloc(sizeof *stream);
	stream->fd = fd;
	stream->references = 1;
	if (uv_poll_init(uv_default_loop(), &stream->poll, fd) < 0)
		abort(); /* not a socket, or already on the loop */
	stream_hand_over(stream, events, context);
	stream_set_reading(stream, true);
	return stream;
}

void stream_start_tls(struct stream *stream, struct tls *tls)
{
	auto_buf struct buf early = buf_take(&stream->input);
	stream->tls = tls;
	decrypt(stream, early.data, early.length);
	update_watch(stream);
}

const struct tls *stream_tls(const struct stream *stream)
{
	return stream->tls;
}

const struct error *stream_tls_failure(const struct stream *stream)
{
	return stream->tls_failure;
}

void stream_hand_over(struct stream *stream, const struct stream_events *events, void *context)
{
	stream->events = events;
	stream->context = context;
}

struct buf *stream_input(struct stream *stream)
{
	return &stream->input;
}

static void flush_deferred(void *context)
{
	struct stream *stream = context;
	stream->flush_deferred = false;
	flush(stream);
	if (owes_tls_end(stream))
		report_end(stream, stream->tls_failure != NULL ? EPROTO : 0);
	release(stream);
}

static void flush_soon(struct stream *stream)
{
	if (stream->flush_deferred)
		return;
	stream->flush_deferred = true;
	stream->references++;
	loop_defer(flush_deferred, stream);
}

struct buf *stream_output(struct stream *stream)
{
	if (!stream->blocked)
		flush_soon(stream);
	return &stream->output;
}

size_t stream_backlog(const struct stream *stream)
{
	return stream->output.length + encrypted_backlog(stream);
}

void stream_end_output(struct stream *stream)
{
	if (stream->tls == NULL) {
		shutdown(stream->fd, SHUT_WR);
		return;
	}
	tls_end(stream->tls);
	stream->owes_shutdown = true;
	flush_soon(stream);
}

void stream_set_reading(struct stream *stream, bool reading)
{
	stream->reading = reading;
	update_watch(stream);
}

int stream_fd(const struct stream *stream)
{
	return stream->fd;
}

static void on_closed(uv_handle_t *handle)
{
	release(container_of(handle, struct stream, poll));
}

int stream_detach(struct stream *stream)
{
	stream->closed = true;
	uv_close((uv_handle_t *)&stream->poll, on_closed);
	return stream->fd;
}

void stream_close(struct stream *stream)
{
	if (stream != NULL)
		close(stream_detach(stream));
}
