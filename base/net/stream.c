#include "base/net/stream.h"

#include "base/net/loop.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

#define READ_SIZE (256 * KIB)

struct stream {
	uv_poll_t poll;
	int fd;
	int watched;
	const struct stream_events *events;
	void *context;
	struct buf input;
	struct buf output;
	int references; /* the poll handle's, and a deferred flush's */
	bool reading;
	bool input_ended;
	bool blocked; /* the socket took less than we offered */
	bool flush_deferred;
	bool broken;
	bool closed;
};

static void on_poll(uv_poll_t *poll, int status, int ready);

static void release(struct stream *stream)
{
	if (--stream->references > 0)
		return;
	buf_free(&stream->input);
	buf_free(&stream->output);
	free(stream);
}

static void update_watch(struct stream *stream)
{
	if (stream->closed)
		return;
	int wanted = 0;
	if (!stream->broken)
		wanted = (stream->reading && !stream->input_ended ? UV_READABLE : 0) |
			 (stream->blocked ? UV_WRITABLE : 0);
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

static void flush(struct stream *stream)
{
	if (stream->closed || stream->broken || stream->output.length == 0)
		return;
	ssize_t sent = send(stream->fd, stream->output.data, stream->output.length, MSG_NOSIGNAL);
	if (sent < 0 && errno != EAGAIN && errno != EINTR) {
		report_end(stream, errno);
		return;
	}
	if (sent > 0)
		buf_consume(&stream->output, (size_t)sent);
	stream->blocked = stream->output.length > 0;
	if (!stream->blocked)
		buf_free(&stream->output);
	update_watch(stream);
	if (sent > 0 && stream->events->sent != NULL)
		stream->events->sent(stream->context);
}

static void receive(struct stream *stream)
{
	ssize_t got = recv(stream->fd, buf_reserve(&stream->input, READ_SIZE), READ_SIZE, 0);
	if (got > 0) {
		stream->input.length += (size_t)got;
		stream->events->readable(stream->context, &stream->input);
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		report_end(stream, got == 0 ? 0 : errno);
	}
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
	release(stream);
}

struct buf *stream_output(struct stream *stream)
{
	if (!stream->flush_deferred && !stream->blocked) {
		stream->flush_deferred = true;
		stream->references++;
		loop_defer(flush_deferred, stream);
	}
	return &stream->output;
}

size_t stream_backlog(const struct stream *stream)
{
	return stream->output.length;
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
