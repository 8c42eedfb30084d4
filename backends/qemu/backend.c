#include "backends/box_files.h"
#include "backends/images/image.h"
#include "backends/qemu/base_disk.h"
#include "backends/qemu/confinement.h"
#include "backends/qemu/console.h"
#include "backends/qemu/control.h"
#include "backends/qemu/kernel.h"
#include "backends/qemu/launch.h"
#include "backends/qemu/layers.h"
#include "backends/qemu/memory.h"
#include "backends/qemu/snapshot.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/fd.h"

/* Why no machine can boot the guest of this build. */
static const char *const obstacle =
#if !defined(__x86_64__)
	"the qemu backend runs only on x86-64; choose another backend";
#else
	NULL;
#endif

static int probe(const struct box *box, struct error *err)
{
	if (obstacle != NULL)
		return fail(err, E_UNAVAILABLE, "%s", obstacle);
	if (tool_run(&(struct tool){.argv = ARGV(QEMU, "-version"), .package = QEMU_PACKAGE}, err) <
	    0)
		return -1;
	return layers_check_tools(err) < 0 ? -1 : base_disk_check_tools(err);
}

static int create(const struct box *box, struct error *err)
{
	struct machine machine = machine_of(box->definition);
	auto_confinement struct confinement confinement = {0};
	auto_layers struct layers layers = {0};
	if (probe(box, err) < 0 || vm_settle_files(box, err) < 0 ||
	    kernel_provide(box, machine.kernel, err) < 0 || base_disk_provide(box, err) < 0 ||
	    confinement_open(box, &machine, &confinement, err) < 0)
		return -1;
	return layers_prepare(box, confinement.uid, &layers, err);
}

/* A server that died may have left the machine paused. One that does not run is not an error. */
static int keep_running(const struct box *box, struct error *err)
{
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	if (vm_keep_running(box, &monitor, err) == 0)
		return 0;
	return err->code == E_NOT_FOUND ? vm_kill(box, err) : -1;
}

static int reach_holder(const struct box *box, struct error *err)
{
	int link = box_connect(box, err);
	return link < 0 && err->code == E_NOT_FOUND ? console_explain(box, err) : link;
}

/* A server that died may have left the machine booting, and that boot needs a deadline too. */
static int connect_when_booted(const struct box *box, struct error *err)
{
	auto_fd int link = keep_running(box, err) < 0 ? -1 : reach_holder(box, err);
	if (link < 0)
		return -1;
	if (control_await_boot(box, link, machine_of(box->definition).boot_timeout_ms, err) == 0) {
		control_send_time(box);
		return fd_take(&link);
	}
	enum error_code cause = err->code;
	if ((cause != E_TIMEOUT && cause != E_NOT_FOUND) || vm_kill(box, err) < 0)
		return -1;
	/* Nothing listens now, so this only finds the machine's last words. */
	fd_close(&link);
	link = reach_holder(box, err);
	return cause == E_TIMEOUT ? error_wrap(err, "the guest did not boot in time") : -1;
}

/* Also a QEMU whose monitor is stuck must end. */
static int stop(const struct box *box, struct error *err)
{
	struct error stuck;
	if ((keep_running(box, &stuck) == 0 && control_power_off(box, err) < 0) ||
	    wait_pause(0, err) < 0 || vm_kill(box, err) < 0)
		return -1;
	return vm_discard_memory(box, err);
}

static bool saves_memory(const json_t *definition)
{
	return true;
}

static int destroy(const struct box *box, struct error *err)
{
	confinement_release(box);
	return image_release(box, err);
}

const struct backend qemu_backend = {
	.name = "qemu",
	.capabilities =
		(const char *const[]){"image", "memory_limit", "cpu_limit", "pids_limit",
				      "disk_limit", "oom_reason", "rootless", "snapshots", NULL},
	.check = machine_check,
	.probe = probe,
	.create = create,
	.start = vm_start,
	.connect = connect_when_booted,
	.stop = stop,
	.destroy = destroy,
	.saves_memory = saves_memory,
	.hibernate = vm_hibernate,
	.wake = vm_wake,
	.save = vm_save,
	.stage = vm_stage,
	.commit = vm_commit,
	.discard = vm_discard_snapshot,
};
