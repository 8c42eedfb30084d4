/* Clients that know nothing of our code. */
#include "tests/support/e2e.h"
#include "tests/support/known.h"

static void use_curl(const char *protocol, const char *version)
{
	server_start();
#define CURL(...)                                                                                  \
	assert_exit(program_run("curl", "-sS", "--fail-with-body", protocol, "--oauth2-bearer",    \
				server.token, __VA_ARGS__),                                        \
		    0)
	const char *box = text("%s" BOX, server.url);
	struct program *created =
		CURL("-d", "{\"id\": \"box\"}", "-o", "/dev/null", "-w",
		     "%{http_version} %{http_code}", text("%s/v1/sandboxes", server.url));
	assert_text(created->out, text("%s 201", version));

	known_file_create("known", 5 * MIB);
	CURL("-T", "known", text("%s/files?path=known", box));
	CURL("-d", "{\"id\": \"p\", \"command\": \"cat known -; exit 7\", \"stdin\": true}",
	     text("%s/processes", box));
	CURL("--data-binary", "tail", text("%s/processes/p/input?close=true", box));
	struct buf *log = CURL(text("%s/processes/p/output?follow=exit", box))->out_bytes;
	assert_number(log->length, 5 * MIB + 4);
	assert_known(log->data, 0, 5 * MIB);
	json_t *process = scratch_json(json_loads(CURL(text("%s/processes/p", box))->out, 0, NULL));
	assert_number(json_get_int(process, "exit_code", -1), 7);
	CURL("-X", "DELETE", box);
#undef CURL
}

E2E(outside_clients, curl_over_http_1_1)
{
	use_curl("--http1.1", "1.1");
}

E2E(outside_clients, curl_over_http_2_by_prior_knowledge)
{
	use_curl("--http2-prior-knowledge", "2");
}

static struct program *run_node(const char *script)
{
	return program_wait(program_start(.argv = LIST("node", source_path(script)),
					  .env = LIST(text("SANDBAR_URL=%s", server.url),
						      text("SANDBAR_TOKEN=%s", server.token))));
}

E2E(outside_clients, the_ws_package_runs_a_command)
{
	server_start();
	box_create();
	assert_text(assert_exit(run_node("tests/clients/attach.mjs"), 7)->out, "HELLO, SANDBOX\n");
}

E2E(outside_clients, ajv_accepts_a_real_reply_of_every_operation)
{
	server_start();
	assert_exit(run_node("tests/clients/contract.mjs"), 0);
	server_wait_exit();
}
