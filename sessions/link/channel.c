#include "sessions/link/channel.h"

#include "base/net/loop.h"
#include "sessions/link/connection.h"
#include "sessions/sandbox.h"

#include <sys/param.h>

/* Urgent calls have this many channels beyond the limit, and this long for their answer. */
#define URGENT_CALLS_EXTRA 256
#define URGENT_ANSWER_MS 5000

static void on_deadline(void *context);

struct channel *channel_open(struct link *link, struct call *call, const json_t *request,
			     struct error *err)
{
	if (link->calls.count >= LINK_CALLS_MAX + (call->urgent ? URGENT_CALLS_EXTRA : 0)) {
		fail(err, E_LIMIT_REACHED,
		     "sandbox \"%s\" has %d transfers and other calls open; let some finish",
		     link->sandbox->row.id, LINK_CALLS_MAX);
		return NULL;
	}
	if (!call->urgent && link_check_room(link, err) < 0)
		return NULL;
	if (json_text_length(request) > LINK_SERVER_PAYLOAD_MAX) {
		fail(err, E_TOO_LARGE, "the request's arguments are over %zu MiB",
		     LINK_SERVER_PAYLOAD_MAX / MIB);
		return NULL;
	}
	struct channel *channel = mem_alloc(sizeof *channel);
	*channel = (struct channel){
		.link = link,
		.call = call,
		.number = link_new_channel(link),
		.send_credit = LINK_CALL_CREDIT,
		.receive_credit = LINK_CALL_CREDIT,
	};
	if (call->urgent) {
		channel->deadline = timer_new(on_deadline, channel);
		timer_start(channel->deadline, URGENT_ANSWER_MS);
	}
	map_put(&link->calls, NUMBER_KEY(channel->number), channel);
	link_append_json(stream_output(link->stream), LINK_CALL, channel->number, request);
	return channel;
}

static void end_channel(struct channel *channel)
{
	map_remove(&channel->link->calls, NUMBER_KEY(channel->number));
	timer_free(channel->deadline);
	channel->link = NULL;
	channel->ended = true;
}

static void send_frame(const struct channel *channel, enum link_type type, const void *payload,
		       size_t length)
{
	link_append(stream_output(channel->link->stream), type, channel->number, payload, length);
}

static void on_deadline(void *context)
{
	struct channel *channel = context;
	fail(&channel->failure, E_UNAVAILABLE,
	     "sandbox \"%s\" has not answered for %d s, and may still carry this out; try again, "
	     "with the same Idempotency-Key",
	     channel->link->sandbox->row.id, URGENT_ANSWER_MS / 1000);
	send_frame(channel, LINK_CANCEL, NULL, 0);
	end_channel(channel);
	call_wake(channel->call);
}

void channel_close(struct channel *channel)
{
	if (!channel->ended) {
		send_frame(channel, LINK_CANCEL, NULL, 0);
		end_channel(channel);
	}
	buf_free(&channel->inbound);
	json_decref(channel->head);
	json_decref(channel->result);
	free(channel);
}

size_t channel_send(struct channel *channel, const uint8_t *data, size_t length)
{
	length = MIN(MIN(length, channel->send_credit), LINK_DATA_MAX);
	if (length > 0)
		send_frame(channel, LINK_DATA, data, length);
	channel->send_credit -= length;
	return length;
}

void channel_send_eof(struct channel *channel)
{
	send_frame(channel, LINK_EOF, NULL, 0);
}

json_t *channel_take_head(struct channel *channel)
{
	json_t *head = channel->head;
	channel->head = NULL;
	return head;
}

void channel_consume(struct channel *channel, size_t length)
{
	buf_consume(&channel->inbound, length);
	if (channel->ended)
		return;
	channel->receive_credit += length;
	struct buf *output = stream_output(channel->link->stream);
	link_append_header(output, LINK_CREDIT, channel->number, sizeof(uint32_t));
	buf_append_u32(output, (uint32_t)length);
}

static int receive_head(struct channel *channel, const struct link_frame *frame, struct error *err)
{
	if (channel->head_seen)
		return fail(err, E_INVALID, "a call has two heads");
	channel->head_seen = true;
	channel->head = link_parse_object(frame, err);
	return channel->head == NULL ? -1 : 0;
}

static int receive_data(struct channel *channel, const struct link_frame *frame, struct error *err)
{
	if (!channel->head_seen || channel->data_ended || frame->length > channel->receive_credit)
		return fail(err, E_INVALID, "a call sent data out of place or past its credit");
	channel->receive_credit -= frame->length;
	buf_append(&channel->inbound, frame->payload, frame->length);
	return 0;
}

static int receive_eof(struct channel *channel, const struct link_frame *frame, struct error *err)
{
	if (!channel->head_seen || !(channel->call->operation->flags & OPERATION_TUNNEL))
		return fail(err, E_INVALID, "it ended the data of a call that is no open tunnel");
	channel->data_ended = true;
	return 0;
}

static int receive_credit(struct channel *channel, const struct link_frame *frame,
			  struct error *err)
{
	if (frame->length != sizeof(uint32_t) ||
	    load_u32(frame->payload) > LINK_CALL_CREDIT - channel->send_credit)
		return fail(err, E_INVALID, "a call granted credit for bytes that it was not sent");
	channel->send_credit += load_u32(frame->payload);
	return 0;
}

static int receive_result(struct channel *channel, const struct link_frame *frame,
			  struct error *err)
{
	auto_json json_t *reply = link_parse_object(frame, err);
	if (reply == NULL)
		return -1;
	if (json_object_get(reply, "error") != NULL)
		json_to_error(json_object_get(reply, "error"), &channel->failure);
	else
		channel->result = json_incref(json_object_get(reply, "result"));
	end_channel(channel);
	return 0;
}

int channels_receive(struct link *link, const struct link_frame *frame, struct error *err)
{
	static int (*const receivers[])(struct channel *, const struct link_frame *,
					struct error *) = {
		[LINK_HEAD] = receive_head,     [LINK_RESULT] = receive_result,
		[LINK_DATA] = receive_data,     [LINK_EOF] = receive_eof,
		[LINK_CREDIT] = receive_credit,
	};
	if (frame->type >= COUNT(receivers) || receivers[frame->type] == NULL)
		return fail(err, E_INVALID, "a frame has the unexpected type %d", frame->type);
	struct channel *channel = map_get(&link->calls, NUMBER_KEY(frame->channel));
	if (channel == NULL)
		return 0;
	call_wake(channel->call);
	return receivers[frame->type](channel, frame, err);
}

void channels_break(struct link *link)
{
	for (struct channel *channel; (channel = map_any(&link->calls)) != NULL;) {
		fail(&channel->failure, E_UNAVAILABLE,
		     "the link to sandbox \"%s\" broke during the call; try again, with the same"
		     " Idempotency-Key if it was a change",
		     link->sandbox->row.id);
		channel->broken = true;
		end_channel(channel);
		call_wake(channel->call);
	}
}
