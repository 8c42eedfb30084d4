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
	{"mcp", "the same through MCP's shell tool", measure_mcp, "core"},
	{"create", "a new sandbox and its first command", measure_create, "core"},
	{"tunnel", "a download through the egress proxy", measure_tunnel, "core"},
	{"flood", "the server's memory in a flood with a stalled reader", measure_flood, "core"},
	{"audit", "a waited `true`, with and without auditing", measure_audit, "core"},
	{"hashing", "storing output, with and without auditing", measure_hashing, "core"},
	{"follow", "a build's output, stored and followed live", measure_follow, "output"},
	{"store", "storing incompressible output", measure_store, "output"},
	{"terminal", "a build's output on a terminal", measure_terminal, "output"},
	{"echo", "a keystroke's echo", measure_echo, "output"},
	{"reattach", "the first byte from anywhere in a log of 1 GiB", measure_reattach, "output"},
	{"neighbour", "a command while another sandbox floods", measure_neighbour, "output"},
	{"ssh-exec", "`sandbar exec`, beside multiplexed OpenSSH", measure_ssh_exec, "peers"},
	{"docker-exec", "`sandbar exec`, beside `docker exec`", measure_docker_exec, "peers"},
	{"docker-run", "the first output of `sandbar run`", measure_docker_run, "peers"},
	{"read-file", "reading 4 KiB over MCP", measure_read_file, "peers"},
	{"attached", "5,000 attached idle WebSockets", measure_attached, "size"},
	{"history", "calls with 1,000,000 past processes", measure_history, "size"},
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
	fprintf(stderr, "usage: scripts/bench [--divide N] [--sync full] [GROUP | NAME]...\n");
	for (size_t i = 0; i < COUNT(measurements); i++)
		fprintf(stderr, "  %-10s %-10s %s\n", measurements[i].group, measurements[i].name,
			measurements[i].summary);
	return 2;
}

static bool take_option(const char *name, const char *value)
{
	if (strcmp(name, "--sync") == 0) {
		rig.sync = value;
		return true;
	}
	char *end;
	long divisor = strtol(value, &end, 10);
	if (strcmp(name, "--divide") != 0 || divisor < 1 || *end != '\0')
		return false;
	scale_divisor = (size_t)divisor;
	printf("Rounds and sandboxes are divided by %ld, so the verdicts prove nothing.\n",
	       divisor);
	return true;
}

/* False if no measurement has that name or group. */
static bool run(const char *chosen)
{
	bool found = false;
	for (size_t i = 0; i < COUNT(measurements); i++) {
		if (strcmp(chosen, measurements[i].name) != 0 &&
		    strcmp(chosen, measurements[i].group) != 0)
			continue;
		found = true;
		printf("%s: %s\n", measurements[i].name, measurements[i].summary);
		rig_start();
		measurements[i].measure();
		rig_stop();
	}
	return found;
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (argv++; argv[0] != NULL && argv[0][0] == '-'; argv += 2)
		if (argv[1] == NULL || !take_option(argv[0], argv[1]))
			return usage();
	if (*argv == NULL)
		run("core");
	for (; *argv != NULL; argv++)
		if (!run(*argv))
			return usage();
	return 0;
}
