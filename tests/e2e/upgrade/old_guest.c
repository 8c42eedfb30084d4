#include "tests/e2e/upgrade/old_guest.h"

#include "tests/e2e/upgrade/tape.h"
#include "tests/support/link_peer.h"
#include "tests/support/wait.h"

#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#define CHANNELS_MAX 256
#define UNMATCHED_MAX 64
/* The old guest has these built in, whatever base/link.h says today. */
#define OLD_CALL_CREDIT (512 * KIB)
#define OLD_DATA_MAX (64 * KIB)

#define insist(condition, ...) ((condition) ? (void)0 : fail_test(guest->place, __VA_ARGS__))

struct channel {
	uint64_t sequence, acknowledged;
	struct buf body; /* from the server */
	size_t body_matched, body_credited;
	size_t data_sent, data_credited;
	bool is_tunnel, has_eof, has_cancel, has_result;
};

struct old_guest {
	const char *place;
	uint32_t todays_number[CHANNELS_MAX]; /* for each recorded one */
	/* Of this connection: */
	struct raw *link;
	uint64_t window, event_bytes;
	struct channel channels[CHANNELS_MAX]; /* by today's numbers */
	struct link_frame unmatched[UNMATCHED_MAX];
	size_t unmatched_count;
};

static void take_number(struct old_guest *guest, const struct link_frame *frame, uint64_t *number)
{
	insist(frame->length == sizeof *number && load_u64(frame->payload) >= *number,
	       "a frame of type %d is malformed, or goes back", frame->type);
	*number = load_u64(frame->payload);
}

static void take_frame(struct old_guest *guest, struct link_frame frame)
{
	require(frame.channel < CHANNELS_MAX);
	struct channel *channel = &guest->channels[frame.channel];
	switch (frame.type) {
	case LINK_WINDOW:
		take_number(guest, &frame, &guest->window);
		break;
	case LINK_ACK:
		take_number(guest, &frame, &channel->acknowledged);
		break;
	case LINK_DATA:
		buf_append(&channel->body, frame.payload, frame.length);
		insist(!channel->has_eof && frame.length <= OLD_DATA_MAX &&
			       channel->body.length <= OLD_CALL_CREDIT + channel->body_credited,
		       "the server's data is too late, too long, or past its credit");
		break;
	case LINK_CREDIT:
		insist(frame.length == sizeof(uint32_t), "a credit is malformed");
		channel->data_credited += load_u32(frame.payload);
		insist(channel->data_credited <= channel->data_sent, "a credit is for unsent data");
		break;
	case LINK_EOF:
		channel->has_eof = true;
		break;
	case LINK_CANCEL:
		channel->has_cancel = true;
		break;
	default:
		require(guest->unmatched_count < UNMATCHED_MAX);
		guest->unmatched[guest->unmatched_count++] = frame;
	}
}

/* Takes one frame. Returns false if the connection has ended, or patience has run out. */
static bool receive(struct old_guest *guest)
{
	struct link_frame frame;
	if (!link_peer_next(guest->link, &frame))
		return false;
	take_frame(guest, frame);
	return true;
}

static const char *unmatched_text(const struct old_guest *guest)
{
	const char *all = "";
	for (size_t i = 0; i < guest->unmatched_count; i++)
		all = text("%s\n  type %d: %.500s", all, guest->unmatched[i].type,
			   (const char *)guest->unmatched[i].payload);
	return all;
}

#define receive_until(condition)                                                                   \
	while (!(condition))                                                                       \
	insist(receive(guest), "never true: " #condition "%s", unmatched_text(guest))

void old_guest_finish(const char *place, struct old_guest *guest)
{
	guest->place = place;
	while (receive(guest))
		continue;
	insist(guest->link->ended, "the server kept the connection");
	insist(guest->unmatched_count == 0, "the old server never sent:%s", unmatched_text(guest));
	raw_close(guest->link);
	for (size_t i = 0; i < CHANNELS_MAX; i++)
		buf_free(&guest->channels[i].body);
}

struct old_guest *old_guest_accept(const char *place, int listener, struct old_guest *guest)
{
	if (guest != NULL)
		old_guest_finish(place, guest);
	struct old_guest *next = scratch_alloc(sizeof *next);
	for (uint32_t i = 0; i < CHANNELS_MAX; i++)
		next->todays_number[i] = guest != NULL ? guest->todays_number[i] : i;
	next->link = link_peer_accept(dup(listener));
	return next;
}

void old_guest_send(const char *place, struct old_guest *guest, struct link_frame frame)
{
	guest->place = place;
	require(frame.channel < CHANNELS_MAX);
	frame.channel = guest->todays_number[frame.channel];
	struct channel *channel = &guest->channels[frame.channel];
	if (frame.type == LINK_EVENT) {
		receive_until(guest->event_bytes < guest->window);
		guest->event_bytes += LINK_HEADER_SIZE + frame.length;
		channel->sequence = load_u64(frame.payload);
	} else if (frame.type == LINK_DATA) {
		receive_until(channel->data_sent + frame.length <=
			      OLD_CALL_CREDIT + channel->data_credited);
		channel->data_sent += frame.length;
	} else if (frame.type == LINK_CREDIT) {
		channel->body_credited += load_u32(frame.payload);
	} else if (frame.type == LINK_RESULT) {
		channel->has_result = true;
	}
	insist(link_peer_send(guest->link, frame), "the server dropped the connection");
}

static json_t *object_of(const struct link_frame *frame)
{
	return scratch_json(json_loadb((const char *)frame->payload, frame->length, 0, NULL));
}

static bool says_the_same(const struct link_frame *recorded, const struct link_frame *actual)
{
	if (actual->type != recorded->type)
		return false;
	if (recorded->type == LINK_FORGET || recorded->type == LINK_STOP)
		return actual->channel == 0 && actual->length == recorded->length &&
		       memcmp(actual->payload, recorded->payload, actual->length) == 0;
	json_t *before = object_of(recorded);
	json_t *now = object_of(actual);
	if (recorded->type == LINK_HELLO)
		return json_get_int(now, "version", 0) >= json_get_int(before, "version", 0) &&
		       json_get_bool(now, "peek") == json_get_bool(before, "peek");
	/* The guest only hands it back. */
	json_object_del(before, "note");
	return difference(before, now) == NULL;
}

static bool match(struct old_guest *guest, const struct link_frame *recorded)
{
	struct link_frame *end = guest->unmatched + guest->unmatched_count;
	for (struct link_frame *frame = guest->unmatched; frame < end; frame++) {
		if (!says_the_same(recorded, frame))
			continue;
		guest->todays_number[recorded->channel] = frame->channel;
		const char *method = json_get_text(object_of(frame), "method", "");
		guest->channels[frame->channel].is_tunnel =
			strcmp(method, "connect") == 0 || strcmp(method, "accept") == 0;
		memmove(frame, frame + 1, (size_t)(end - frame - 1) * sizeof *frame);
		guest->unmatched_count--;
		return true;
	}
	return false;
}

/* What the server says through a tunnel is for the workload, so its wording may change. */
static void expect_data(struct old_guest *guest, struct channel *channel,
			const struct link_frame *frame)
{
	receive_until(channel->body.length >=
		      (channel->is_tunnel ? 1 : channel->body_matched + frame->length));
	if (channel->is_tunnel)
		return;
	insist(memcmp(channel->body.data + channel->body_matched, frame->payload, frame->length) ==
		       0,
	       "the body differs");
	channel->body_matched += frame->length;
}

/* A server that is about to hang up need not acknowledge. */
static void expect_acknowledgement(struct old_guest *guest, const struct channel *channel,
				   uint64_t sequence)
{
	while (channel->acknowledged < sequence && !guest->link->ended)
		insist(receive(guest) || guest->link->ended, "the events were not acknowledged");
	insist(channel->acknowledged <= MAX(sequence, channel->sequence),
	       "the server acknowledged an event that it was not sent");
}

void old_guest_expect(const char *place, struct old_guest *guest, struct link_frame frame)
{
	guest->place = place;
	require(frame.channel < CHANNELS_MAX);
	struct channel *channel = &guest->channels[guest->todays_number[frame.channel]];
	switch (frame.type) {
	case LINK_WINDOW:
	case LINK_CREDIT:
		break;
	case LINK_ACK:
		expect_acknowledgement(guest, channel, load_u64(frame.payload));
		break;
	/* These three may have crossed the call's result, and today need not. */
	case LINK_DATA:
		if (!channel->has_result)
			expect_data(guest, channel, &frame);
		break;
	case LINK_EOF:
		receive_until(channel->has_eof || channel->has_result);
		insist(channel->is_tunnel || channel->has_result ||
			       channel->body_matched == channel->body.length,
		       "the body is longer than it was");
		break;
	case LINK_CANCEL:
		receive_until(channel->has_cancel || channel->has_result);
		break;
	default:
		while (!match(guest, &frame))
			insist(receive(guest), "no frame of type %d came with %.500s, but:%s",
			       frame.type, (const char *)frame.payload, unmatched_text(guest));
	}
}
