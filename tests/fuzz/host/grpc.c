/* A gRPC request. The input is a letter for the method, lines for grpc-timeout and grpc-encoding,
 * and the body. The method echoes each message. */
#include "base/utf8.h"
#include "schema/proto/ateenv/v1alpha/env.pb-c.h"
#include "schema/proto/ateenv/v1alpha/guest.pb-c.h"
#include "schema/proto/grpc/reflection/v1/reflection.pb-c.h"
#include "server/grpc/methods.h"
#include "tests/fuzz/host/fake_loop.h"
#include "tests/fuzz/host/fake_request.h"

static rpc_fn echo;

#define ENVIRONMENTS (&ateenv__v1alpha__environment_service__descriptor)
#define PROCESSES (&ateenv__v1alpha__process_service__descriptor)
#define FILES (&ateenv__v1alpha__file_system_service__descriptor)
#define REFLECTION (&grpc__reflection__v1__server_reflection__descriptor)

static const struct rpc_method methods[] = {
	{ENVIRONMENTS, "CreateEnvironment", "", 0, echo},
	{PROCESSES, "StartProcess", "", 0, echo},
	{PROCESSES, "WriteProcessInput", "", METHOD_TAKES_STREAM, echo},
	{PROCESSES, "StreamProcessOutput", "", 0, echo},
	{PROCESSES, "SignalProcess", "", 0, echo},
	{FILES, "WriteFile", "", METHOD_TAKES_STREAM, echo},
	{FILES, "ReadFile", "", 0, echo},
	{REFLECTION, "ServerReflectionInfo", "", METHOD_TAKES_STREAM | METHOD_IS_PUBLIC, echo},
};

const ProtobufCMessageDescriptor *method_request_type(const struct rpc_method *method)
{
	return protobuf_c_service_descriptor_get_method_by_name(method->service, method->name)
		->input;
}

bool method_takes_stream(const struct rpc_method *method)
{
	return (method->flags & METHOD_TAKES_STREAM) != 0;
}

int access_watch_start(struct access_watch *watch, const struct caller *caller,
		       void (*ended)(struct access_watch *watch, const struct error *err),
		       struct error *err)
{
	return 0;
}

void access_watch_stop(struct access_watch *watch)
{
}

static void check_strings(const ProtobufCMessage *message)
{
	const ProtobufCMessageDescriptor *type = message->descriptor;
	for (const ProtobufCFieldDescriptor *field = type->fields;
	     field < type->fields + type->n_fields; field++) {
		const char *base = (const char *)message;
		bool is_string = field->type == PROTOBUF_C_TYPE_STRING;
		if ((!is_string && field->type != PROTOBUF_C_TYPE_MESSAGE) ||
		    ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
		     *(const uint32_t *)(base + field->quantifier_offset) != field->id))
			continue;
		void *const *values = (void *const *)(base + field->offset);
		size_t count = *values != NULL;
		if (field->label == PROTOBUF_C_LABEL_REPEATED) {
			values = *values;
			count = *(const size_t *)(base + field->quantifier_offset);
		}
		for (size_t i = 0; i < count; i++)
			if (is_string)
				CHECK(utf8_is_valid(values[i], strlen(values[i])));
			else
				check_strings(values[i]);
	}
}

static void ask_for_next(void *rpc)
{
	rpc_next(rpc);
}

static void echo(struct rpc *rpc)
{
	if (rpc->message != NULL) {
		check_strings(rpc->message);
		rpc_send(rpc, rpc->message);
	}
	if (rpc->message != NULL && method_takes_stream(rpc->method))
		loop_defer(ask_for_next, rpc);
	else
		rpc_succeed(rpc);
}

static void read_request(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct input head = *(const struct input *)context;
	const struct rpc_method *method = &methods[take_byte(&head) % COUNT(methods)];
	auto_free char *timeout = take_text(&head);
	auto_free char *encoding = take_text(&head);
	struct http_request request = {.reply = seen};
	request_add_header(&request, "grpc-timeout", timeout);
	request_add_header(&request, "grpc-encoding", encoding);
	struct caller caller = {.role = method->flags & METHOD_IS_PUBLIC ? ROLE_ANONYMOUS
									 : ROLE_USER};
	grpc_handle(&request, method, &caller);

	for (struct input piece; !request.has_ended && pieces_next(pieces, &piece);) {
		CHECK(!request.is_paused);
		request.events->body(request.context, piece.data, piece.length);
		loop_run_deferred();
	}
	if (!request.has_ended)
		request.events->body_end(request.context);
	loop_run_deferred();
	CHECK(request.has_ended);
	http_headers_free(&request.headers);
}

static void run(struct input input)
{
	struct input body = input;
	take_byte(&body);
	take_line(&body);
	take_line(&body);
	check_any_split(body, read_request, &input);
}

static const struct input seeds[] = {
	SEED("030S\n\n\0\0\0\0\6\x0a\1a\x12\1b"),
	SEED("1100m\nidentity\n\0\0\0\0\x19\x0a\2ls\x1a\6\x0a\1k\x12\1v\x2a\2\x08\1\x7d\1\2\3\4\x20"
	     "\x81\1\x70"),
	SEED("21H\n\n\0\0\0\0\6\x0a\1p\x12\1x\0\0\0\0\2\x18\1\0\0\0\0\0"),
	SEED("55u\ngzip\n\0\0\0\0\x09\x79\1\2\3\4\5\6\7\7\1\0\0\0\0"),
	SEED("79n\n\n\0\0\0\0\7\x2a\5\x0a\1t\x10\1\0\0\0\0\2\x3a\0"),
	SEED("7\n\n\0\0\0\0\3\x0a\1\xff"),
	{0},
};

FUZZ_TARGET(grpc, .run = run, .short_run = 3000, .seeds = seeds)
