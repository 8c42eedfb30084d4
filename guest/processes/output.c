#include "guest/processes/output.h"

#include "base/clock.h"
#include "base/log.h"
#include "guest/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPOOL_MEMORY (4 * MIB)
/* While the link moves, a writer gets only this far ahead of it, since its exit has to wait behind
 * all that. The spool is for a link that is down, or has taken nothing for STALL_MS. */
#define AHEAD_MAX (2 * MIB)
#define STALL_MS 2000
/* Nothing announces a stall, or that a full disk has room again. */
#define RETRY_MS 250
/* More than a terminal can hold; it cannot tell how much it does. */
#define TERMINAL_HOLDS_MAX (1 * MIB)
/* A terminal gives at most 4 KiB a read. After one of this size, more is likely to be there. */
#define READ_AGAIN_BYTES KIB

_Static_assert(SPOOL_SEGMENT_SIZE <= LINK_WINDOW_SLACK, "a segment is sent whole");

static void resume_sending(struct sender *sender);
static void unblock_in_turn(struct timer *timer);

static struct spool *spool;
static uint64_t window;
static uint64_t bytes_sent;
static int64_t link_moves_until_ms;
static struct sender event_sender = {.resume = resume_sending};
static TAILQ_HEAD(, output) blocked_outputs = TAILQ_HEAD_INITIALIZER(blocked_outputs);
static struct timer retry_timer = {.fire = unblock_in_turn};

int outputs_init(int spool_fd, uint64_t spool_bytes, struct error *err)
{
	struct stat status;
	if (fstat(spool_fd, &status) < 0 || !S_ISREG(status.st_mode))
		return fail(err, E_INVALID, "descriptor %d is not a file to spool to", spool_fd);
	spool = spool_new(spool_fd, spool_bytes, SPOOL_MEMORY);
	return 0;
}

void outputs_set_window(uint64_t bytes)
{
	window = MAX(window, bytes);
}

void outputs_send(void)
{
	struct buf *out = connection_outgoing();
	uint64_t sent_before = bytes_sent;
	while (bytes_sent < window && spool_has_unsent(spool) &&
	       connection_has_room(&event_sender)) {
		size_t before = out->length;
		struct error err;
		if (spool_take(spool, out, &err) < 0) {
			/* The processes are then reported lost, which beats a silent gap. */
			log_error("spool_failed", "error", err.message);
			_exit(EXIT_FAILURE);
		}
		bytes_sent += out->length - before;
	}
	if (bytes_sent != sent_before) {
		link_moves_until_ms = clock_steady_ms() + STALL_MS;
		unblock_in_turn(&retry_timer);
	}
}

static void resume_sending(struct sender *sender)
{
	outputs_send();
}

bool outputs_are_sent(void)
{
	return !spool_has_unsent(spool);
}

void outputs_rewind(void)
{
	window = 0;
	bytes_sent = 0;
	link_moves_until_ms = 0;
	spool_rewind(spool);
}

void outputs_trim(void)
{
	spool_trim(spool);
}

static void set_blocked(struct output *output, bool blocked)
{
	if (output->blocked)
		TAILQ_REMOVE(&blocked_outputs, output, blocked_entry);
	output->blocked = blocked;
	if (blocked)
		TAILQ_INSERT_TAIL(&blocked_outputs, output, blocked_entry);
	if (blocked && !timer_is_running(&retry_timer))
		timer_start(&retry_timer, RETRY_MS);
	for (size_t i = 0; i < COUNT(output->streams); i++)
		watch_set(&output->streams[i].watch, blocked ? 0 : EPOLLIN);
}

/* A blocked writer falls back by half before it goes on, so that it does so in long runs. */
static bool is_far_ahead(const struct output *output)
{
	return output->events.unsent_bytes >= (output->blocked ? AHEAD_MAX / 2 : AHEAD_MAX) &&
	       clock_steady_ms() < link_moves_until_ms;
}

static void unblock_in_turn(struct timer *timer)
{
	struct output *next = TAILQ_FIRST(&blocked_outputs);
	while (next != NULL) {
		struct output *output = next;
		next = TAILQ_NEXT(output, blocked_entry);
		if (is_far_ahead(output))
			continue;
		if (spool_room(&output->events) == 0)
			break;
		set_blocked(output, false);
	}
	if (!TAILQ_EMPTY(&blocked_outputs))
		timer_start(timer, RETRY_MS);
}

/* Like read. An end or an error after the first bytes is left for the next call. */
static ssize_t read_run(int fd, uint8_t *bytes, size_t limit)
{
	size_t total = 0;
	ssize_t got;
	do {
		got = read(fd, bytes + total, limit - total);
		total += (size_t)MAX(got, 0);
	} while (got >= (ssize_t)READ_AGAIN_BYTES && total < limit);
	return total > 0 ? (ssize_t)total : got;
}

/* Makes one event of at most `limit` bytes, and returns its length. Closes a stream that ended. */
static size_t read_event(struct output_stream *stream, size_t limit)
{
	uint8_t bytes[LINK_DATA_MAX];
	ssize_t got = read_run(stream->watch.fd, bytes, MIN(limit, sizeof bytes));
	if (got > 0) {
		spool_append(&stream->output->events, stream->kind, bytes, (size_t)got);
		return (size_t)got;
	}
	/* A terminal ends with EIO. */
	if (got == 0 || errno != EAGAIN)
		watch_close(&stream->watch);
	return 0;
}

static void stream_ready(struct watch *watch)
{
	struct output_stream *stream = container_of(watch, struct output_stream, watch);
	struct output *output = stream->output;
	size_t room = is_far_ahead(output) ? 0 : spool_room(&output->events);
	if (room == 0)
		set_blocked(output, true);
	else if (read_event(stream, room) == 0 && watch->fd < 0)
		output->stream_ended(output);
}

static size_t bytes_held(int fd)
{
	int count;
	return isatty(fd) || ioctl(fd, FIONREAD, &count) < 0 ? TERMINAL_HOLDS_MAX : (size_t)count;
}

static void take_held(struct output_stream *stream, bool even_if_full)
{
	if (stream->watch.fd < 0)
		return;
	for (size_t left = bytes_held(stream->watch.fd); left > 0;) {
		size_t room = even_if_full ? left : spool_room(&stream->output->events);
		size_t got = room == 0 ? 0 : read_event(stream, MIN(left, room));
		if (got == 0)
			return;
		left -= got;
	}
	struct pollfd state = {.fd = stream->watch.fd, .events = POLLIN};
	if (poll(&state, 1, 0) == 1 && state.revents == POLLHUP)
		watch_close(&stream->watch);
}

void output_catch_up(struct output *output)
{
	for (size_t i = 0; i < COUNT(output->streams); i++)
		take_held(&output->streams[i], false);
}

void output_drain(struct output *output)
{
	for (size_t i = 0; i < COUNT(output->streams); i++)
		take_held(&output->streams[i], true);
}

void output_init(struct output *output, uint32_t channel, void (*stream_ended)(struct output *))
{
	*output = (struct output){.stream_ended = stream_ended};
	spool_open(spool, &output->events, channel);
	for (size_t i = 0; i < COUNT(output->streams); i++)
		output->streams[i] = (struct output_stream){
			.watch = {.fd = -1, .ready = stream_ready},
			.output = output,
			.kind = i == 0 ? EVENT_STDOUT : EVENT_STDERR,
		};
}

void output_free(struct output *output)
{
	output_close(output);
	spool_close(&output->events);
}

void output_attach(struct output *output, enum link_event_kind kind, int fd)
{
	output->streams[kind == EVENT_STDERR].watch.fd = fd;
}

void output_begin(struct output *output)
{
	set_blocked(output, false);
}

bool output_is_open(const struct output *output)
{
	return output->streams[0].watch.fd >= 0 || output->streams[1].watch.fd >= 0;
}

void output_close(struct output *output)
{
	for (size_t i = 0; i < COUNT(output->streams); i++)
		watch_close(&output->streams[i].watch);
	set_blocked(output, false);
}

void output_report(struct output *output, enum link_event_kind kind, json_t *body)
{
	auto_buf struct buf text = {0};
	if (body != NULL)
		json_append(&text, body);
	json_decref(body);
	do {
		size_t length = MIN(text.length, LINK_DATA_MAX);
		spool_append(&output->events, kind, text.data, length);
		buf_consume(&text, length);
	} while (text.length > 0);
}

void output_acknowledge(struct output *output, uint64_t sequence)
{
	spool_acknowledge(&output->events, sequence);
	/* Those that have waited longest come first, but a queue that is now empty needs no turn.
	 */
	unblock_in_turn(&retry_timer);
	if (output->blocked && !is_far_ahead(output) && spool_room(&output->events) > 0)
		set_blocked(output, false);
}
