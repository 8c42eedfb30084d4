#include "guest/serial/bridge.h"

#include "base/fd.h"
#include "base/link.h"
#include "guest/loop.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define RECORD_BYTES_MAX (128 * KIB)
#define BACKLOG_FULL (256 * KIB)

static void line_ready(struct watch *watch);
static void local_ready(struct watch *watch);

static struct watch line = {.ready = line_ready};
static struct watch local = {.fd = -1, .ready = local_ready};
static struct buf from_line;
static struct buf to_line;
static struct buf to_local;
/* Of the present connection. Records of earlier ones are dropped. */
static uint32_t number;
static void (*on_opened)(int fd);

__attribute__((noreturn)) static void end(const char *why)
{
	fprintf(stderr, "sandbar-guest: the serial line %s\n", why);
	exit(EXIT_FAILURE);
}

static void replace_local(int fd)
{
	watch_close(&local);
	buf_free(&to_local);
	local.fd = fd;
}

static void close_local(void)
{
	replace_local(-1);
	link_append(&to_line, LINK_SERIAL_CLOSE, number, NULL, 0);
}

/* Returns false if the descriptor is broken. */
static bool flush(int fd, struct buf *queue)
{
	ssize_t sent = queue->length == 0 ? 0 : write(fd, queue->data, queue->length);
	if (sent > 0)
		buf_consume(queue, (size_t)sent);
	return sent >= 0 || errno == EAGAIN;
}

static void flush_both(void)
{
	if (!flush(local.fd, &to_local))
		close_local();
	if (!flush(line.fd, &to_line))
		end("is broken");
	watch_set(&line, (to_local.length < BACKLOG_FULL ? EPOLLIN : 0) |
				 (to_line.length > 0 ? EPOLLOUT : 0));
	watch_set(&local, (to_line.length < BACKLOG_FULL ? EPOLLIN : 0) |
				  (to_local.length > 0 ? EPOLLOUT : 0));
}

static void local_ready(struct watch *watch)
{
	static uint8_t data[RECORD_BYTES_MAX];
	if (to_line.length < BACKLOG_FULL) {
		ssize_t got = read(local.fd, data, sizeof data);
		if (got > 0)
			link_append(&to_line, LINK_SERIAL_DATA, number, data, (size_t)got);
		else if (got == 0 || errno != EAGAIN)
			close_local();
	}
	flush_both();
}

static void accept_opening(uint32_t its_number)
{
	int ends[2];
	number = its_number;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0) {
		close_local();
		return;
	}
	replace_local(ends[0]);
	on_opened(ends[1]);
}

static void take_record(const struct link_frame *record)
{
	bool is_current = record->channel == number && local.fd >= 0;
	/* See bridge_nudge. The watch is set again before this turn ends. */
	if (record->type == LINK_SERIAL_CLOSE)
		watch_set(&line, 0);
	if (record->type == LINK_SERIAL_OPEN && on_opened != NULL)
		accept_opening(record->channel);
	else if (record->type != LINK_SERIAL_DATA && record->type != LINK_SERIAL_CLOSE)
		end("carries nonsense");
	else if (is_current && record->type == LINK_SERIAL_DATA)
		buf_append(&to_local, record->payload, record->length);
	else if (is_current)
		replace_local(-1);
}

static void read_line(void)
{
	ssize_t got = read(line.fd, buf_reserve(&from_line, RECORD_BYTES_MAX), RECORD_BYTES_MAX);
	if (got == 0 || (got < 0 && errno != EAGAIN))
		end("has ended");
	from_line.length += got > 0 ? (size_t)got : 0;
	struct link_frame record;
	struct error err;
	int found;
	while ((found = link_parse(from_line.data, from_line.length, RECORD_BYTES_MAX, &record,
				   &err)) > 0) {
		take_record(&record);
		buf_consume(&from_line, LINK_HEADER_SIZE + record.length);
	}
	if (found < 0)
		end("carries nonsense");
}

static void line_ready(struct watch *watch)
{
	if (to_local.length < BACKLOG_FULL)
		read_line();
	flush_both();
}

int bridge_start(int fd, void (*opened)(int fd), struct error *err)
{
	if (fd_set_nonblocking(fd) < 0)
		return fail_errno(err, "cannot use descriptor %d as a serial line", fd);
	line.fd = fd;
	on_opened = opened;
	flush_both();
	return 0;
}

void bridge_open(int fd)
{
	replace_local(fd);
	link_append(&to_line, LINK_SERIAL_OPEN, ++number, NULL, 0);
	flush_both();
}

int bridge_nudge(int fd)
{
	auto_buf struct buf record = {0};
	link_append(&record, LINK_SERIAL_CLOSE, 0, NULL, 0);
	return fd_write_all(fd, record.data, record.length);
}
