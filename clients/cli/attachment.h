/* A connection to a process that outlasts its WebSockets: it attaches again by itself, so that each
 * byte of output arrives once, and each byte of input is written once. */
#pragma once

#include "clients/cli/api.h"
#include "clients/cli/terminal.h"

struct attachment;

/* An offset that asks for a terminal's present screen, and the log from there. */
#define OFFSET_REPAINT INT64_MIN

/* The owner may not close the attachment from these. */
struct attachment_events {
	/* `fd` is 1 or 2, and `offset` that of the first byte in the log. */
	void (*output)(void *context, int fd, uint64_t offset, const uint8_t *data, size_t length);
	/* With OFFSET_REPAINT, before any output. */
	void (*repaint)(void *context, const char *data, size_t length);
	void (*gap)(void *context, uint64_t from, uint64_t to);
	/* It has exited or is lost, and its output up to then has arrived. It may be repeated. */
	void (*exited)(void *context, const json_t *process);
	/* Optional: the server has been away for a while, or is back after that. */
	void (*away)(void *context, bool away);
	/* The last event: the log has closed, or `err` says why we cannot go on. */
	void (*ended)(void *context, const struct error *err);
};

/* A negative offset counts from the log's end. `writer` is NULL to send no input; what the sandbox
 * already has under that name is skipped. An acknowledgement of input calls wait_wake. */
struct attachment *attachment_open(struct endpoint *endpoint, const struct process_address *address,
				   int64_t offset, const char *writer,
				   const struct attachment_events *events, void *context);
void attachment_close(struct attachment *attachment);
void attachment_set_reading(struct attachment *attachment, bool reading);
/* Of the next byte of output. It is negative until the server has resolved a negative one. */
int64_t attachment_offset(const struct attachment *attachment);

void attachment_write(struct attachment *attachment, const void *data, size_t length);
void attachment_end_input(struct attachment *attachment);
/* Input that is kept until the sandbox has it. The owner bounds it. */
size_t attachment_backlog(const struct attachment *attachment);
/* False once the input has ended, or the process has stopped taking it. */
bool attachment_takes_input(const struct attachment *attachment);
void attachment_resize(struct attachment *attachment, struct terminal_size size);
