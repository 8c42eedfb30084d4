#include "clients/cli/command.h"

static int run(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	return fail(err, E_UNSUPPORTED, "not built yet");
}

const struct command relay_command = {
	.name = "relay", .synopsis = "", .summary = "relay", .run = run};
