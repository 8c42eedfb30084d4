#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *name;
	const char *summary;
	void (*measure)(void);
	const char *group;
} measurements[] = {
	{"command", "a waited `true` on a kept-alive connection", measure_command, "core"},
	{"session", "a waited `true` in a session with no state", measure_session, "core"},
	{"create", "a new sandbox and its first command", measure_create, "core"},
	{"output", "storing incompressible output", measure_output, "core"},
	{"tunnel", "a download through the egress proxy", measure_tunnel, "core"},
	{"flood", "the server's memory in a flood with a stalled reader", measure_flood, "core"},
	{"audit", "a waited `true`, with and without auditing", measure_audit, "core"},
	{"hashing", "storing output, with and without auditing", measure_hashing, "core"},
	{"cycles", "20,000 cycles of create, run and delete", measure_cycles, "lifecycle"},
	{"wake", "a waited `true` that wakes a sandbox from disk", measure_wake, "lifecycle"},
	{"warm", "a create from a warm pool and its first waited `true`", measure_warm,
	 "lifecycle"},
	{"idle", "the memory of 1,000 running idle sandboxes", measure_idle, "lifecycle"},
	{"suspended", "what 10,000 suspended sandboxes hold", measure_suspended, "lifecycle"},
	{"scale", "one server with up to 4,000 running sandboxes", measure_scale, "scale"},
};

static int usage(void)
{
	fprintf(stderr, "usage: scripts/bench [--divide N] [core | lifecycle | NAME]\n");
	for (size_t i = 0; i < COUNT(measurements); i++)
		fprintf(stderr, "  %-10s %-10s %s\n", measurements[i].group, measurements[i].name,
			measurements[i].summary);
	return 2;
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc >= 3 && strcmp(argv[1], "--divide") == 0) {
		char *end;
		long divisor = strtol(argv[2], &end, 10);
		if (divisor < 1 || *end != '\0')
			return usage();
		scale_divisor = (size_t)divisor;
		printf("Rounds and sandboxes are divided by %ld, so the verdicts prove nothing.\n",
		       divisor);
		argc -= 2;
		argv += 2;
	}
	const char *chosen = argc == 2 ? argv[1] : "core";
	bool found = false;
	for (size_t i = 0; i < COUNT(measurements) && argc <= 2; i++) {
		if (strcmp(chosen, measurements[i].name) != 0 &&
		    strcmp(chosen, measurements[i].group) != 0)
			continue;
		found = true;
		printf("%s: %s\n", measurements[i].name, measurements[i].summary);
		rig_start();
		measurements[i].measure();
		rig_stop();
	}
	return found ? 0 : usage();
}
