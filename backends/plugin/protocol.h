/* The server's side of the protocol in docs/backends/plugin.md. The ssh backend speaks it too, to
 * `sandbar-remote`. */
#pragma once

#include "backends/backend.h"

#define PROTOCOL_VERSION 1
/* The member that marks a line as a message, and holds its version. */
#define PROTOCOL_MARK "sandbar"

/* A program that is answering a request. */
struct provider {
	const char *name; /* for messages */
	/* Returns 1, or 0 at the end of its output. Nothing is read ahead, as the link may follow.
	 */
	int (*read_byte)(void *context, uint8_t *byte, int64_t deadline_ms, struct error *err);
	void *context;
	struct buf *errors; /* the end of its standard error */
	int patience_ms;    /* from one message to the next */
	size_t ignored;     /* bytes of lines that were no message */
};

/* Of sandbar-remote, which is beside the guest. The caller frees it. */
char *remote_program_path(const struct backend_settings *settings);

/* `snapshot` is NULL but for "save" and "stage". */
json_t *protocol_request(const struct box *box, const struct box *snapshot, const char *action,
			 json_t *options);
/* Replaces `line` with the next one, without its newline. */
int protocol_read_line(struct provider *provider, struct buf *line, int64_t deadline_ms,
		       struct error *err);
/* Reports progress until the answer comes. Only the provider's own word gives E_NOT_FOUND. */
json_t *protocol_await(const struct box *box, struct provider *provider, struct error *err);
/* Appends to `errors`, of which only the end is kept. */
void protocol_keep_errors(struct buf *errors, const void *data, size_t length);
