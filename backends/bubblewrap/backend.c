#include "backends/bubblewrap/backend.h"

#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/diagnosis.h"
#include "backends/bubblewrap/identity.h"
#include "backends/bubblewrap/launch.h"
#include "backends/bubblewrap/layout.h"
#include "backends/bubblewrap/record.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/steps.h"
#include "backends/tree.h"
#include "base/fd.h"
#include "base/unix_socket.h"

#include <signal.h>
#include <sys/queue.h>

struct operation {
	struct steps steps;
	STAILQ_ENTRY(operation) entry; /* in `probes` */
	struct box box;
	char *directory;
	struct launch launch;
	int ending; /* a pidfd of the process whose end is awaited */
	int connection;
	struct error verdict; /* a probe's, kept while it clears up */
	backend_done_fn *done;
	backend_connected_fn *connected; /* instead of `done` */
	void *context;
};

/* Probes take turns in one directory, so each clears away what an interrupted one left. */
static STAILQ_HEAD(, operation) probes = STAILQ_HEAD_INITIALIZER(probes);

static struct operation *operation_of(struct steps *steps)
{
	return container_of(steps, struct operation, steps);
}

static int create_storage(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	if (directory_create(operation->directory, 0700) < 0)
		return fail_errno(err, "cannot create %s", operation->directory);
	return identity_create(operation->directory, operation->box.settings, err);
}

static int check_mounts(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	return sharing_check(&operation->box, operation->directory, err);
}

static int release_identity(struct steps *steps, struct error *err)
{
	identity_release(operation_of(steps)->directory);
	return STEP_DONE;
}

static int remove_storage(struct steps *steps, struct error *err)
{
	int left = tree_remove_slice(operation_of(steps)->directory, err);
	return left > 0 ? STEP_AGAIN : left;
}

/* The guest is PID 1, so it exits only after the kernel has ended all the rest. */
static int kill_guest(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	if (record_open(operation->directory, RECORDED_GUEST, &operation->ending, err) < 0)
		return STEP_FAILED;
	if (operation->ending >= 0) {
		process_signal(operation->ending, SIGKILL);
		steps_await(steps, operation->ending, "the sandbox's processes to end");
	}
	return STEP_DONE;
}

/* Bubblewrap reaps the guest and exits by itself. */
static int await_bubblewrap(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	fd_close(&operation->ending);
	if (record_open(operation->directory, RECORDED_BUBBLEWRAP, &operation->ending, err) < 0)
		return STEP_FAILED;
	if (operation->ending >= 0)
		steps_await(steps, operation->ending, "bubblewrap to exit");
	return STEP_DONE;
}

static int forget_processes(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	fd_close(&operation->ending);
	record_remove(operation->directory);
	return STEP_DONE;
}

static int spawn_bubblewrap(struct steps *steps, struct error *err)
{
	struct launch *launch = &operation_of(steps)->launch;
	if (launch_spawn(launch, err) < 0)
		return STEP_FAILED;
	steps_await(steps, launch->info, "bubblewrap to create namespaces");
	return STEP_DONE;
}

static int admit_guest(struct steps *steps, struct error *err)
{
	struct launch *launch = &operation_of(steps)->launch;
	if (launch_admit(launch, err) < 0)
		return STEP_FAILED;
	steps_await(steps, launch->gate, "bubblewrap to mount the sandbox's files");
	return STEP_DONE;
}

static int confirm_boot(struct steps *steps, struct error *err)
{
	return launch_confirm(&operation_of(steps)->launch, err);
}

static int judge_trial(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	return child_succeeded(&operation->launch.bubblewrap)
		       ? STEP_DONE
		       : diagnose_boot(operation->directory, err);
}

static int open_link(struct steps *steps, struct error *err)
{
	struct operation *operation = operation_of(steps);
	auto_free char *path = mem_printf("%s/" BOX_LINK, operation->directory);
	operation->connection = unix_connect(path, err);
	if (operation->connection >= 0)
		return STEP_DONE;
	return err->code == E_NOT_FOUND ? diagnose_absence(operation->directory, err) : STEP_FAILED;
}

#define STOP kill_guest, await_bubblewrap, forget_processes
#define BOOT spawn_bubblewrap, admit_guest, confirm_boot

static step_fn *const create_steps[] = {create_storage, check_mounts, NULL};
/* A guest that has stopped listening may still be taking its processes down. */
static step_fn *const start_steps[] = {STOP, BOOT, NULL};
static step_fn *const connect_steps[] = {open_link, NULL};
static step_fn *const stop_steps[] = {STOP, NULL};
static step_fn *const destroy_steps[] = {STOP, release_identity, remove_storage, NULL};
static step_fn *const trial_steps[] = {STOP, create_storage, BOOT, await_bubblewrap, judge_trial,
				       NULL};

/* Takes `directory`. */
static struct operation *operation_at(char *directory, const struct box *box)
{
	struct operation *operation = mem_alloc(sizeof *operation);
	*operation = (struct operation){
		.box = *box, .directory = directory, .ending = -1, .connection = -1};
	launch_init(&operation->launch, &operation->box, directory);
	return operation;
}

static struct operation *operation_new(const struct box *box, backend_done_fn *done, void *context)
{
	char *directory = mem_printf("%s/boxes/%s", box->settings->state_dir, box->name);
	struct operation *operation = operation_at(directory, box);
	operation->done = done;
	operation->context = context;
	return operation;
}

static void finish(struct steps *steps, const struct error *err)
{
	struct operation *operation = operation_of(steps);
	launch_finish(&operation->launch);
	fd_close(&operation->ending);
	if (operation->connected != NULL)
		operation->connected(operation->context, operation->connection, err);
	else
		operation->done(operation->context, err);
	free(operation->directory);
	free(operation);
}

static void finish_trial(struct steps *steps, const struct error *err);

static void begin_trial(void)
{
	if (!STAILQ_EMPTY(&probes))
		steps_run(&STAILQ_FIRST(&probes)->steps, trial_steps, finish_trial);
}

static void finish_probe(struct steps *steps, const struct error *err)
{
	struct operation *operation = operation_of(steps);
	STAILQ_REMOVE_HEAD(&probes, entry);
	begin_trial();
	finish(steps, operation->verdict.code != E_NONE ? &operation->verdict : err);
}

static void finish_trial(struct steps *steps, const struct error *err)
{
	struct operation *operation = operation_of(steps);
	if (err != NULL)
		operation->verdict = *err;
	launch_finish(&operation->launch);
	fd_close(&operation->ending);
	steps_run(steps, destroy_steps, finish_probe);
}

static void probe(const struct backend_settings *settings, backend_done_fn *done, void *context)
{
	struct box box = {.settings = settings, .name = "probe", .hostname = "probe"};
	struct operation *operation =
		operation_at(mem_printf("%s/probe", settings->state_dir), &box);
	operation->done = done;
	operation->context = context;
	operation->launch.trial = true;
	STAILQ_INSERT_TAIL(&probes, operation, entry);
	if (STAILQ_FIRST(&probes) == operation)
		begin_trial();
}

static void create_box(const struct box *box, backend_done_fn *done, void *context)
{
	steps_run(&operation_new(box, done, context)->steps, create_steps, finish);
}

static void start_box(const struct box *box, backend_done_fn *done, void *context)
{
	steps_run(&operation_new(box, done, context)->steps, start_steps, finish);
}

static void connect_box(const struct box *box, backend_connected_fn *done, void *context)
{
	struct operation *operation = operation_new(box, NULL, context);
	operation->connected = done;
	steps_run(&operation->steps, connect_steps, finish);
}

static void stop_box(const struct box *box, backend_done_fn *done, void *context)
{
	steps_run(&operation_new(box, done, context)->steps, stop_steps, finish);
}

static void destroy_box(const struct box *box, backend_done_fn *done, void *context)
{
	steps_run(&operation_new(box, done, context)->steps, destroy_steps, finish);
}

const struct backend bubblewrap_backend = {
	.name = "bubblewrap",
	.capabilities = (const char *const[]){NULL},
	.interior = &bubblewrap_interior,
	.probe = probe,
	.create = create_box,
	.start = start_box,
	.connect = connect_box,
	.stop = stop_box,
	.destroy = destroy_box,
};
