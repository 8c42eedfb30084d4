/* A call's beginning, its reply and its end. */
#include "server/grpc/rpc.h"

#include "base/net/loop.h"
#include "server/grpc/methods.h"
#include "server/grpc/receive.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define TIMEOUT_DIGITS_MAX 8
#define NS_PER_MS 1000000

static void free_rpc(void *context)
{
	struct rpc *rpc = context;
	receive_release(rpc);
	free(rpc->state);
	free(rpc);
}

static void let_go(void *context)
{
	struct rpc *rpc = context;
	rpc->request = NULL;
	timer_free(rpc->deadline);
	access_watch_stop(&rpc->watch);
	if (rpc->release != NULL)
		rpc->release(rpc);
	loop_defer(free_rpc, rpc);
}

static void begin_reply(struct rpc *rpc)
{
	if (!rpc->reply_begun)
		grpc_begin(rpc->request);
	rpc->reply_begun = true;
}

bool rpc_send(struct rpc *rpc, const ProtobufCMessage *message)
{
	if (rpc->request == NULL)
		return false;
	begin_reply(rpc);
	size_t length = protobuf_c_message_get_packed_size(message);
	auto_buf struct buf frame = {0};
	buf_append_u8(&frame, 0); /* not compressed */
	buf_append_u32(&frame, (uint32_t)length);
	uint8_t *room = buf_reserve(&frame, length);
	frame.length += protobuf_c_message_pack(message, room);
	return http_write(rpc->request, frame.data, frame.length);
}

static void finish(struct rpc *rpc, enum grpc_status status, const char *message)
{
	if (rpc->request == NULL)
		return;
	begin_reply(rpc);
	grpc_end(rpc->request, status, message);
	let_go(rpc);
}

void rpc_succeed(struct rpc *rpc)
{
	finish(rpc, GRPC_OK, "");
}

void rpc_reply(struct rpc *rpc, const ProtobufCMessage *message)
{
	rpc_send(rpc, message);
	rpc_succeed(rpc);
}

void rpc_refuse(struct rpc *rpc, enum grpc_status status, const char *format, ...)
{
	char message[KIB];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	finish(rpc, status, message);
}

void rpc_fail(struct rpc *rpc, const struct error *err)
{
	finish(rpc, grpc_status_for(err->code), err->message);
}

const char *rpc_metadata(const struct rpc *rpc, const char *name)
{
	return rpc->request != NULL ? http_header(rpc->request, name) : NULL;
}

/* Digits and a unit, to milliseconds, rounding up. Returns -1 if it is malformed. */
static int64_t parse_timeout(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	if (digits == 0 || digits > TIMEOUT_DIGITS_MAX || strlen(text) != digits + 1)
		return -1;
	int64_t count = strtoll(text, NULL, 10);
	switch (text[digits]) {
	case 'H':
		return count * 3600 * 1000;
	case 'M':
		return count * 60 * 1000;
	case 'S':
		return count * 1000;
	case 'm':
		return count;
	case 'u':
		return (count + 999) / 1000;
	case 'n':
		return (count + NS_PER_MS - 1) / NS_PER_MS;
	default:
		return -1;
	}
}

static void on_deadline(void *context)
{
	rpc_refuse(context, GRPC_DEADLINE_EXCEEDED,
		   "the deadline has passed; that ends the call, and never a process");
}

static int start_deadline(struct rpc *rpc, struct error *err)
{
	const char *timeout = rpc_metadata(rpc, "grpc-timeout");
	if (timeout == NULL)
		return 0;
	int64_t delay_ms = parse_timeout(timeout);
	if (delay_ms < 0)
		return fail(err, E_INTERNAL, "grpc-timeout must be up to %d digits and a unit",
			    TIMEOUT_DIGITS_MAX);
	rpc->deadline = timer_new(on_deadline, rpc);
	timer_start(rpc->deadline, (uint64_t)delay_ms);
	return 0;
}

static void on_token_ended(struct access_watch *watch, const struct error *err)
{
	rpc_fail(container_of(watch, struct rpc, watch), err);
}

static void on_writable(void *context)
{
	struct rpc *rpc = context;
	if (rpc->writable != NULL)
		rpc->writable(rpc);
}

void grpc_handle(struct http_request *request, const struct rpc_method *method,
		 const struct caller *caller)
{
	static const struct http_request_events events = {.body = receive_bytes,
							  .body_end = receive_end,
							  .writable = on_writable,
							  .aborted = let_go};
	struct rpc *rpc = mem_alloc(sizeof *rpc);
	*rpc = (struct rpc){.caller = *caller, .method = method, .request = request};
	struct error err;
	if (start_deadline(rpc, &err) < 0 ||
	    access_watch_start(&rpc->watch, caller, on_token_ended, &err) < 0) {
		rpc_fail(rpc, &err);
		return;
	}
	http_watch(request, &events, rpc);
	rpc_next(rpc);
}
