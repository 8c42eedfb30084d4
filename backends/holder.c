#include "backends/holder.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/record.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/link.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int spawn_holder(const struct box *box, const struct holder *holder, int gate,
			struct child *child, struct error *err)
{
	size_t count = 0;
	while (holder->argv[count] != NULL)
		count++;
	auto_free const char **argv = mem_alloc((count + 3) * sizeof *argv);
	argv[0] = box->settings->guest_path;
	argv[1] = "--hold";
	memcpy(argv + 2, holder->argv, count * sizeof *argv);
	auto_fd int log = box_open_log(box, err);
	auto_fd int listener = log < 0 ? -1 : box_listen(box, err);
	if (listener < 0)
		return -1;
	return child_start(child,
			   &(struct spawn){.argv = argv,
					   .env = holder->env,
					   .cwd = "/",
					   .fds = (int[]){gate, -1, log, listener},
					   .fd_count = 4,
					   .new_session = true,
					   .prepare = holder->prepare,
					   .context = holder->context},
			   err);
}

static int await_guest(const struct box *box, int timeout_ms, struct error *err)
{
	auto_free char *version = mem_printf("{\"version\":%d}", LINK_VERSION);
	auto_buf struct buf hello = {0};
	link_append(&hello, LINK_HELLO, 0, version, strlen(version));
	auto_fd int link = box_connect(box, err);
	char byte;
	if (link >= 0 && fd_write_all(link, hello.data, hello.length) == 0) {
		if (wait_for(link, POLLIN, timeout_ms, "the guest to boot", err) == 0 &&
		    read(link, &byte, 1) == 1)
			return 0;
	}
	auto_buf struct buf tail = {0};
	box_log_tail(box, &tail);
	return fail(err, E_UNAVAILABLE, "%s%s%s",
		    link >= 0 && err->code == E_TIMEOUT ? "the guest did not boot in time"
							: "the engine gave up",
		    tail.length > 0 ? ": " : "", buf_text(&tail));
}

int holder_start(const struct box *box, const struct holder *holder, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot create a socket pair");
	auto_fd int gate = ends[0];
	auto_fd int far_end = ends[1];
	struct child child = {0};
	bool recorded = spawn_holder(box, holder, far_end, &child, err) == 0 &&
			record_write(box, child.pid, child.pid, err) == 0;
	child_release(&child);
	if (!recorded)
		return -1;
	if (fd_write_all(gate, "", 1) < 0)
		return fail_errno(err, "cannot start the holder");
	err->code = E_NONE;
	return await_guest(box, holder->boot_timeout_ms, err);
}
