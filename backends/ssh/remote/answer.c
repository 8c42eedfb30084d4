#include "backends/ssh/remote/answer.h"

#include "backends/plugin/protocol.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define REMIND_EVERY_MS 10000

/* Takes `value`. The first newline ends whatever a start-up file has printed. */
static void send_message(const char *kind, json_t *value)
{
	auto_json json_t *message =
		json_pack("{s:i, s:o}", PROTOCOL_MARK, PROTOCOL_VERSION, kind, value);
	auto_buf struct buf line = {0};
	buf_append_u8(&line, '\n');
	json_append(&line, message);
	buf_append_u8(&line, '\n');
	fd_write_all(STDOUT_FILENO, line.data, line.length);
}

void answer_ok(void)
{
	send_message("ok", json_true());
}

void answer_error(const struct error *err)
{
	send_message("error", json_from_error(err));
}

void box_report(const struct box *box, const char *format, ...)
{
	char text[BOX_PROGRESS_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	send_message("progress", json_from_text(text));
}

bool answer_is_awaited(void)
{
	return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) <= 0;
}

static void *remind(void *unused)
{
	while (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, REMIND_EVERY_MS) <= 0)
		send_message("progress", json_string("waiting for the disk"));
	waits_end();
	return NULL;
}

void answer_keep_waiting(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, remind, NULL) == 0)
		pthread_detach(thread);
}
