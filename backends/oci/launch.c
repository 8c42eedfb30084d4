#include "backends/oci/launch.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/layout.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/oci/accounts.h"
#include "backends/oci/bundle.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/log.h"

#include <fcntl.h>
#include <unistd.h>

#define BOOT_TIMEOUT_MS 60000
#define WORDS_MAX 16

struct command {
	const char *words[WORDS_MAX];
	size_t count;
};

static void add(struct command *command, const char *const *words)
{
	while (*words != NULL)
		command->words[command->count++] = *words++;
}

unsigned launch_limits(const struct box *box, const struct runtime *runtime)
{
	return runtime->kind == RUNTIME_GVISOR ? LIMIT_ALL | LIMIT_EMULATED : limits_for_guest(box);
}

static int open_spool(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_SPOOL);
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || unlink(path) < 0)
		return fail_errno(err, "cannot create %s", path);
	return fd_take(&fd);
}

/* `passed` is NULL for gVisor. */
static int run(const struct box *box, const struct runtime *runtime, struct identity *identity,
	       const int *passed, struct error *err)
{
	auto_free char *bundle = mem_printf("%s/" BOX_BUNDLE, identity->reachable_directory);
	auto_free char *state = mem_printf("%s/" BOX_RUNTIME_STATE, identity->reachable_directory);
	const char *preserved = LOG_NUMBER(1 + PASSED_COUNT);
	struct command command = {0};
	add(&command, ARGV(runtime->path, "--root", state));
	if (runtime->kind == RUNTIME_GVISOR) {
		add(&command, ARGV("--network=none", "--ignore-cgroups", "--overlay2=none"));
		add(&command, ARGV(identity->separate ? "--rootless=false" : "--rootless", "run"));
	} else {
		add(&command, ARGV(runtime->kind == RUNTIME_CRUN ? "--cgroup-manager=disabled"
								 : "--rootless=true"));
		add(&command, ARGV("run", "--detach", "--preserve-fds", preserved));
	}
	add(&command, ARGV("--bundle", bundle, box->name));
	return holder_start(box,
			    &(struct holder){.argv = command.words,
					     .env = ARGV("PATH=/usr/sbin:/usr/bin:/sbin:/bin"),
					     .prepare = identity_assume,
					     .context = identity,
					     .prepare_is_light = true,
					     .guest_path = identity->reachable_guest_path,
					     .boot_timeout_ms = BOOT_TIMEOUT_MS,
					     .enclosure = state,
					     .passed = passed,
					     .passed_count = passed != NULL ? PASSED_COUNT : 0},
			    err);
}

static int run_in_cgroups(const struct box *box, const struct runtime *runtime,
			  struct identity *identity, struct error *err)
{
	if (runtime->kind == RUNTIME_GVISOR)
		return run(box, runtime, identity, NULL, err);
	auto_fd int spool = open_spool(box, err);
	if (spool < 0)
		return -1;
	auto_fd int counter = cgroups_open_oom_counter(&identity->cgroups);
	int passed[PASSED_COUNT] = {[PASSED_SPOOL] = spool, [PASSED_OOM_COUNTER] = counter};
	return run(box, runtime, identity, passed, err);
}

int launch_runtime(const struct box *box, struct error *err)
{
	struct runtime runtime;
	struct identity identity;
	auto_root struct root root = {0};
	auto_shares struct shares shares = {0};
	if (runtime_find(box->definition, &runtime, err) < 0 ||
	    identity_load(&identity, box->directory, box->settings->guest_path, err) < 0 ||
	    in_image_open(box, &root, &identity, err) < 0 ||
	    sharing_open(box, &identity, &shares, err) < 0 ||
	    (runtime.kind != RUNTIME_GVISOR && accounts_make_readable(&root, err) < 0))
		return -1;
	identity.shares = &shares;
	if (bundle_write(box, &runtime, &identity, err) < 0 ||
	    cgroups_open(box, launch_limits(box, &runtime), &identity.cgroups, err) < 0)
		return -1;
	int status = run_in_cgroups(box, &runtime, &identity, err);
	cgroups_close(&identity.cgroups);
	return status;
}
