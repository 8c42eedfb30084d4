/* A WebSocket attached to a process. attach.c sends to the client, and from_client.c receives. */
#pragma once

#include "base/id.h"
#include "server/exchange.h"
#include "server/http/websocket.h"

#define ATTACH_HEADER_SIZE 9
#define ATTACH_CONTROLS_MAX 8

/* A signal or a resize that is under way. */
struct control {
	struct attachment *attachment;
	struct call *call;
};

struct attachment {
	/* One of these at a time. */
	struct http_request *request;
	struct websocket *socket;

	struct caller caller;
	json_t *args;
	char sandbox_uid[ID_SIZE];
	struct call *output_call;
	json_t *screen; /* to repaint, until the socket is open */
	/* Messages other than output that were queued while the client was not reading. */
	size_t unread_notices;

	/* Input is sent one call at a time; what arrives meanwhile waits here. */
	struct buf input;
	uint64_t input_end;        /* the writer's offset after `input` */
	uint64_t input_call_start; /* and before what `input_call` carries */
	struct buf eofs;           /* the offset of each that waits, in 8 bytes */
	struct call *input_call;
	struct control controls[ATTACH_CONTROLS_MAX];
};

/* attach.c */

/* Starts a call on the attachment's process. Takes `args`, and adds to them. */
struct call *attachment_call(struct attachment *attachment, const char *operation, json_t *args,
			     const struct call_events *events, void *context);
/* Takes `members`. */
void attachment_notify(struct attachment *attachment, const char *type, json_t *members);
/* Tells the client. If only a new connection can help, it closes this one and frees the attachment.
 */
void attachment_report(struct attachment *attachment, const struct error *err);

/* from_client.c */

void attachment_receive(void *context, bool binary, const uint8_t *data, size_t length);
/* Reads from the client only while there is room for what it may send. */
void attachment_update_pause(struct attachment *attachment);
/* Lets go of input and controls. What has arrived is still delivered, if that is quick. */
void attachment_release_input(struct attachment *attachment);
