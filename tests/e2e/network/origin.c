#include "tests/e2e/network/origin.h"

#define SCRIPT "tests/e2e/network/origin.py"

static struct origin read_ports(const char *line)
{
	int ports[4];
	for (size_t i = 0; i < COUNT(ports); i++) {
		char *end;
		ports[i] = (int)strtol(line, &end, 10);
		require(end != line, "the origin said: %s", line);
		line = end;
	}
	return (struct origin){ports[0], ports[1], ports[2], ports[3]};
}

struct origin origin_outside(const char *address)
{
	struct program *program =
		program_start(.argv = LIST("/usr/bin/python3", source_path(SCRIPT), address));
	wait_until(strchr(program_output(program), '\n') != NULL);
	return read_ports(program_output(program));
}

struct origin origin_inside(void)
{
	box_start_with("{s:s, s:[s, s, s, s]}", "id", "origin", "argv", "python3", "-c",
		       file_text(source_path(SCRIPT)), "127.0.0.1");
	box_wait_output("origin", "\n");
	return read_ports(api_get(PROCESS("origin") "/output")->text);
}

void box_allowing_list(const char *const *rules)
{
	if (server.pid == 0)
		server_start();
	json_t *allow = json_array();
	for (; *rules != NULL; rules++)
		json_array_append_new(allow, json_string(*rules));
	assert_status(
		api_post("/v1/sandboxes", "{s:s, s:{s:o}}", "id", "box", "egress", "allow", allow),
		201);
}
