/* What the tests of the sandbar command share. */
#pragma once

#include "tests/support/e2e.h"

#define SANDBAR(...) LIST(binary_path("sandbar"), __VA_ARGS__)
#define sandbar(...) program_wait(program_start(.argv = SANDBAR(__VA_ARGS__)))
#define sandbar_ok(...) assert_exit(sandbar(__VA_ARGS__), 0)
/* Runs shell text on the host, where "$0" is the sandbar command. */
#define shell_start(script)                                                                        \
	program_start(.argv = LIST("bash", "-o", "pipefail", "-c", script, binary_path("sandbar")))

static inline json_t *printed_json(const struct program *program)
{
	json_t *value = scratch_json(json_loads(program->out, 0, NULL));
	require(value != NULL, "not JSON: %.500s", program->out);
	return value;
}

static inline uint8_t *random_bytes(uint64_t seed, size_t length)
{
	uint8_t *bytes = scratch_alloc(length);
	random_fill(&(struct random){seed}, bytes, length);
	return bytes;
}

static inline void wait_for_output(const struct program *program, const char *part)
{
	wait_until(strstr(program_output(program), part) != NULL);
}

/* Points later commands at a port, with the test server's token. */
static inline void use_port(int port)
{
	setenv("SANDBAR_URL", text("http://127.0.0.1:%d", port), 1);
	setenv("SANDBAR_TOKEN", server.token, 1);
}
