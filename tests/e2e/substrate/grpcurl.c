/* grpcurl, which knows only what reflection tells it, and is built on Go's gRPC as Substrate's own
 * client is. scripts/deps installs it. */
#include "base/state_dir.h"
#include "tests/e2e/tls/certificates.h"
#include "tests/support/paths.h"

#include <unistd.h>

#define GRPCURL_PATH "build/grpcurl/bin/grpcurl"
#define GRPCURL source_path(GRPCURL_PATH)
/* Its exit code is this plus the status. */
#define STATUS_BASE 64

static void require_grpcurl(void)
{
	auto_free char *path = path_of_source(GRPCURL_PATH);
	if (access(path, X_OK) < 0)
		cr_skip_test("there is no " GRPCURL_PATH
			     "; scripts/deps --tests says how to get it");
}

TestSuite(grpcurl, .init = require_grpcurl);

static const char *transport = "-plaintext";

static struct program *grpcurl(const char *data, const char *verb, const char *symbol)
{
	return program_wait(
		program_start(.argv = LIST(GRPCURL, transport, "-H",
					   text("authorization: Bearer %s", server.token), "-H",
					   "x-env-id: box", "-d", data,
					   text("127.0.0.1:%d", server.port), verb, symbol)));
}

static struct program *try_call(const char *method, const char *data)
{
	return grpcurl(data, text("ateenv.v1alpha.%s", method), NULL);
}

static const char *call(const char *method, const char *data)
{
	return assert_exit(try_call(method, data), 0)->out;
}

static void call_every_method(void)
{
	const char *box = "{\"id\": \"box\"}";
	assert_contains(call("EnvironmentService/CreateEnvironment", box), "default-template");
	call("EnvironmentService/SuspendEnvironment", box);
	assert_contains(call("EnvironmentService/GetEnvironment", box), "STATUS_SUSPENDED");
	assert_contains(call("EnvironmentService/ListEnvironments", "{}"), "\"box\"");
	assert_contains(call("FileSystemService/WriteFile",
			     "{\"path\": \"f\", \"chunk\": \"YWJj\"} {\"chunk\": \"ZGVm\"}"),
			"\"6\"");
	assert_contains(call("FileSystemService/ReadFile", "{\"path\": \"f\"}"), "YWJjZGVm");

	const char *started =
		call("ProcessService/StartProcess",
		     "{\"command\": [\"cat\"], \"tty\": {\"rows\": 9}, \"timeout\": \"600s\"}");
	const char *id = json_get_text(scratch_json(json_loads(started, 0, NULL)), "processId", "");
#define ABOUT(more) text("{\"process_id\": \"%s\"" more "}", id)
	assert_contains(call("ProcessService/GetProcess", ABOUT("")), "PROCESS_STATE_RUNNING");
	call("ProcessService/ResizeProcess", ABOUT(", \"rows\": 5, \"cols\": 5"));
	call("ProcessService/WriteProcessInput", ABOUT(", \"data\": \"YWJj\""));
	wait_until(strstr(call("ProcessService/StreamProcessOutput", ABOUT("")), "YWJj") != NULL);
	call("ProcessService/SignalProcess", ABOUT(", \"signal\": \"SIGNAL_KILL\""));
	const char *output =
		call("ProcessService/StreamProcessOutput", ABOUT(", \"follow\": true"));
	assert_contains(output, "\"stdout\": \"YWJj\"");
	assert_contains(output, "\"exitCode\": 137");
#undef ABOUT

	call("EnvironmentService/DeleteEnvironment", box);
	assert_contains(
		assert_exit(try_call("EnvironmentService/GetEnvironment", box), STATUS_BASE + 5)
			->err,
		"environment \"box\" not found");
}

E2E(grpcurl, calls_every_method)
{
	server_start();
	call_every_method();
}

E2E(grpcurl, calls_every_method_over_tls)
{
	tls_server_start();
	transport = "-cacert=ca.pem";
	call_every_method();
}

E2E(grpcurl, explores_by_reflection)
{
	server_start();
	assert_text(
		assert_exit(grpcurl("", "list", NULL), 0)->out,
		"ateenv.v1alpha.EnvironmentService\nateenv.v1alpha.FileSystemService\n"
		"ateenv.v1alpha.ProcessService\ngrpc.health.v1.Health\n"
		"grpc.reflection.v1.ServerReflection\ngrpc.reflection.v1alpha.ServerReflection\n");
	assert_contains(assert_exit(grpcurl("", "describe", NULL), 0)->out,
			"rpc WriteFile ( stream .ateenv.v1alpha.WriteFileRequest )");
	assert_contains(assert_exit(grpcurl("", "describe", "ateenv.v1alpha.Signal"), 0)->out,
			"SIGNAL_SYS = 31");
	assert_contains(assert_exit(grpcurl("", "describe", "ateenv.v1alpha.Proc"), 1)->err,
			"not found");
	const char *answers =
		grpcurl("{\"file_by_filename\": \"google/protobuf/duration.proto\"} "
			"{\"all_extension_numbers_of_type\": \"ateenv.v1alpha.Process\"} "
			"{\"file_containing_extension\": {}}",
			"grpc.reflection.v1.ServerReflection/ServerReflectionInfo", NULL)
			->out;
	assert_contains(answers, "\"fileDescriptorProto\"");
	assert_contains(answers, "\"baseTypeName\": \"ateenv.v1alpha.Process\"");
	assert_contains(answers, "\"errorCode\": 5");
}

E2E(grpcurl, needs_no_token_on_the_unix_socket)
{
	server_start();
	struct program *check =
		program_run(GRPCURL, "-plaintext", text("unix://%s", state_path(STATE_SOCKET)),
			    "ateenv.v1alpha.EnvironmentService/ListEnvironments");
	assert_contains(assert_exit(check, 0)->out, "{");
}
