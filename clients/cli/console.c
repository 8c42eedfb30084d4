#include "clients/cli/console.h"

#include "base/net/blocking.h"
#include "clients/cli/display.h"
#include "clients/cli/terminal.h"
#include "clients/cli/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#define QUEUE_BYTES_MAX MIB
#define READ_BYTES (256 * KIB)
#define DIRECT_BYTES_MAX (32 * KIB)
#define RECORD_HEADER_SIZE 5
/* In place of a descriptor: a line of our own, for standard error. */
#define NOTICE 0
/* It does nothing but end the thread's write. */
#define STOP_SIGNAL SIGURG
#define STOP_WAIT_MS 1000

/* Records of a descriptor (1 byte), a length (4 bytes) and that many bytes. */
struct batch {
	struct buf records;
	int error;
};

static struct {
	struct batch queued;
	struct batch writing; /* the thread's, while `busy` */
	bool busy;
	bool is_claimed;
	int error;
	atomic_size_t unwritten; /* without the headers and our notices */
	atomic_bool is_stopped;
} output;

static struct {
	pthread_mutex_t lock;
	bool is_at_work;
	pthread_t thread;
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
	console_input_fn *fn;
	void *context;
	bool busy;
	bool is_claimed;
	uv_poll_t poll; /* if it is claimed */
	uint8_t data[READ_BYTES];
	size_t length;
	int error;
} input;

/* Another program may have made the descriptor non-blocking. */
static bool may_try_again(int fd, short event)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1);
	return true;
}

static int write_record(int target, const uint8_t *data, size_t length)
{
	int fd = target == NOTICE ? STDERR_FILENO : target;
	while (length > 0 && !output.is_stopped) {
		ssize_t written = write(fd, data, length);
		if (written < 0 && !may_try_again(fd, POLLOUT))
			return errno;
		size_t done = (size_t)MAX(written, 0);
		data += done;
		length -= done;
		if (target != NOTICE)
			output.unwritten -= done;
	}
	return 0;
}

static void note_writer(bool is_at_work)
{
	pthread_mutex_lock(&writer.lock);
	writer.is_at_work = is_at_work;
	writer.thread = pthread_self();
	pthread_mutex_unlock(&writer.lock);
}

static void write_batch(void *context)
{
	struct batch *batch = context;
	sigset_t pipe_signal;
	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_signal, NULL);
	note_writer(true);
	while (batch->records.length > 0 && batch->error == 0) {
		const uint8_t *record = batch->records.data;
		size_t length = load_u32(record + 1);
		batch->error = write_record(record[0], record + RECORD_HEADER_SIZE, length);
		buf_consume(&batch->records, RECORD_HEADER_SIZE + length);
	}
	note_writer(false);
}

static void on_batch_written(void *context);

static void start_batch(void *context)
{
	struct batch spare = output.writing;
	output.writing = output.queued;
	output.queued = spare;
	blocking_run(write_batch, on_batch_written, &output.writing);
}

static void on_batch_written(void *context)
{
	output.error = output.writing.error;
	output.busy = output.error == 0 && output.queued.records.length > 0;
	if (output.busy)
		start_batch(NULL);
	wait_wake();
}

static void enqueue(int target, const void *data, size_t length)
{
	if (output.error != 0)
		return;
	buf_append_u8(&output.queued.records, (uint8_t)target);
	buf_append_u32(&output.queued.records, (uint32_t)length);
	buf_append(&output.queued.records, data, length);
	if (!output.busy)
		loop_defer(start_batch, NULL);
	output.busy = true;
	if (console_is_full())
		wait_wake();
}

/* A pipe that is ready takes PIPE_BUF bytes without blocking. Any failure is left for the thread
 * to find. */
static size_t write_while_ready(const uint8_t *data, size_t length)
{
	size_t done = 0;
	struct pollfd ready = {.fd = STDOUT_FILENO, .events = POLLOUT};
	while (done < length && poll(&ready, 1, 0) > 0 && ready.revents == POLLOUT) {
		ssize_t written = write(STDOUT_FILENO, data + done, MIN(length - done, PIPE_BUF));
		if (written <= 0)
			break;
		done += (size_t)written;
	}
	return done;
}

void console_write(int fd, const void *data, size_t length)
{
	if (output.is_claimed && fd == STDOUT_FILENO && !output.busy && output.error == 0 &&
	    length <= DIRECT_BYTES_MAX) {
		size_t done = write_while_ready(data, length);
		if (done == length)
			return;
		data = (const uint8_t *)data + done;
		length -= done;
	}
	output.unwritten += length;
	enqueue(fd, data, length);
}

void console_notice(const char *format, ...)
{
	char text[1024];
	va_list values;
	va_start(values, format);
	vsnprintf(text, sizeof text, format, values);
	va_end(values);
	auto_buf struct buf line = {0};
	buf_append_text(&line, terminal_is_raw() ? "\r\nsandbar: " : "sandbar: ");
	display_escape(&line, text, strlen(text));
	buf_append_text(&line, terminal_is_raw() ? "\r\n" : "\n");
	enqueue(NOTICE, line.data, line.length);
}

void console_report_gap(uint64_t from, uint64_t to)
{
	console_notice("%" PRIu64 " bytes are missing here (offsets %" PRIu64 " to %" PRIu64
		       "): the server's retention dropped them",
		       to - from, from, to);
}

static void ignore_signal(int number)
{
}

static bool interrupt_writer(void)
{
	pthread_mutex_lock(&writer.lock);
	bool is_at_work = writer.is_at_work;
	if (is_at_work)
		pthread_kill(writer.thread, STOP_SIGNAL);
	pthread_mutex_unlock(&writer.lock);
	return is_at_work;
}

/* A write that is blocked tells how far it got only when it returns. */
size_t console_stop(void)
{
	if (!output.busy)
		return output.unwritten;
	output.is_stopped = true;
	sigaction(STOP_SIGNAL, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
	for (int waited_ms = 0; waited_ms < STOP_WAIT_MS && interrupt_writer(); waited_ms++)
		uv_sleep(1);
	return output.unwritten;
}

bool console_is_full(void)
{
	return output.queued.records.length >= QUEUE_BYTES_MAX;
}

bool console_is_idle(void)
{
	return !output.busy;
}

int console_failure(struct error *err)
{
	if (output.error == 0)
		return 0;
	if (output.error == EPIPE)
		return 128 + SIGPIPE;
	errno = output.error;
	return fail_errno(err, "cannot write the output");
}

static void read_input(void *context)
{
	ssize_t got;
	do
		got = read(STDIN_FILENO, input.data, sizeof input.data);
	while (got < 0 && may_try_again(STDIN_FILENO, POLLIN));
	input.error = got < 0 ? errno : 0;
	input.length = got < 0 ? 0 : (size_t)got;
}

static void on_input_read(void *context)
{
	if (input.fn != NULL)
		input.fn(input.context, input.data, input.length, input.error);
	input.busy = false;
	wait_wake();
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
	uv_poll_stop(handle);
	read_input(NULL);
	on_input_read(NULL);
}

void console_read(console_input_fn *fn, void *context)
{
	input.fn = fn;
	input.context = context;
	if (fn == NULL || input.busy)
		return;
	input.busy = true;
	if (input.is_claimed)
		uv_poll_start(&input.poll, UV_READABLE, on_readable);
	else
		blocking_run(read_input, on_input_read, NULL);
}

static bool is_pipe_or_socket(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

void console_claim(void)
{
	signal(SIGPIPE, SIG_IGN);
	output.is_claimed = is_pipe_or_socket(STDOUT_FILENO);
	/* libuv makes it non-blocking, which is undone. */
	int flags = fcntl(STDIN_FILENO, F_GETFL);
	input.is_claimed = is_pipe_or_socket(STDIN_FILENO) &&
			   uv_poll_init(uv_default_loop(), &input.poll, STDIN_FILENO) == 0;
	if (input.is_claimed)
		fcntl(STDIN_FILENO, F_SETFL, flags);
}
