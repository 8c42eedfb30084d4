#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *name;
	const char *summary;
	void (*measure)(void);
} measurements[] = {
	{"command", "a waited `true` on a kept-alive connection", measure_command},
	{"session", "a waited `true` in a session with no state", measure_session},
	{"create", "a new sandbox and its first command", measure_create},
	{"output", "storing incompressible output", measure_output},
	{"tunnel", "a download through the egress proxy", measure_tunnel},
	{"flood", "the server's memory in a flood with a stalled reader", measure_flood},
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	bool found = false;
	for (size_t i = 0; i < COUNT(measurements) && argc <= 2; i++) {
		if (argc == 2 && strcmp(argv[1], measurements[i].name) != 0)
			continue;
		found = true;
		printf("%s: %s\n", measurements[i].name, measurements[i].summary);
		rig_start();
		measurements[i].measure();
		rig_stop();
	}
	if (found)
		return 0;
	fprintf(stderr, "usage: scripts/bench [NAME]\n");
	for (size_t i = 0; i < COUNT(measurements); i++)
		fprintf(stderr, "  %-10s %s\n", measurements[i].name, measurements[i].summary);
	return 2;
}
