/* sandbar-guest: runs processes and file operations inside a sandbox. See docs/link.md. */
#include "guest/children.h"
#include "guest/connection.h"
#include "guest/dispatch.h"
#include "guest/loop.h"
#include "guest/network/listeners.h"
#include "guest/network/presets.h"
#include "guest/network/proxy_command.h"
#include "guest/processes/descendants.h"
#include "guest/processes/output.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define EXIT_USAGE 2
#define TRIM_DELAY_MS 1000

enum {
	LISTEN_FD,
	SPOOL_FD,
	SPOOL_BYTES,
	OPTION_COUNT
};

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* The leak detector traces its own process, which cannot be done to one that is not dumpable. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
#endif

/* Every option is a number, and is required. */
static bool parse_options(int argc, char **argv, long long values[OPTION_COUNT])
{
	static const struct option options[] = {
		{"listen-fd", required_argument, NULL, LISTEN_FD},
		{"spool-fd", required_argument, NULL, SPOOL_FD},
		{"spool-bytes", required_argument, NULL, SPOOL_BYTES},
		{0},
	};
	unsigned given = 0;
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option >= OPTION_COUNT || !isdigit((unsigned char)optarg[0]))
			return false;
		char *end;
		values[option] = strtoll(optarg, &end, 10);
		if (*end != '\0' || (option != SPOOL_BYTES && values[option] > INT_MAX))
			return false;
		given |= 1U << option;
	}
	return optind == argc && given == (1U << OPTION_COUNT) - 1;
}

static int start(const long long options[OPTION_COUNT], struct error *err)
{
	/* The workload has our uid, and could otherwise reach our descriptors through /proc. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno(err, "cannot hide from the workload");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (loop_init(err) < 0 || children_init(err) < 0 ||
	    outputs_init((int)options[SPOOL_FD], (uint64_t)options[SPOOL_BYTES], err) < 0)
		return -1;
	int proxy_port = listeners_init(err);
	if (proxy_port < 0)
		return -1;
	presets_init(proxy_port);
	return dispatch_start((int)options[LISTEN_FD], err);
}

/* Gives back the memory and disk that a burst of work took. */
static void trim(struct timer *timer)
{
	outputs_trim();
	connection_trim();
	malloc_trim(0);
}

int main(int argc, char **argv)
{
	/* A backend's probe runs this. */
	if (argc == 2 && strcmp(argv[1], "--version") == 0) {
		puts("sandbar-guest " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (argc == 5 && strcmp(argv[1], "--connect") == 0)
		return proxy_command_main(argv[2], argv[3], argv[4]);
	long long options[OPTION_COUNT] = {0};
	if (!parse_options(argc, argv, options)) {
		fputs("usage: sandbar-guest --listen-fd N --spool-fd N --spool-bytes N\n"
		      "sandbard starts this program inside each sandbox.\n",
		      stderr);
		return EXIT_USAGE;
	}
	struct error err;
	if (start(options, &err) < 0) {
		fprintf(stderr, "sandbar-guest: %s\n", err.message);
		return EXIT_FAILURE;
	}
	static struct timer trim_timer = {.fire = trim};
	for (;;) {
		if (loop_run_once() && !timer_is_running(&trim_timer))
			timer_start(&trim_timer, TRIM_DELAY_MS);
		/* All that one turn of the loop produced leaves in one write. */
		outputs_send();
		connection_flush();
		descendants_forget();
	}
}
