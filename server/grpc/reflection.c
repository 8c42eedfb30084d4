/* The standard reflection service, by which tools such as grpcurl learn the messages. */
#include "schema/proto/descriptors.h"
#include "schema/proto/grpc/reflection/v1/reflection.pb-c.h"
#include "schema/proto/outline.pb-c.h"
#include "server/grpc/methods.h"

#include <string.h>

#define ASKS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define GIVES(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name

typedef Grpc__Reflection__V1__ServerReflectionRequest question;
typedef Grpc__Reflection__V1__ServerReflectionResponse answer;
typedef Grpc__Reflection__V1__ServiceResponse service_name;

struct file {
	ProtobufCBinaryData descriptor;
	const Outline__File *outline;
};

/* Ends with an entry whose outline is NULL. */
static const struct file *all_files(void)
{
	static struct file *files;
	static const Outline__FileSet *set;
	if (set != NULL)
		return files;
	set = outline__file_set__unpack(NULL, proto_descriptors_size, proto_descriptors);
	files = mem_alloc((set->n_files + 1) * sizeof *files);
	for (size_t i = 0; i < set->n_files; i++) {
		ProtobufCBinaryData bytes = set->files[i];
		files[i] = (struct file){bytes, outline__file__unpack(NULL, bytes.len, bytes.data)};
	}
	return files;
}

static const struct file *file_named(const char *name)
{
	for (const struct file *file = all_files(); file->outline != NULL; file++)
		if (strcmp(file->outline->name, name) == 0)
			return file;
	return NULL;
}

/* Whether `symbol` is `name`, or something inside it. */
static bool is_within(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	return strncmp(symbol, name, length) == 0 &&
	       (symbol[length] == '\0' || symbol[length] == '.');
}

static bool is_defined(const char *symbol, Outline__Definition *const *definitions, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_within(symbol, definitions[i]->name))
			return true;
	return false;
}

static const struct file *file_defining(const char *symbol)
{
	for (const struct file *file = all_files(); file->outline != NULL; file++) {
		const Outline__File *outline = file->outline;
		if (!is_within(symbol, outline->package) || strcmp(symbol, outline->package) == 0)
			continue;
		const char *name = symbol + strlen(outline->package) + 1;
		if (is_defined(name, outline->messages, outline->n_messages) ||
		    is_defined(name, outline->enums, outline->n_enums) ||
		    is_defined(name, outline->services, outline->n_services))
			return file;
	}
	return NULL;
}

static void send_answer(struct rpc *rpc, answer *reply)
{
	question *request = rpc->message;
	reply->valid_host = request->host;
	reply->original_request = request;
	if (rpc_send(rpc, &reply->base))
		rpc_next(rpc);
}

static void send_not_found(struct rpc *rpc)
{
	Grpc__Reflection__V1__ErrorResponse error = GRPC__REFLECTION__V1__ERROR_RESPONSE__INIT;
	error.error_code = GRPC_NOT_FOUND;
	error.error_message = "there is no such file, symbol or extension";
	answer reply = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
	reply.message_response_case = GIVES(ERROR_RESPONSE);
	reply.error_response = &error;
	send_answer(rpc, &reply);
}

static void add_with_imports(struct buf *descriptors, const struct file *file)
{
	buf_append(descriptors, &file->descriptor, sizeof file->descriptor);
	for (size_t i = 0; i < file->outline->n_imports; i++)
		add_with_imports(descriptors, file_named(file->outline->imports[i]));
}

static void send_file(struct rpc *rpc, const struct file *file)
{
	if (file == NULL) {
		send_not_found(rpc);
		return;
	}
	auto_buf struct buf descriptors = {0};
	add_with_imports(&descriptors, file);
	Grpc__Reflection__V1__FileDescriptorResponse files =
		GRPC__REFLECTION__V1__FILE_DESCRIPTOR_RESPONSE__INIT;
	files.file_descriptor_proto = (ProtobufCBinaryData *)descriptors.data;
	files.n_file_descriptor_proto = descriptors.length / sizeof file->descriptor;
	answer reply = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
	reply.message_response_case = GIVES(FILE_DESCRIPTOR_RESPONSE);
	reply.file_descriptor_response = &files;
	send_answer(rpc, &reply);
}

/* No type has any. */
static void send_extensions(struct rpc *rpc, char *type)
{
	if (file_defining(type) == NULL) {
		send_not_found(rpc);
		return;
	}
	Grpc__Reflection__V1__ExtensionNumberResponse numbers =
		GRPC__REFLECTION__V1__EXTENSION_NUMBER_RESPONSE__INIT;
	numbers.base_type_name = type;
	answer reply = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
	reply.message_response_case = GIVES(ALL_EXTENSION_NUMBERS_RESPONSE);
	reply.all_extension_numbers_response = &numbers;
	send_answer(rpc, &reply);
}

static void send_services(struct rpc *rpc)
{
	Grpc__Reflection__V1__ListServiceResponse list =
		GRPC__REFLECTION__V1__LIST_SERVICE_RESPONSE__INIT;
	for (const struct rpc_method *method = rpc_methods; method->service != NULL; method++) {
		if (method[1].service == method->service)
			continue;
		service_name *service = mem_alloc(sizeof *service);
		grpc__reflection__v1__service_response__init(service);
		service->name = (char *)method->service->name;
		list.service =
			mem_resize(list.service, (list.n_service + 1) * sizeof(service_name *));
		list.service[list.n_service++] = service;
	}
	answer reply = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
	reply.message_response_case = GIVES(LIST_SERVICES_RESPONSE);
	reply.list_services_response = &list;
	send_answer(rpc, &reply);
	for (size_t i = 0; i < list.n_service; i++)
		free(list.service[i]);
	free(list.service);
}

void reflect(struct rpc *rpc)
{
	const question *request = rpc->message;
	rpc->writable = rpc_next;
	if (request == NULL)
		rpc_succeed(rpc);
	else if (request->message_request_case == ASKS(FILE_BY_FILENAME))
		send_file(rpc, file_named(request->file_by_filename));
	else if (request->message_request_case == ASKS(FILE_CONTAINING_SYMBOL))
		send_file(rpc, file_defining(request->file_containing_symbol));
	else if (request->message_request_case == ASKS(FILE_CONTAINING_EXTENSION))
		send_not_found(rpc);
	else if (request->message_request_case == ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE))
		send_extensions(rpc, request->all_extension_numbers_of_type);
	else if (request->message_request_case == ASKS(LIST_SERVICES))
		send_services(rpc);
	else
		rpc_refuse(rpc, GRPC_INVALID_ARGUMENT, "the request asks for nothing");
}
