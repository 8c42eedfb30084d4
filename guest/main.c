/* sandbar-guest: runs processes and file operations inside a sandbox. See docs/link.md. */
#include "guest/children.h"
#include "guest/connection.h"
#include "guest/dispatch.h"
#include "guest/idle.h"
#include "guest/loop.h"
#include "guest/network/listeners.h"
#include "guest/network/presets.h"
#include "guest/network/proxy_command.h"
#include "guest/pod/furnish.h"
#include "guest/pod/relay.h"
#include "guest/processes/descendants.h"
#include "guest/processes/freeze.h"
#include "guest/processes/output.h"
#include "guest/serial/holder.h"
#include "guest/vm/vm.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define EXIT_USAGE 2
#define TRIM_DELAY_MS 1000

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* The leak detector traces its own process, which cannot be done to one that is not dumpable. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
#endif

static int start(const struct guest_options *options, struct error *err)
{
	/* The workload has our uid, and could otherwise reach our descriptors through /proc. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno(err, "cannot hide from the workload");
	idle_note_boot();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (loop_init(err) < 0 || children_init(err) < 0 ||
	    outputs_init(options->spool_fd, options->spool_bytes, err) < 0)
		return -1;
	int proxy_port = listeners_init(err);
	if (proxy_port < 0)
		return -1;
	presets_init(proxy_port);
	return dispatch_start(options, err);
}

/* Gives back the memory and disk that a burst of work took. */
static void trim(struct timer *timer)
{
	outputs_trim();
	connection_trim();
	malloc_trim(0);
}

/* A backend's probe runs this. */
static int print_version(char **argv)
{
	puts("sandbar-guest " PACKAGE_VERSION);
	return EXIT_SUCCESS;
}

/* What else the program can be, since it is the one that can be put anywhere. */
static const struct {
	const char *flag;
	int operands; /* at least */
	int (*main)(char **operands);
} roles[] = {
	{"--version", 0, print_version}, {"--connect", 3, proxy_command_main},
	{"--furnish", 0, furnish_main},  {"--relay", 0, relay_main},
	{"--hold", 1, holder_main},      {"--vm-init", 0, vm_init_main},
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < COUNT(roles); i++)
		if (strcmp(argv[1], roles[i].flag) == 0 && argc - 2 >= roles[i].operands)
			return roles[i].main(argv + 2);
	struct guest_options options;
	struct error err;
	if (options_read(argc, argv, &options, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return EXIT_USAGE;
	}
	if (start(&options, &err) < 0) {
		fprintf(stderr, "sandbar-guest: %s\n", err.message);
		return EXIT_FAILURE;
	}
	static struct timer trim_timer = {.fire = trim};
	for (;;) {
		if (loop_run_once() && !timer_is_running(&trim_timer))
			timer_start(&trim_timer, TRIM_DELAY_MS);
		/* All that one turn of the loop produced leaves in one write. */
		outputs_send();
		freeze_answer();
		connection_flush();
		descendants_forget();
	}
}
