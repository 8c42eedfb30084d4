#include "backends/holder.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/record.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/link.h"
#include "base/log.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The holder's own, and the NULL at the end. */
#define EXTRA_WORDS 7

static int spawn_holder(const struct box *box, const struct holder *holder, int gate,
			struct child *child, struct error *err)
{
	size_t count = 0;
	while (holder->argv[count] != NULL)
		count++;
	int fd_count = HOLDER_PASSED_FD + (int)holder->passed_count;
	const char *fd_count_text = LOG_NUMBER(fd_count);
	auto_free const char **argv = mem_alloc((count + EXTRA_WORDS) * sizeof *argv);
	const char **word = argv;
	*word++ = holder->guest_path != NULL ? holder->guest_path : box->settings->guest_path;
	*word++ = "--hold";
	if (holder->enclosure != NULL) {
		*word++ = "--enclose";
		*word++ = holder->enclosure;
	}
	if (holder->passed != NULL) {
		*word++ = "--pass";
		*word++ = fd_count_text;
	}
	memcpy(word, holder->argv, count * sizeof *argv);
	auto_fd int log = box_open_log(box, err);
	auto_fd int listener = log < 0 ? -1 : box_listen(box, err);
	if (listener < 0)
		return -1;
	int fds[SPAWN_FDS_MAX] = {gate, -1, log, [HOLDER_LISTEN_FD] = listener};
	for (size_t i = 0; holder->passed != NULL && i < holder->passed_count; i++)
		fds[HOLDER_PASSED_FD + i] = holder->passed[i];
	return child_start(child,
			   &(struct spawn){.argv = argv,
					   .env = holder->env,
					   .cwd = "/",
					   .fds = fds,
					   .fd_count = fd_count,
					   .new_session = true,
					   .prepare = holder->prepare,
					   .context = holder->context,
					   .prepare_is_light = holder->prepare_is_light},
			   err);
}

static int explain(const struct box *box, const char *what, struct error *err)
{
	auto_buf struct buf tail = {0};
	box_log_tail(box, &tail);
	return fail(err, E_UNAVAILABLE, "%s%s%s", what, tail.length > 0 ? ": " : "",
		    buf_text(&tail));
}

/* An enclosure ends with its first process, which the holder names. */
static int record(const struct box *box, const struct holder *holder, int gate, pid_t pid,
		  struct error *err)
{
	pid_t vital = pid;
	if (holder->enclosure != NULL) {
		if (wait_for(gate, POLLIN, WAIT_SHORT_MS, "the engine's namespaces", err) < 0)
			return -1;
		if (read(gate, &vital, sizeof vital) != sizeof vital)
			return explain(box, "the engine gave up", err);
	}
	if (record_write(box, vital, pid, err) == 0)
		return 0;
	return err->code == E_NOT_FOUND ? explain(box, "the engine gave up", err) : -1;
}

static int await_guest(const struct box *box, int timeout_ms, struct error *err)
{
	auto_free char *version = mem_printf("{\"version\":%d}", LINK_VERSION);
	auto_buf struct buf hello = {0};
	link_append(&hello, LINK_HELLO, 0, version, strlen(version));
	auto_fd int link = box_connect(box, err);
	if (link >= 0 && fd_write_all(link, hello.data, hello.length) == 0) {
		if (wait_for(link, POLLIN, timeout_ms, "the guest to boot", err) < 0)
			return err->code == E_TIMEOUT
				       ? explain(box, "the guest did not boot in time", err)
				       : -1;
		char byte;
		if (read(link, &byte, 1) == 1)
			return 0;
	}
	return explain(box, "the engine gave up", err);
}

int holder_start(const struct box *box, const struct holder *holder, struct error *err)
{
	auto_fd int gate = -1;
	int far_end;
	if (fd_socket_pair(&gate, &far_end) < 0)
		return fail_errno(err, "cannot create a socket pair");
	struct child child = {0};
	int status = spawn_holder(box, holder, far_end, &child, err);
	close(far_end);
	if (status == 0)
		status = record(box, holder, gate, child.pid, err);
	child_release(&child);
	if (status < 0)
		return -1;
	if (send(gate, "", 1, MSG_NOSIGNAL) < 0)
		return explain(box, "the engine gave up", err);
	return await_guest(box, holder->boot_timeout_ms, err);
}
