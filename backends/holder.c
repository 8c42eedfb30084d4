#include "backends/holder.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/record.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/link.h"
#include "base/log.h"
#include "base/unix_socket.h"
#include "base/utf8.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* In the box's directory: where the holder takes orders to save. */
#define BOX_ORDERS "orders"
/* No process has it: the server counts up from 1. */
#define ASKING_CHANNEL UINT32_MAX
#define CAUSE_MAX 200

static void add_words(struct buf *argv, const char *const *words)
{
	for (; *words != NULL; words++)
		buf_append(argv, words, sizeof *words);
}

static int spawn_holder(const struct box *box, const struct holder *holder, int gate,
			struct child *child, struct error *err)
{
	int fd_count = HOLDER_PASSED_FD + (int)holder->passed_count;
	const char *fd_count_text = LOG_NUMBER(fd_count);
	const char *guest_path =
		holder->guest_path != NULL ? holder->guest_path : box->settings->guest_path;
	auto_buf struct buf argv = {0};
	add_words(&argv, ARGV(guest_path, "--hold"));
	if (holder->enclosure != NULL)
		add_words(&argv, ARGV("--enclose", holder->enclosure));
	if (holder->passed != NULL)
		add_words(&argv, holder->enclosure != NULL ? ARGV("--pass", fd_count_text)
							   : ARGV("--give"));
	auto_fd int orders = -1;
	if (holder->save_argv != NULL) {
		add_words(&argv, ARGV("--save", holder->save_directory));
		add_words(&argv, holder->save_argv);
		add_words(&argv, ARGV(";"));
		auto_free char *path = box_path_of(box, BOX_ORDERS);
		if ((orders = unix_listen(path, err)) < 0)
			return -1;
		fd_count++;
	}
	add_words(&argv, holder->argv);
	buf_append(&argv, &(const char *){NULL}, sizeof(const char *));
	auto_fd int log = box_open_log(box, err);
	auto_fd int listener = log < 0 ? -1 : box_listen(box, err);
	if (listener < 0)
		return -1;
	int fds[SPAWN_FDS_MAX] = {gate, -1, log, [HOLDER_LISTEN_FD] = listener, orders};
	for (size_t i = 0; holder->passed != NULL && i < holder->passed_count; i++)
		fds[HOLDER_PASSED_FD + i] = holder->passed[i];
	return child_start(child,
			   &(struct spawn){.argv = (const char *const *)argv.memory,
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

static int send_frames(int link, const struct buf *frames)
{
	return send(link, frames->data, frames->length, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* E_NOT_FOUND if the connection ends. */
static int receive(int fd, struct buf *bytes, size_t length, int timeout_ms, struct error *err)
{
	int result = wait_read(fd, bytes, length, timeout_ms, "the sandbox to answer", err);
	return result == 0 ? fail(err, E_NOT_FOUND, "the sandbox has ended") : result;
}

/* Skips to a frame of this type, and leaves its payload in `frame`. */
static int receive_frame(int link, enum link_type type, struct buf *frame, int timeout_ms,
			 struct error *err)
{
	for (int skipped = 0; skipped <= LINK_PROCESSES_MAX + 1; skipped++) {
		buf_consume(frame, frame->length);
		if (receive(link, frame, LINK_HEADER_SIZE, timeout_ms, err) < 0)
			return -1;
		size_t length = load_u32(frame->data);
		if (length > LINK_GUEST_PAYLOAD_MAX)
			break;
		if (receive(link, frame, LINK_HEADER_SIZE + length, timeout_ms, err) < 0)
			return -1;
		bool found = frame->data[sizeof(uint32_t)] == type;
		buf_consume(frame, LINK_HEADER_SIZE);
		if (found)
			return 0;
	}
	return fail(err, E_UNAVAILABLE, "the sandbox's guest does not keep to the link's rules");
}

int holder_peek(const struct box *box, int timeout_ms, struct error *err)
{
	auto_free char *text = mem_printf("{\"version\":%d,\"peek\":true}", LINK_VERSION);
	auto_buf struct buf frame = {0};
	link_append(&frame, LINK_HELLO, 0, text, strlen(text));
	auto_fd int link = box_connect(box, err);
	if (link < 0)
		return -1;
	if (send_frames(link, &frame) < 0)
		return fail(err, E_NOT_FOUND, "the sandbox has ended");
	return receive_frame(link, LINK_WELCOME, &frame, timeout_ms, err) < 0 ? -1 : fd_take(&link);
}

json_t *holder_ask(int link, const char *method, struct error *err)
{
	auto_free char *text = mem_printf("{\"method\":\"%s\"}", method);
	auto_buf struct buf frame = {0};
	link_append(&frame, LINK_CALL, ASKING_CHANNEL, text, strlen(text));
	link_append(&frame, LINK_EOF, ASKING_CHANNEL, NULL, 0);
	send_frames(link, &frame);
	if (receive_frame(link, LINK_RESULT, &frame, WAIT_SHORT_MS, err) < 0)
		return NULL;
	auto_json json_t *outcome = json_parse(frame.data, frame.length, JSON_DEPTH_DEFAULT, err);
	json_t *result = json_object_get(outcome, "result");
	if (result == NULL)
		fail(err, E_UNAVAILABLE, "the sandbox's guest could not tell its %s: %.200s",
		     method,
		     json_get_text(json_object_get(outcome, "error"), "message", "no answer"));
	return json_incref(result);
}

int holder_save(const struct box *box, int timeout_ms, struct buf *complaint, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_ORDERS);
	auto_fd int order = unix_connect(path, err);
	if (order < 0)
		return -1;
	/* What comes is the command's standard error, where the cause is first. */
	auto_buf struct buf said = {0};
	if (receive(order, &said, MIB, timeout_ms, err) < 0 && err->code != E_NOT_FOUND)
		return -1;
	utf8_append_valid(complaint, said.data, MIN(strcspn(buf_text(&said), "{\n"), CAUSE_MAX));
	return 0;
}

static int await_guest(const struct box *box, const struct holder *holder, struct error *err)
{
	auto_fd int link = holder_peek(box, holder->boot_timeout_ms, err);
	if (link >= 0)
		return 0;
	if (err->code == E_TIMEOUT)
		return explain(box, "the guest did not boot in time", err);
	if (err->code != E_NOT_FOUND)
		return -1;
	if (!holder->resumes)
		return explain(box, "the engine gave up", err);
	explain(box, "the engine could not restore the sandbox's memory", err);
	err->code = E_NOT_FOUND;
	return -1;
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
	if (status < 0 && err->code == E_NOT_FOUND)
		err->code = E_UNAVAILABLE;
	if (status < 0)
		return -1;
	if (send(gate, "", 1, MSG_NOSIGNAL) < 0)
		return explain(box, "the engine gave up", err);
	return holder->boot_timeout_ms == 0 ? 0 : await_guest(box, holder, err);
}
