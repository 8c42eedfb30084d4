#include "backends/qemu/control.h"

#include "backends/box_files.h"
#include "backends/qemu/layout.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TO_MACHINE VM_CONTROL ".in"
#define FROM_MACHINE VM_CONTROL ".out"
#define BOOT_CHECK_MS 20
#define POWER_OFF_MS 15000

/* For writing, this fails unless QEMU runs. */
static int open_fifo(const struct box *box, const char *name, int mode)
{
	auto_free char *path = box_path_of(box, name);
	return open(path, mode | O_NONBLOCK | O_CLOEXEC);
}

/* Which of `events` hold now, with POLLHUP if it has hung up. */
static int poll_now(int fd, short events)
{
	struct pollfd watched = {.fd = fd, .events = events};
	return poll(&watched, 1, 0) > 0 ? watched.revents : 0;
}

static bool send_line(const struct box *box, const char *line)
{
	auto_fd int fd = open_fifo(box, TO_MACHINE, O_WRONLY);
	return fd >= 0 && write(fd, line, strlen(line)) > 0;
}

int control_create(const struct box *box, uid_t owner, struct error *err)
{
	static const char *const names[] = {TO_MACHINE, FROM_MACHINE};
	for (size_t i = 0; i < COUNT(names); i++) {
		auto_free char *path = box_path_of(box, names[i]);
		unlink(path);
		if (mkfifo(path, 0600) < 0 || chown(path, owner, (gid_t)-1) < 0)
			return fail_errno(err, "cannot create %s", path);
	}
	return 0;
}

int control_await_boot(const struct box *box, int link, int timeout_ms, struct error *err)
{
	auto_fd int fd = open_fifo(box, FROM_MACHINE, O_RDONLY);
	int64_t deadline = clock_steady_ms() + timeout_ms;
	while ((poll_now(fd, POLLIN) & POLLIN) == 0) {
		if (poll_now(link, 0) != 0)
			return fail(err, E_NOT_FOUND, "the virtual machine has ended");
		if (clock_steady_ms() >= deadline)
			return fail(err, E_TIMEOUT, "the guest did not boot in time");
		if (wait_pause(BOOT_CHECK_MS, err) < 0)
			return -1;
	}
	return 0;
}

int control_mark_booted(const struct box *box, struct error *err)
{
	auto_fd int fd = open_fifo(box, FROM_MACHINE, O_WRONLY);
	if (fd < 0 || write(fd, "up\n", strlen("up\n")) < 0)
		return fail_errno(err, "cannot write to the machine's control port");
	return 0;
}

void control_send_time(const struct box *box)
{
	auto_free char *line = mem_printf("time %lld\n", (long long)clock_wall_ms());
	send_line(box, line);
}

int control_power_off(const struct box *box, struct error *err)
{
	auto_fd int fd = open_fifo(box, FROM_MACHINE, O_RDONLY);
	if ((poll_now(fd, POLLIN) & POLLIN) == 0 || !send_line(box, "stop\n"))
		return 0;
	int waited = wait_for(fd, 0, POWER_OFF_MS, "the virtual machine to turn off", err);
	return waited < 0 && err->code != E_TIMEOUT ? -1 : 0;
}

int control_await_exit(const struct box *box, struct error *err)
{
	/* The end that writes reports an error once no reader is left. */
	auto_fd int fd = open_fifo(box, TO_MACHINE, O_WRONLY);
	return fd < 0 ? 0 : wait_for(fd, 0, WAIT_SHORT_MS, "QEMU to end", err);
}
