/* A sandbox whose guest is the test. It keeps the link's rules, and sends what it is told to. */
#pragma once

#include "tests/support/e2e.h"
#include "tests/support/link_peer.h"

#define PUPPET_PROCESSES_MAX 12

struct puppet_process {
	const char *id;
	uint32_t channel;
	bool is_forgotten;
	struct buf events; /* of struct link_event */
	size_t sent, acknowledged;
};

struct puppet {
	const char *path;
	int listener;
	int epoch;
	struct raw *link;
	uint64_t window, event_bytes;
	struct puppet_process processes[PUPPET_PROCESSES_MAX];
	size_t count;
};

void puppet_create(struct puppet *puppet, const char *id);
void puppet_delete(struct puppet *puppet);
/* Drops the connection, if there is one, and takes the server's next. All that is unacknowledged is
 * then to be sent again. */
void puppet_reconnect(struct puppet *puppet);
/* The same as a new boot, which holds nothing. */
void puppet_reboot(struct puppet *puppet);
/* Has the server start a process. With `is_in_doubt`, the connection breaks before that arrives. */
struct puppet_process *puppet_start(struct puppet *puppet, const char *id, bool is_in_doubt);

/* Adds an event, without sending it. */
void puppet_add(struct puppet_process *process, int kind, int64_t time_ms, const void *body,
		size_t length);
size_t puppet_unsent(const struct puppet_process *process);
void puppet_send(struct puppet *puppet, struct puppet_process *process, size_t count);
/* Sends only the beginning of the next event, so the connection must then be dropped. */
void puppet_send_torn(struct puppet *puppet, struct puppet_process *process, struct random *random);
