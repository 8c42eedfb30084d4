#include "backends/qemu/memory.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/qemu/control.h"
#include "backends/qemu/hardware.h"
#include "backends/qemu/launch.h"
#include "backends/qemu/layout.h"
#include "backends/qemu/live_disk.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define UNFINISHED VM_MEMORY VM_PARTIAL
#define IMAGE_FD "image"
/* In bytes a second: none to speak of. QEMU's default suits a network. */
#define BANDWIDTH_MAX (1LL << 40)

static bool has_status(const json_t *result, const char *status)
{
	return strcmp(json_get_text(result, "status", "none"), status) == 0;
}

static bool migration_is_over(const json_t *result)
{
	return has_status(result, "none") || has_status(result, "completed") ||
	       has_status(result, "failed") || has_status(result, "cancelled");
}

static bool is_not_migrating(const json_t *result)
{
	return !has_status(result, "inmigrate") && !has_status(result, "finish-migrate");
}

static int continue_if_paused(const struct box *box, struct monitor *monitor, struct error *err)
{
	if (monitor_run(monitor, "query-status", NULL, err) < 0)
		return -1;
	if (json_get_bool(monitor->result, "running"))
		return 0;
	if (monitor_run(monitor, "migrate_cancel", NULL, err) < 0 ||
	    monitor_await(monitor, "query-migrate", migration_is_over, err) < 0 ||
	    monitor_await(monitor, "query-status", is_not_migrating, err) < 0 ||
	    box_unlink(box, UNFINISHED, err) < 0)
		return -1;
	/* First, so that init has set the clock before a connection thaws the workload. */
	control_send_time(box);
	return monitor_run(monitor, "cont", NULL, err);
}

int vm_keep_running(const struct box *box, struct monitor *monitor, struct error *err)
{
	if (box_entry_exists(box, VM_MEMORY))
		return fail(err, E_NOT_FOUND, "the virtual machine is suspended");
	return monitor_open(box, monitor, err) < 0 ? -1 : continue_if_paused(box, monitor, err);
}

/* The holder is not saved, and the next one starts its numbers again, so the line must be empty. It
 * is once the guest has hung up on a connection, as it does on a hello of no version. */
static int drain_line(const struct box *box, struct error *err)
{
	auto_buf struct buf hello = {0};
	link_append(&hello, LINK_HELLO, 0, "{}", strlen("{}"));
	auto_fd int link = box_connect(box, err);
	if (link < 0)
		return -1;
	if (send(link, hello.data, hello.length, MSG_NOSIGNAL) < 0)
		return fail_errno(err, "cannot write to the guest");
	return wait_for(link, POLLRDHUP, WAIT_SHORT_MS, "the guest to fall silent", err);
}

static int write_image(const struct box *box, struct monitor *monitor, struct error *err)
{
	auto_free char *path = box_path_of(box, UNFINISHED);
	auto_fd int image = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (image < 0)
		return fail_errno(err, "cannot create %s", path);
	if (monitor_run(monitor, "migrate-set-parameters",
			json_pack("{s:I}", "max-bandwidth", BANDWIDTH_MAX), err) < 0 ||
	    monitor_give(monitor, image, IMAGE_FD, err) < 0 ||
	    monitor_run(monitor, "migrate", json_pack("{s:s}", "uri", "fd:" IMAGE_FD), err) < 0 ||
	    monitor_await(monitor, "query-migrate", migration_is_over, err) < 0)
		return -1;
	if (has_status(monitor->result, "completed"))
		return box_publish(box, UNFINISHED, VM_MEMORY, 0600, err);
	const char *reason = json_get_text(monitor->result, "error-desc", "it gave no reason");
	return fail(err, strstr(reason, strerror(ENOSPC)) != NULL ? E_NO_SPACE : E_UNAVAILABLE,
		    "QEMU failed: %s", reason);
}

static int save(const struct box *box, struct error *err)
{
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	box_report(box, "saving the machine's memory");
	if (vm_keep_running(box, &monitor, err) < 0 || live_disk_settle(&monitor, err) < 0 ||
	    hardware_pin(box, &monitor, err) < 0 || drain_line(box, err) < 0)
		return -1;
	/* Pausing also writes the disk out. */
	if (monitor_run(&monitor, "stop", NULL, err) == 0 && write_image(box, &monitor, err) == 0)
		return 0;
	struct error ignored;
	if (box_unlink(box, VM_MEMORY, &ignored) == 0)
		continue_if_paused(box, &monitor, &ignored);
	return -1;
}

int vm_hibernate(const struct box *box, struct error *err)
{
	if (!box_entry_exists(box, VM_MEMORY) && save(box, err) < 0)
		return -1;
	return vm_kill(box, err);
}

/* QEMU exits on an image that it cannot load. */
static int load(const struct box *box, struct monitor *monitor, struct error *err)
{
	auto_free char *path = box_path_of(box, VM_MEMORY);
	auto_fd int image = open(path, O_RDONLY | O_CLOEXEC);
	if (image < 0)
		return fail_errno(err, "cannot read %s", path);
	if (monitor_give(monitor, image, IMAGE_FD, err) < 0 ||
	    monitor_run(monitor, "migrate-incoming", json_pack("{s:s}", "uri", "fd:" IMAGE_FD),
			err) < 0)
		return -1;
	return monitor_await(monitor, "query-status", is_not_migrating, err);
}

/* A QEMU that never got as far as the image may do better next time, unless it is another release,
 * which lacks the machine. */
static int give_up(const struct box *box, bool was_loading, struct error *err)
{
	struct error ignored;
	bool has_ended = err->code == E_NOT_FOUND;
	vm_kill(box, &ignored);
	auto_buf struct buf said = {0};
	box_log_tail(box, &said);
	if (!has_ended)
		return -1;
	if (!was_loading && strstr(buf_text(&said), "unsupported machine type") == NULL)
		return fail(err, E_UNAVAILABLE, "cannot start QEMU: %s",
			    said.length > 0 ? buf_text(&said) : err->message);
	if (vm_discard_memory(box, err) < 0)
		return -1;
	return fail(err, E_NOT_FOUND, "QEMU cannot load the machine's saved memory: %s",
		    buf_text(&said));
}

static int restore(const struct box *box, struct error *err)
{
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	box_report(box, "loading the machine's memory");
	if (vm_kill(box, err) < 0)
		return -1;
	if (vm_start_empty(box, err) < 0 || monitor_open(box, &monitor, err) < 0)
		return give_up(box, false, err);
	if (load(box, &monitor, err) < 0)
		return give_up(box, true, err);
	if (control_mark_booted(box, err) < 0)
		return give_up(box, false, err);
	return box_unlink(box, VM_MEMORY, err);
}

int vm_wake(const struct box *box, struct error *err)
{
	if (box_entry_exists(box, VM_MEMORY) && restore(box, err) < 0)
		return -1;
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	if (vm_keep_running(box, &monitor, err) < 0)
		return -1;
	monitor_close(&monitor);
	live_disk_tidy(box);
	return 0;
}

int vm_discard_memory(const struct box *box, struct error *err)
{
	return box_unlink(box, UNFINISHED, err) < 0 ? -1 : box_unlink(box, VM_MEMORY, err);
}
