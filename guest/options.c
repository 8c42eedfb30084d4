#include "guest/options.h"

#include "base/unix_socket.h"
#include "guest/pod/door.h"
#include "guest/processes/filter.h"
#include "guest/processes/keeper_main.h"
#include "guest/processes/oom.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	LISTEN_FD,
	LISTEN_PATH,
	LISTEN_POD,
	SERIAL_FD,
	SPOOL_FD,
	SPOOL_DIRECTORY,
	SPOOL_BYTES,
	PIDS,
	OOM_FD,
	FILTER,
	OPTION_COUNT
};

/* -1 if it is absent, or is no number up to `highest`. */
static long long number_of(const char *text, long long highest)
{
	char *end;
	long long number =
		text != NULL && isdigit((unsigned char)text[0]) ? strtoll(text, &end, 10) : -1;
	return number >= 0 && number <= highest && *end == '\0' ? number : -1;
}

static int open_spool(const char *directory, struct error *err)
{
	auto_free char *path = mem_printf("%s/.spool-XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path) < 0)
		return fail_errno(err, "cannot create a spool file in %s", directory);
	return fd;
}

/* The server may be another user, so the directory decides who gets this far. */
static int listen_at(const char *path, struct error *err)
{
	int fd = unix_listen(path, err);
	/* A server that needs no permission may have connected, and moved the socket, already. */
	if (fd >= 0 && chmod(path, 0666) < 0 && errno != ENOENT)
		return fail_errno(err, "cannot open up %s", path);
	return fd;
}

int options_read(int argc, char **argv, struct guest_options *options, struct error *err)
{
	static const struct option known[] = {
		{"listen-fd", required_argument, NULL, LISTEN_FD},
		{"listen-path", required_argument, NULL, LISTEN_PATH},
		{"listen-pod", no_argument, NULL, LISTEN_POD},
		{"serial-fd", required_argument, NULL, SERIAL_FD},
		{"spool-fd", required_argument, NULL, SPOOL_FD},
		{"spool-directory", required_argument, NULL, SPOOL_DIRECTORY},
		{"spool-bytes", required_argument, NULL, SPOOL_BYTES},
		{"pids", required_argument, NULL, PIDS},
		{"oom-fd", required_argument, NULL, OOM_FD},
		{"filter", required_argument, NULL, FILTER},
		{0},
	};
	const char *given[OPTION_COUNT] = {0};
	int option;
	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1 && option < OPTION_COUNT)
		given[option] = optarg != NULL ? optarg : "";
	long long spool_bytes = number_of(given[SPOOL_BYTES], LLONG_MAX);
	long long pids = given[PIDS] != NULL ? number_of(given[PIDS], INT_MAX) : 0;
	*options = (struct guest_options){
		.listen_fd = (int)number_of(given[LISTEN_FD], INT_MAX),
		.in_pod = given[LISTEN_POD] != NULL,
		.serial_fd = (int)number_of(given[SERIAL_FD], INT_MAX),
		.spool_fd = (int)number_of(given[SPOOL_FD], INT_MAX),
		.spool_bytes = (uint64_t)spool_bytes,
	};
	int links = (options->listen_fd >= 0) + (given[LISTEN_PATH] != NULL) + options->in_pod +
		    (options->serial_fd >= 0);
	int spools = (options->spool_fd >= 0) + (given[SPOOL_DIRECTORY] != NULL);
	if (option != -1 || optind != argc || links != 1 || spools != 1 || spool_bytes < 0 ||
	    pids < 0)
		return fail(err, E_INVALID,
			    "usage: sandbar-guest (--listen-fd N | --listen-path PATH | "
			    "--listen-pod | --serial-fd N)\n"
			    "  (--spool-fd N | --spool-directory PATH) --spool-bytes N\n"
			    "  [--pids N] [--oom-fd N] [--filter PATH]\n"
			    "sandbard starts this program inside each sandbox.");
	if (given[SPOOL_DIRECTORY] != NULL &&
	    (options->spool_fd = open_spool(given[SPOOL_DIRECTORY], err)) < 0)
		return -1;
	if (given[LISTEN_PATH] != NULL &&
	    (options->listen_fd = listen_at(given[LISTEN_PATH], err)) < 0)
		return -1;
	if (options->in_pod && (options->listen_fd = door_open(err)) < 0)
		return -1;
	keepers_limit_pids((uint64_t)pids);
	oom_init((int)number_of(given[OOM_FD], INT_MAX));
	return given[FILTER] != NULL ? filter_install(given[FILTER], err) : 0;
}
