#include "backends/oci/memory.h"

#include "backends/box_files.h"
#include "backends/holder.h"
#include "backends/oci/launch.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* For the part of an image that is gVisor's own state. */
#define SPARE_KIB (16 * KIB)
/* Releases before this may panic at a TCP socket that is in an epoll set. */
#define SAVES_EPOLL_SINCE 20250101

bool memory_can_be_saved(const json_t *definition)
{
	/* runsc refuses to restore in its rootless mode. */
	return runtime_kind_of(definition) == RUNTIME_GVISOR && geteuid() == 0;
}

static bool has_image(const struct box *box)
{
	return box_entry_exists(box, BOX_MEMORY_IMAGE);
}

/* Synced, so that not even a loss of power brings back an image that was used. */
int memory_discard(const struct box *box, struct error *err)
{
	if (box_entry_remove(box, BOX_MEMORY_NEW, err) < 0)
		return -1;
	if (!has_image(box))
		return 0;
	if (box_entry_remove(box, BOX_MEMORY_IMAGE, err) < 0)
		return -1;
	return box_entry_sync(box, BOX_MEMORY, err);
}

/* "runsc version release-20250113.0", or in Debian "0.0~20221219.0". 0 if it is unknown. */
static long release_of(const json_t *definition)
{
	struct runtime runtime;
	struct error ignored;
	auto_buf struct buf text = {0};
	if (runtime_find(definition, &runtime, &ignored) < 0 ||
	    tool_run(&(struct tool){.argv = ARGV(runtime.path, "--version"), .output = &text},
		     &ignored) < 0)
		return 0;
	const char *date = strstr(buf_text(&text), "20");
	return date != NULL ? strtol(date, NULL, 10) : 0;
}

/* gVisor ends a sandbox that it fails to save, so what is known to fail is never tried. */
static int check_holdings(const struct box *box, const json_t *holdings, struct error *err)
{
	const char *deleted = json_get_text(holdings, "deleted_file", NULL);
	if (deleted != NULL)
		return fail(
			err, E_CONFLICT,
			"gVisor cannot save memory while a process uses the deleted %.100s: end "
			"it, or suspend with mode freeze",
			deleted);
	long long pid = json_get_int(holdings, "epoll_on_tcp", 0);
	if (pid != 0 && release_of(box->definition) < SAVES_EPOLL_SINCE)
		return fail(err, E_CONFLICT,
			    "this gVisor cannot save process %lld, which has TCP sockets and uses "
			    "epoll: end it, suspend with mode freeze, or install a newer runsc",
			    pid);
	struct statvfs disk;
	if (statvfs(box->directory, &disk) < 0)
		return fail_errno(err, "cannot examine %s", box->directory);
	int64_t free_kib = (int64_t)(disk.f_bavail * disk.f_frsize / KIB);
	int64_t memory_kib = json_get_int(holdings, "memory_kib", 0);
	if (memory_kib > free_kib - (int64_t)SPARE_KIB)
		return fail(
			err, E_NO_SPACE,
			"the sandbox's disk has no room for its %lld MiB of memory: remove files, "
			"or suspend with mode freeze",
			(long long)memory_kib / 1024);
	return 0;
}

/* The guest's answer also proves that the line is empty, so the next holder finds no half record.
 * A save that an earlier server ordered holds that answer up until the box is gone. */
static int save_running(const struct box *box, struct error *err)
{
	auto_json json_t *holdings = NULL;
	auto_fd int link = holder_peek(box, MEMORY_TIMEOUT_MS, err);
	if (link < 0 || (holdings = holder_ask(link, "holdings", err)) == NULL ||
	    memory_discard(box, err) < 0 || check_holdings(box, holdings, err) < 0)
		return -1;
	auto_buf struct buf complaint = {0};
	if (holder_save(box, MEMORY_TIMEOUT_MS, &complaint, err) < 0)
		return -1;
	if (has_image(box))
		return 0;
	memory_discard(box, err);
	return fail(err, E_UNAVAILABLE, "gVisor could not save the sandbox's memory: %s",
		    complaint.length > 0 ? buf_text(&complaint) : "it gave no reason");
}

int memory_save(const struct box *box, struct error *err)
{
	if (save_running(box, err) < 0 && (err->code != E_NOT_FOUND || !has_image(box)))
		return -1;
	return launch_undo(box, err);
}

static int restore_stopped(const struct box *box, struct error *err)
{
	struct error ignored;
	if (launch_undo(box, err) < 0)
		return -1;
	if (!has_image(box))
		return fail(err, E_NOT_FOUND, "the image of the sandbox's memory is missing");
	if (launch_from_image(box, err) == 0)
		return 0;
	launch_undo(box, &ignored);
	return -1;
}

/* The workload stays frozen until the server connects, which is after the image is gone. */
int memory_restore(const struct box *box, struct error *err)
{
	auto_fd int link = holder_peek(box, MEMORY_TIMEOUT_MS, err);
	if (link < 0 && (err->code != E_NOT_FOUND || restore_stopped(box, err) < 0))
		return -1;
	return memory_discard(box, err);
}
