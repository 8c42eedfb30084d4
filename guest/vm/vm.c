#include "guest/vm/vm.h"

#include "base/fd.h"
#include "guest/children.h"
#include "guest/loop.h"
#include "guest/vm/clock.h"
#include "guest/vm/devices.h"
#include "guest/vm/root.h"
#include "guest/vm/workload.h"

#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#define SETTINGS_PATH "/settings.json"
#define SETTINGS_BYTES_MAX (4 * MIB)
#define LINK_PORT 1
#define CONTROL_PORT 2

static struct child guest;

__attribute__((noreturn)) static void power_off(void)
{
	sync();
	/* Spares the next boot a recovery. */
	mount(NULL, "/", NULL, MS_REMOUNT | MS_RDONLY, NULL);
	tcdrain(STDERR_FILENO);
	reboot(RB_POWER_OFF);
	_exit(EXIT_FAILURE);
}

/* By now the kernel has ended every other process of its namespace. */
static void guest_ended(struct child *child, const siginfo_t *status)
{
	power_off();
}

static void obey(const char *order)
{
	if (strcmp(order, "stop") == 0) {
		kill(guest.pid, SIGKILL);
		/* Already now, in case a process is stuck in the kernel. */
		sync();
	} else if (text_starts_with(order, "time ")) {
		vm_clock_set(strtoll(order + strlen("time "), NULL, 10));
	}
}

static void read_orders(struct watch *watch)
{
	static struct buf orders;
	ssize_t got = read(watch->fd, buf_reserve(&orders, KIB), KIB);
	orders.length += got > 0 ? (size_t)got : 0;
	for (uint8_t *end; (end = memchr(orders.data, '\n', orders.length)) != NULL;) {
		*end = '\0';
		obey((const char *)orders.data);
		buf_consume(&orders, (size_t)(end + 1 - orders.data));
	}
}

static json_t *read_settings(struct error *err)
{
	auto_buf struct buf text = {0};
	if (file_read_all(SETTINGS_PATH, &text, SETTINGS_BYTES_MAX) < 0) {
		fail_errno(err, "cannot read " SETTINGS_PATH);
		return NULL;
	}
	return json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
}

static int boot(struct error *err)
{
	static struct watch control = {.ready = read_orders};
	auto_json json_t *settings = read_settings(err);
	if (settings == NULL || loop_init(err) < 0 || children_init(err) < 0 ||
	    devices_init(err) < 0 || root_enter(json_get_text(settings, "hostname", ""), err) < 0)
		return -1;
	auto_fd int link = devices_open_port(LINK_PORT, err);
	if (link < 0 || (control.fd = devices_open_port(CONTROL_PORT, err)) < 0 ||
	    vm_clock_start(err) < 0)
		return -1;
	/* First, so that the host never takes a machine with a workload for one that is booting. */
	if (fd_write_all(control.fd, "up\n", strlen("up\n")) < 0)
		return fail_errno(err, "cannot write to the host");
	pid_t pid = workload_start(settings, link, err);
	if (pid < 0)
		return -1;
	guest.ended = guest_ended;
	child_watch(&guest, pid);
	watch_set(&control, EPOLLIN);
	return 0;
}

int vm_init_main(char **operands)
{
	/* A container's first process is PID 1 too, but has no such file. */
	if (getpid() != 1 || access(SETTINGS_PATH, F_OK) < 0) {
		fputs("sandbar-guest: --vm-init is only for a virtual machine's kernel to run\n",
		      stderr);
		return EXIT_FAILURE;
	}
	struct error err;
	if (boot(&err) < 0) {
		fprintf(stderr, "sandbar-guest: %s\n", err.message);
		power_off();
	}
	for (;;)
		loop_run_once();
}
