#include "clients/cli/ssh/mux.h"

#include "base/clock.h"
#include "base/fd.h"
#include "clients/cli/ssh/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHANNELS_MAX 512
#define READ_BYTES (256 * KIB)
/* Beyond this much unsent, no socket is read. */
#define BACKLOG_BYTES (128 * KIB)

enum {
	INPUT,
	OUTPUT,
	ARRIVALS,
	NOISE,
	FIRST_CHANNEL
};

struct mux {
	struct mux_options options;
	struct buf received;
	struct buf unsent;
	bool has_ended;
	uint32_t last_id;
	int64_t next_beat_ms;
	unsigned silent_beats;
	size_t count;
	struct channel channels[CHANNELS_MAX];
	struct pollfd watched[FIRST_CHANNEL + CHANNELS_MAX];
};

static bool is_relay(const struct mux *mux)
{
	return mux->options.connect != NULL;
}

/* A failure ends the session if that costs no other connection. The next session reports it. */
static int accept_call(struct mux *mux, uint32_t id, struct error *err)
{
	int fd = mux->count < CHANNELS_MAX ? mux->options.connect(mux->options.context, err) : -1;
	if (fd >= 0)
		mux->channels[mux->count++] = channel_open(id, fd);
	else
		link_append_header(&mux->unsent, LINK_CANCEL, id, 0);
	return mux->count == 0 ? -1 : 0;
}

/* A frame for no channel is a beat, or crossed our CANCEL. */
static int take_frame(struct mux *mux, const struct link_frame *frame, struct error *err)
{
	if (frame->type == LINK_CALL && is_relay(mux))
		return accept_call(mux, frame->channel, err);
	for (size_t i = 0; i < mux->count; i++)
		if (mux->channels[i].id == frame->channel &&
		    !channel_receive(&mux->channels[i], frame))
			return fail(err, E_INVALID, "a frame breaks the relay's protocol");
	return 0;
}

static int receive(struct mux *mux, struct error *err)
{
	struct buf *received = &mux->received;
	ssize_t got = read(mux->options.input, buf_reserve(received, READ_BYTES), READ_BYTES);
	if (got <= 0) {
		mux->has_ended = got == 0 || (errno != EAGAIN && errno != EINTR);
		return 0;
	}
	received->length += (size_t)got;
	mux->silent_beats = 0;
	for (;;) {
		struct link_frame frame;
		int parsed =
			link_parse(received->data, received->length, LINK_DATA_MAX, &frame, err);
		if (parsed <= 0)
			return parsed;
		if (take_frame(mux, &frame, err) < 0)
			return -1;
		buf_consume(received, LINK_HEADER_SIZE + frame.length);
	}
}

/* Under sshd, the relay's output is a pipe. */
static void transmit(struct mux *mux)
{
	struct buf *unsent = &mux->unsent;
	int fd = mux->options.output;
	ssize_t sent = is_relay(mux) ? write(fd, unsent->data, unsent->length)
				     : send(fd, unsent->data, unsent->length, MSG_NOSIGNAL);
	if (sent >= 0)
		buf_consume(unsent, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		mux->has_ended = true;
}

static void take_arrival(struct mux *mux)
{
	int fd;
	if (read(mux->options.arrivals, &fd, sizeof fd) != sizeof fd)
		return;
	if (mux->count == CHANNELS_MAX) {
		close(fd);
		return;
	}
	mux->channels[mux->count++] = channel_open(++mux->last_id, fd);
	link_append_header(&mux->unsent, LINK_CALL, mux->last_id, 0);
}

static void drop_noise(struct mux *mux)
{
	char noise[4096];
	if (read(mux->options.noise, noise, sizeof noise) == 0)
		mux->options.noise = -1;
}

/* Beats are counted, not timed, so that having been stopped or asleep is not taken for silence. */
static int keep_time(struct mux *mux, struct error *err)
{
	int64_t now = clock_steady_ms();
	if (now < mux->next_beat_ms)
		return 0;
	mux->next_beat_ms = now + MUX_BEAT_MS;
	if (!is_relay(mux) && ++mux->silent_beats > MUX_SILENT_BEATS_MAX)
		return fail(err, E_TIMEOUT, "the SSH connection has gone silent");
	if (is_relay(mux) && mux->unsent.length == 0)
		link_append_header(&mux->unsent, LINK_READY, 0, 0);
	return 0;
}

/* Without events a descriptor is left out, since poll would still report its hang-up. */
static struct pollfd watch(int fd, short events)
{
	return (struct pollfd){.fd = events == 0 ? -1 : fd, .events = events};
}

static int await_events(struct mux *mux)
{
	struct pollfd *watched = mux->watched;
	watched[INPUT] = watch(mux->options.input, POLLIN);
	watched[OUTPUT] = watch(mux->options.output, mux->unsent.length > 0 ? POLLOUT : 0);
	watched[ARRIVALS] = watch(mux->options.arrivals, POLLIN);
	watched[NOISE] = watch(mux->options.noise, POLLIN);
	bool may_read = mux->unsent.length < BACKLOG_BYTES;
	for (size_t i = 0; i < mux->count; i++)
		watched[FIRST_CHANNEL + i] =
			watch(mux->channels[i].fd, channel_events(&mux->channels[i], may_read));
	int64_t wait_ms = mux->next_beat_ms - clock_steady_ms();
	return poll(watched, FIRST_CHANNEL + mux->count, (int)MAX(wait_ms, 0));
}

static void read_channels(struct mux *mux)
{
	for (size_t i = 0; i < mux->count; i++) {
		const struct pollfd *watched = &mux->watched[FIRST_CHANNEL + i];
		if ((watched->events & POLLIN) && (watched->revents & ~POLLOUT))
			channel_read(&mux->channels[i], &mux->unsent);
	}
}

static void write_channels(struct mux *mux)
{
	for (size_t i = mux->count; i-- > 0;) {
		struct channel *channel = &mux->channels[i];
		channel_write(channel, &mux->unsent);
		if (channel->read_ended && channel->write_ended) {
			link_append_header(&mux->unsent, LINK_CANCEL, channel->id, 0);
			channel_close(channel);
			*channel = mux->channels[--mux->count];
		}
	}
}

static int turn(struct mux *mux, struct error *err)
{
	if (await_events(mux) < 0)
		return errno == EINTR ? 0 : fail_errno(err, "cannot wait for the SSH connection");
	read_channels(mux);
	if (mux->watched[ARRIVALS].revents != 0)
		take_arrival(mux);
	if (mux->watched[NOISE].revents != 0)
		drop_noise(mux);
	if ((mux->watched[INPUT].revents != 0 && receive(mux, err) < 0) || keep_time(mux, err) < 0)
		return -1;
	write_channels(mux);
	if (mux->unsent.length > 0)
		transmit(mux);
	return 0;
}

int mux_run(const struct mux_options *options, struct error *err)
{
	auto_free struct mux *mux = mem_alloc(sizeof *mux);
	mux->options = *options;
	mux->next_beat_ms = clock_steady_ms() + MUX_BEAT_MS;
	int result = 0;
	while (result == 0 && !mux->has_ended)
		result = turn(mux, err);
	if (options->ending != NULL)
		options->ending(options->context, result < 0 ? err : NULL);
	for (size_t i = 0; i < mux->count; i++)
		channel_close(&mux->channels[i]);
	buf_free(&mux->received);
	buf_free(&mux->unsent);
	return result;
}
