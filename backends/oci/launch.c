#include "backends/oci/launch.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/layout.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/oci/accounts.h"
#include "backends/oci/bundle.h"
#include "backends/record.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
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

static char *reachable(const struct identity *identity, const char *name)
{
	return mem_printf("%s/%s", identity->reachable_directory, name);
}

/* Completes `holder`, and the command that has the runtime's path and flags so far. */
static int hold(const struct box *box, struct identity *identity, struct command *command,
		struct holder holder, struct error *err)
{
	auto_free char *bundle = reachable(identity, BOX_BUNDLE);
	add(command, ARGV("--bundle", bundle, box->name));
	holder.argv = command->words;
	holder.env = ARGV("PATH=/usr/sbin:/usr/bin:/sbin:/bin");
	holder.prepare = identity_assume;
	holder.context = identity;
	holder.prepare_is_light = true;
	holder.guest_path = identity->reachable_guest_path;
	holder.boot_timeout_ms = holder.resumes ? MEMORY_TIMEOUT_MS : BOOT_TIMEOUT_MS;
	return holder_start(box, &holder, err);
}

static int run_gvisor(const struct box *box, const struct runtime *runtime,
		      struct identity *identity, bool resumes, struct error *err)
{
	auto_free char *state = reachable(identity, BOX_RUNTIME_STATE);
	auto_free char *memory = reachable(identity, BOX_MEMORY);
	auto_free char *new_image = reachable(identity, BOX_MEMORY_NEW);
	auto_free char *image = reachable(identity, BOX_MEMORY_IMAGE);
	struct command command = {0};
	add(&command,
	    ARGV(runtime->path, "--root", state, "--network=none", "--ignore-cgroups",
		 "--overlay2=none", identity->separate ? "--rootless=false" : "--rootless"));
	struct command save = command;
	add(&save, ARGV("checkpoint", "--image-path", new_image, box->name));
	add(&command, resumes ? ARGV("restore", "--image-path", image) : ARGV("run"));
	return hold(box, identity, &command,
		    (struct holder){.enclosure = state,
				    .save_argv = save.words,
				    .save_directory = memory,
				    .resumes = resumes},
		    err);
}

static int run_native(const struct box *box, const struct runtime *runtime,
		      struct identity *identity, struct error *err)
{
	auto_fd int spool = open_spool(box, err);
	if (spool < 0)
		return -1;
	auto_fd int counter = cgroups_open_oom_counter(&identity->cgroups);
	int passed[PASSED_COUNT] = {[PASSED_SPOOL] = spool, [PASSED_OOM_COUNTER] = counter};
	auto_free char *state = reachable(identity, BOX_RUNTIME_STATE);
	const char *preserved = LOG_NUMBER(1 + PASSED_COUNT);
	struct command command = {0};
	add(&command,
	    ARGV(runtime->path, "--root", state,
		 runtime->kind == RUNTIME_CRUN ? "--cgroup-manager=disabled" : "--rootless=true"));
	add(&command, ARGV("run", "--detach", "--preserve-fds", preserved));
	return hold(
		box, identity, &command,
		(struct holder){.enclosure = state, .passed = passed, .passed_count = PASSED_COUNT},
		err);
}

static int make_memory_directory(const struct box *box, const struct id_range *ids,
				 struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_MEMORY);
	if ((mkdir(path, 0700) < 0 && errno != EEXIST) || chown(path, ids->uid, ids->gid) < 0)
		return fail_errno(err, "cannot create %s", path);
	return 0;
}

/* A file of the host that is missing for now must not pass for a refused image. */
static int fail_for_now(struct error *err)
{
	if (err->code == E_NOT_FOUND)
		err->code = E_UNAVAILABLE;
	return -1;
}

static int launch(const struct box *box, bool resumes, struct error *err)
{
	struct runtime runtime;
	struct identity identity;
	auto_root struct root root = {0};
	auto_shares struct shares shares = {0};
	if (runtime_find(box->definition, &runtime, err) < 0 ||
	    identity_load(&identity, box->directory, box->settings->guest_path, err) < 0 ||
	    in_image_open(box, &root, &identity, err) < 0 ||
	    sharing_open(box, &identity, &shares, err) < 0)
		return fail_for_now(err);
	identity.shares = &shares;
	bool is_gvisor = runtime.kind == RUNTIME_GVISOR;
	if ((is_gvisor ? make_memory_directory(box, &root.ids, err)
		       : accounts_make_readable(&root, err)) < 0 ||
	    (resumes ? bundle_renew(&identity, err) : bundle_write(box, &runtime, &identity, err)) <
		    0 ||
	    cgroups_open(box, launch_limits(box, &runtime), &identity.cgroups, err) < 0)
		return fail_for_now(err);
	int status = is_gvisor ? run_gvisor(box, &runtime, &identity, resumes, err)
			       : run_native(box, &runtime, &identity, err);
	cgroups_close(&identity.cgroups);
	return status;
}

int launch_runtime(const struct box *box, struct error *err)
{
	return launch(box, false, err);
}

int launch_from_image(const struct box *box, struct error *err)
{
	return launch(box, true, err);
}

int launch_undo(const struct box *box, struct error *err)
{
	return record_stop(box, err) < 0 ? -1 : cgroups_remove(box, err);
}
