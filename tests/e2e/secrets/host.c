#include "tests/e2e/secrets/host.h"

#include <unistd.h>

const char *host_start(const char *address)
{
	if (access("cert.pem", F_OK) < 0)
		assert_exit(program_wait(shell_start(
				    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
				    "-nodes "
				    "-keyout key.pem -out cert.pem -subj /CN=test "
				    "-addext subjectAltName=DNS:localhost,IP:" OUTSIDE)),
			    0);
	struct program *host = program_start(.argv = LIST("/usr/bin/python3",
							  source_path("tests/e2e/secrets/host.py"),
							  address, TOKEN));
	wait_for_output(host, "\n");
	return text("%s:%ld", address, strtol(program_output(host), NULL, 10));
}

const char *host_log(void)
{
	return file_text("seen.log");
}

struct reply *secret_put(const char *value, const char *rules)
{
	struct reply *reply = api("PUT", SECRET,
				  .json = pack("{s:s, s:[s], s:s, s:o*}", "value", value, "hosts",
					       OUTSIDE, "env", "API_KEY", "rules",
					       rules != NULL ? json_loads(rules, 0, NULL) : NULL));
	require(reply->status / 100 == 2, "%s", reply->text);
	return reply;
}

void box_create_for(const char *target, bool with_secret)
{
	box_create();
	json_t *settings = pack("{s:{s:s, s:s}, s:{s:[s, s], s:[s*]}}", "env", "TARGET", target,
				"URL", text("https://%s", target), "egress", "allow", target,
				"127.0.0.3", "secrets", with_secret ? "api" : NULL);
	assert_status(api("PATCH", BOX, .json = settings), 200);
	assert_status(api("PUT", BOX "/files?path=client.py",
			  .body = file_text(source_path("tests/e2e/secrets/client.py"))),
		      200);
}

const char *begin_with_secret(void)
{
	const char *target = host_start(OUTSIDE);
	server_start("--egress-ca", "cert.pem", "--log-level", "debug");
	secret_put("Bearer " TOKEN, NULL);
	box_create_for(target, true);
	return target;
}
