#include "backends/qemu/monitor.h"

#include "backends/box_files.h"
#include "backends/qemu/layout.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/unix_socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINE_BYTES_MAX (4 * MIB)
#define READ_BYTES (64 * KIB)
/* Some commands first write the disk out. */
#define REPLY_MS 120000
/* For a copy of the machine's memory or of its disk. */
#define AWAIT_MS 3600000
#define POLL_MS_MAX 20

static int ended(struct error *err)
{
	return fail(err, E_NOT_FOUND, "QEMU has ended");
}

static int send_command(struct monitor *monitor, const json_t *command, int fd, struct error *err)
{
	auto_buf struct buf line = {0};
	json_append(&line, command);
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof fd)];
	} rights = {.bytes = {0}};
	struct msghdr message = {.msg_iov = &(struct iovec){line.data, line.length},
				 .msg_iovlen = 1};
	if (fd >= 0) {
		rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd),
						 .cmsg_level = SOL_SOCKET,
						 .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
		message.msg_control = &rights;
		message.msg_controllen = sizeof rights;
	}
	ssize_t sent = sendmsg(monitor->fd, &message, MSG_NOSIGNAL);
	if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
		return ended(err);
	return sent == (ssize_t)line.length ? 0 : fail(err, E_UNAVAILABLE, "QEMU takes no command");
}

/* Returns the length of the first line, once that is whole. */
static ssize_t await_line(struct monitor *monitor, int64_t deadline, struct error *err)
{
	struct buf *input = &monitor->input;
	for (;;) {
		int64_t left_ms = deadline - clock_steady_ms();
		if (left_ms <= 0 || input->length > LINE_BYTES_MAX)
			return fail(err, E_UNAVAILABLE, "QEMU's monitor gives no answer");
		const char *text = buf_text(input);
		const char *end = memchr(text, '\n', input->length);
		if (end != NULL)
			return end + 1 - text;
		if (wait_for(monitor->fd, POLLIN, (int)left_ms, "QEMU's monitor", err) < 0)
			return -1;
		ssize_t got = read(monitor->fd, buf_reserve(input, READ_BYTES), READ_BYTES);
		if (got == 0 || (got < 0 && errno != EAGAIN))
			return ended(err);
		input->length += (size_t)MAX(got, 0);
	}
}

/* Passes over the greeting, events, and what was meant for a server that died. */
static json_t *await_reply(struct monitor *monitor, struct error *err)
{
	int64_t deadline = clock_steady_ms() + REPLY_MS;
	for (ssize_t length; (length = await_line(monitor, deadline, err)) >= 0;) {
		struct error ignored;
		json_t *message = json_parse(monitor->input.data, (size_t)length,
					     4 * (size_t)JSON_DEPTH_DEFAULT, &ignored);
		buf_consume(&monitor->input, (size_t)length);
		if (json_get_int(message, "id", 0) == monitor->last_id)
			return message;
		json_decref(message);
	}
	return NULL;
}

static int run(struct monitor *monitor, const char *name, json_t *arguments, int fd,
	       struct error *err)
{
	auto_json json_t *command = json_pack("{s:s, s:o*, s:I}", "execute", name, "arguments",
					      arguments, "id", (json_int_t)++monitor->last_id);
	if (send_command(monitor, command, fd, err) < 0)
		return -1;
	auto_json json_t *reply = await_reply(monitor, err);
	if (reply == NULL)
		return -1;
	json_decref(monitor->result);
	monitor->result = json_incref(json_object_get(reply, "return"));
	if (monitor->result != NULL)
		return 0;
	return fail(err, E_UNAVAILABLE, "QEMU refused %s: %s", name,
		    json_get_text(json_object_get(reply, "error"), "desc", "it gave no reason"));
}

int monitor_listen(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, VM_MONITOR);
	return unix_listen(path, err);
}

int monitor_open(const struct box *box, struct monitor *monitor, struct error *err)
{
	auto_free char *path = box_path_of(box, VM_MONITOR);
	/* No earlier connection has used these ids. */
	*monitor = (struct monitor){.fd = unix_connect(path, err),
				    .last_id = clock_steady_ms() * 1000};
	if (monitor->fd < 0)
		return err->code == E_NOT_FOUND ? ended(err) : -1;
	/* What is sent before the greeting may be dropped. */
	if (await_line(monitor, clock_steady_ms() + WAIT_SHORT_MS, err) < 0)
		return -1;
	return monitor_run(monitor, "qmp_capabilities", NULL, err);
}

int monitor_run(struct monitor *monitor, const char *command, json_t *arguments, struct error *err)
{
	return run(monitor, command, arguments, -1, err);
}

int monitor_give(struct monitor *monitor, int fd, const char *name, struct error *err)
{
	return run(monitor, "getfd", json_pack("{s:s}", "fdname", name), fd, err);
}

int monitor_await(struct monitor *monitor, const char *query, bool (*is_done)(const json_t *result),
		  struct error *err)
{
	int64_t deadline = clock_steady_ms() + AWAIT_MS;
	for (int pause_ms = 1;; pause_ms = MIN(2 * pause_ms, POLL_MS_MAX)) {
		if (monitor_run(monitor, query, NULL, err) < 0)
			return -1;
		if (is_done(monitor->result))
			return 0;
		if (clock_steady_ms() >= deadline)
			return fail(err, E_TIMEOUT, "QEMU did not finish copying within an hour");
		if (wait_pause(pause_ms, err) < 0)
			return -1;
	}
}

void monitor_close(struct monitor *monitor)
{
	fd_close(&monitor->fd);
	buf_free(&monitor->input);
	json_decref(monitor->result);
	monitor->result = NULL;
}
