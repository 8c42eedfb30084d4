/* The body is paused while the method works on a message, so HTTP/2's window slows the client. */
#include "server/grpc/receive.h"

#include "server/grpc/message.h"
#include "server/grpc/methods.h"

#include <string.h>

/* A flag for compression, and the length. */
#define PREFIX_SIZE 5
#define MESSAGE_BYTES_MAX (4 * MIB)
#define ANONYMOUS_BYTES_MAX (4 * KIB)
/* Larger messages count against a total for the whole server. */
#define SMALL_BYTES (128 * KIB)
#define TOTAL_BYTES_MAX (256 * MIB)

static size_t total_bytes;

static void drop_message(struct rpc *rpc)
{
	if (rpc->message == NULL)
		return;
	protobuf_c_message_free_unpacked(rpc->message, NULL);
	rpc->message = NULL;
	total_bytes -= rpc->charged;
	rpc->charged = 0;
}

void receive_release(struct rpc *rpc)
{
	drop_message(rpc);
	total_bytes -= rpc->charged;
	buf_free(&rpc->input);
}

static bool charge(struct rpc *rpc, size_t length)
{
	if (length <= SMALL_BYTES || rpc->charged > 0)
		return true;
	if (total_bytes + length > TOTAL_BYTES_MAX)
		return false;
	rpc->charged = length;
	total_bytes += length;
	return true;
}

/* Returns false if it has ended the call. */
static bool accept_prefix(struct rpc *rpc)
{
	uint8_t flag = rpc->input.data[0];
	size_t length = load_u32(rpc->input.data + 1);
	size_t limit = rpc->caller.role == ROLE_ANONYMOUS ? ANONYMOUS_BYTES_MAX : MESSAGE_BYTES_MAX;
	const char *encoding = rpc_metadata(rpc, "grpc-encoding");
	if (flag == 1 && encoding != NULL && strcmp(encoding, "identity") != 0)
		rpc_refuse(rpc, GRPC_UNIMPLEMENTED,
			   "messages compressed with %.32s are not taken; turn compression off",
			   encoding);
	else if (flag != 0)
		rpc_refuse(rpc, GRPC_INTERNAL, "a message begins with the flag %d, and not 0",
			   flag);
	else if (length > limit)
		rpc_refuse(rpc, GRPC_RESOURCE_EXHAUSTED,
			   "a message of %zu bytes is over the limit of %zu; send smaller pieces",
			   length, limit);
	else if (!charge(rpc, length))
		rpc_refuse(rpc, GRPC_UNAVAILABLE,
			   "the server is holding too many large messages; try again");
	return rpc->request != NULL;
}

/* Returns false if no whole message is there, or if it has ended the call. */
static bool take_message(struct rpc *rpc)
{
	struct buf *input = &rpc->input;
	if (input->length < PREFIX_SIZE || !accept_prefix(rpc))
		return false;
	size_t length = load_u32(input->data + 1);
	if (input->length < PREFIX_SIZE + length)
		return false;
	struct error err;
	rpc->message = message_unpack(method_request_type(rpc->method), input->data + PREFIX_SIZE,
				      length, &err);
	buf_consume(input, PREFIX_SIZE + length);
	if (input->length == 0 || length > SMALL_BYTES) {
		/* A stream may now be idle for long, so it keeps no more than it needs. */
		auto_buf struct buf rest = buf_take(input);
		buf_append(input, rest.data, rest.length);
	}
	if (rpc->message == NULL)
		rpc_fail(rpc, &err);
	return rpc->message != NULL;
}

static void run_method(struct rpc *rpc)
{
	rpc->busy = true;
	rpc->method->run(rpc);
}

static void advance_stream(struct rpc *rpc)
{
	while (rpc->request != NULL && !rpc->busy) {
		drop_message(rpc);
		if (!take_message(rpc) && (!rpc->input_ended || rpc->input.length > 0))
			return;
		if (rpc->request != NULL)
			run_method(rpc);
	}
}

static void advance_single(struct rpc *rpc)
{
	if (rpc->message == NULL)
		take_message(rpc);
	bool is_over = rpc->input_ended && rpc->input.length == 0;
	if (rpc->message != NULL ? rpc->input.length > 0 : is_over)
		rpc_refuse(rpc, GRPC_UNIMPLEMENTED, "%s takes exactly one message",
			   rpc->method->name);
	else if (is_over && rpc->request != NULL)
		run_method(rpc);
}

static void advance(struct rpc *rpc)
{
	if (rpc->delivering)
		return;
	bool is_stream = method_takes_stream(rpc->method);
	rpc->delivering = true;
	(is_stream ? advance_stream : advance_single)(rpc);
	rpc->delivering = false;
	if (rpc->input_ended && !rpc->busy)
		rpc_refuse(rpc, GRPC_INTERNAL, "the request ends in the middle of a message");
	if (rpc->request == NULL)
		return;
	http_pause_body(rpc->request, rpc->busy);
	http_allow_silence(rpc->request, is_stream && rpc->input.length == 0);
}

void rpc_next(struct rpc *rpc)
{
	rpc->busy = false;
	advance(rpc);
}

void receive_bytes(void *context, const uint8_t *data, size_t length)
{
	struct rpc *rpc = context;
	buf_append(&rpc->input, data, length);
	advance(rpc);
}

void receive_end(void *context)
{
	struct rpc *rpc = context;
	rpc->input_ended = true;
	advance(rpc);
}
