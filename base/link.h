/* The framing of the link between the server and a guest. docs/link.md is the specification. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"

#define LINK_VERSION 1

#define LINK_HEADER_SIZE 9
#define LINK_EVENT_HEADER_SIZE 17
/* The longest payload that each side may send. */
#define LINK_SERVER_PAYLOAD_MAX (32 * MIB)
#define LINK_GUEST_PAYLOAD_MAX (1 * MIB)
/* The most bytes of output in one event, and of a body in one DATA frame. */
#define LINK_DATA_MAX (64 * KIB)
/* How far past the window the guest may run, so that it need not split what it has spooled. */
#define LINK_WINDOW_SLACK (256 * KIB)
/* The DATA bytes that each side of a call may send before its first CREDIT. */
#define LINK_CALL_CREDIT (512 * KIB)
/* All of a shell session's state, as JSON. */
#define LINK_SESSION_STATE_MAX MIB
/* The entries of it that say where the session is. */
#define LINK_DIRECTORY_KEYS "cwd", "dirs", "variable:OLDPWD"
#define LINK_CALLS_MAX 1024
#define LINK_PROCESSES_MAX 65536
/* Inside a sandbox: the proxy's port, and the directory of the files that point programs at it. */
#define LINK_PROXY_PORT 3128
#define LINK_PRESETS "/dev/shm/.sandbar"
/* The reason in the EXITED of a process that STOP has killed. */
#define LINK_REASON_STOPPED "sandbox_stopped"

enum link_type {
	/* From the server. */
	LINK_HELLO = 1,
	LINK_START = 2,
	LINK_WINDOW = 3,
	LINK_ACK = 4,
	LINK_CALL = 5,
	LINK_EOF = 6, /* in a tunnel, from either */
	LINK_CANCEL = 7,
	LINK_FORGET = 8,
	LINK_STOP = 9,
	/* From the guest. */
	LINK_WELCOME = 32,
	LINK_HOLDING = 33,
	LINK_READY = 34,
	LINK_EVENT = 35,
	LINK_HEAD = 36,
	LINK_RESULT = 37,
	/* From either. */
	LINK_DATA = 64,
	LINK_CREDIT = 65,
	/* Records on a serial line, which carries the frames above. */
	LINK_SERIAL_OPEN = 96,
	LINK_SERIAL_DATA = 97,
	LINK_SERIAL_CLOSE = 98,
};

enum link_event_kind {
	EVENT_STDOUT = 1,
	EVENT_STDERR = 2,
	EVENT_STARTED = 3,
	EVENT_RESIZED = 4,
	EVENT_SESSION = 5,
	EVENT_EXITED = 6,
	EVENT_CLOSED = 7,
	EVENT_FINISHED = 8,
};

struct link_frame {
	uint8_t type;
	uint32_t channel;
	const uint8_t *payload;
	size_t length;
};

struct link_event {
	uint64_t sequence;
	uint8_t kind;
	int64_t time_ms;
	const uint8_t *body;
	size_t length;
};

void link_append_header(struct buf *out, enum link_type type, uint32_t channel, size_t length);
void link_append(struct buf *out, enum link_type type, uint32_t channel, const void *payload,
		 size_t length);
void link_append_json(struct buf *out, enum link_type type, uint32_t channel,
		      const json_t *payload);
void link_append_event(struct buf *out, uint32_t channel, const struct link_event *event);

/* Reads the frame at the start of `data`; its payload points into `data`. Returns 1, or 0 if more
 * bytes are needed, or -1 if the payload is longer than `payload_max`. */
int link_parse(const uint8_t *data, size_t length, size_t payload_max, struct link_frame *frame,
	       struct error *err);
int link_parse_event(const struct link_frame *frame, struct link_event *event, struct error *err);
