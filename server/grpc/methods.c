#include "server/grpc/methods.h"

#include "schema/proto/grpc/health/v1/health.pb-c.h"
#include "schema/proto/grpc/reflection/v1alpha/reflection.pb-c.h"
#include "server/substrate/methods.h"

#include <string.h>

#define ENVIRONMENTS (&ateenv__v1alpha__environment_service__descriptor)
#define PROCESSES (&ateenv__v1alpha__process_service__descriptor)
#define FILES (&ateenv__v1alpha__file_system_service__descriptor)
#define HEALTH (&grpc__health__v1__health__descriptor)
#define REFLECTION (&grpc__reflection__v1__server_reflection__descriptor)
#define OLD_REFLECTION (&grpc__reflection__v1alpha__server_reflection__descriptor)

/* clang-format off */
const struct rpc_method rpc_methods[] = {
	{ENVIRONMENTS,   "CreateEnvironment",    "createSandbox",  0,                   env_create},
	{ENVIRONMENTS,   "GetEnvironment",       "getSandbox",     0,                   env_get},
	{ENVIRONMENTS,   "ListEnvironments",     "listSandboxes",  0,                   env_list},
	{ENVIRONMENTS,   "SuspendEnvironment",   "suspendSandbox", 0,                   env_suspend},
	{ENVIRONMENTS,   "DeleteEnvironment",    "deleteSandbox",  0,                   env_delete},
	{PROCESSES,      "StartProcess",         "startProcess",   0,                   env_start_process},
	{PROCESSES,      "GetProcess",           "getProcess",     0,                   env_get_process},
	{PROCESSES,      "StreamProcessOutput",  "readOutput",     0,                   env_stream_output},
	{PROCESSES,      "WriteProcessInput",    "writeInput",     METHOD_TAKES_STREAM, env_write_input},
	{PROCESSES,      "SignalProcess",        "signalProcess",  0,                   env_signal_process},
	{PROCESSES,      "ResizeProcess",        "resizeProcess",  0,                   env_resize_process},
	{FILES,          "ReadFile",             "readFile",       0,                   env_read_file},
	{FILES,          "WriteFile",            "writeFile",      METHOD_TAKES_STREAM, env_write_file},
	{HEALTH,         "Check",                "health",         METHOD_IS_PUBLIC,    health_check},
	{HEALTH,         "Watch",                "health",         0,                   health_watch},
	{REFLECTION,     "ServerReflectionInfo", "openapi",        METHOD_TAKES_STREAM, reflect},
	{OLD_REFLECTION, "ServerReflectionInfo", "openapi",        METHOD_TAKES_STREAM, reflect},
	{0},
};
/* clang-format on */

const ProtobufCMessageDescriptor *method_request_type(const struct rpc_method *method)
{
	return protobuf_c_service_descriptor_get_method_by_name(method->service, method->name)
		->input;
}

bool method_takes_stream(const struct rpc_method *method)
{
	return (method->flags & METHOD_TAKES_STREAM) != 0;
}

bool grpc_is_public(const struct rpc_method *method)
{
	return (method->flags & METHOD_IS_PUBLIC) != 0;
}

const char *grpc_operation(const struct rpc_method *method)
{
	return method->operation;
}

static void reply_error(struct http_request *request, const struct error *err)
{
	grpc_begin(request);
	grpc_end(request, grpc_status_for(err->code), err->message);
}

/* A longer path than /SERVICE/METHOD is a route's, which may lead to a port in a sandbox. */
bool grpc_claim(struct http_request *request)
{
	const char *type = http_header(request, "content-type");
	const char *slash = strchr(http_path(request) + 1, '/');
	size_t length = strlen(GRPC_CONTENT_TYPE);
	if (type == NULL || strncmp(type, GRPC_CONTENT_TYPE, length) != 0 ||
	    strchr("+;", type[length]) == NULL || slash == NULL || strchr(slash + 1, '/') != NULL)
		return false;
	if (http_takes_trailers(request))
		http_translate_errors(request, reply_error);
	return true;
}

static int check_transport(const struct http_request *request, struct error *err)
{
	const char *subtype = http_header(request, "content-type") + strlen(GRPC_CONTENT_TYPE);
	if (!http_takes_trailers(request))
		return fail(err, E_INVALID, "gRPC needs HTTP/2; check the proxies on the way");
	if (strcmp(http_method(request), "POST") != 0)
		return fail(err, E_METHOD_NOT_ALLOWED, "a gRPC call is a POST");
	if (subtype[0] == '+' && strcmp(subtype, "+proto") != 0)
		return fail(err, E_UNSUPPORTED, "messages must be protobuf, and not %.32s",
			    subtype + 1);
	return 0;
}

const struct rpc_method *grpc_find_method(const struct http_request *request, struct error *err)
{
	if (check_transport(request, err) < 0)
		return NULL;
	for (const struct rpc_method *method = rpc_methods; method->service != NULL; method++) {
		auto_free char *path = mem_printf("/%s/%s", method->service->name, method->name);
		if (strcmp(path, http_path(request)) == 0)
			return method;
	}
	fail(err, E_UNSUPPORTED, "there is no method %.200s; server reflection lists them",
	     http_path(request));
	return NULL;
}
