/* The test in the place of the box's guest. */
#pragma once

#include "tests/support/e2e.h"
#include "tests/support/link_peer.h"

#define WELCOME "{\"version\": 1, \"epoch\": \"pretend\"}"

struct pretender {
	struct raw *link;
	struct api_call *start; /* of the process "p" */
	uint32_t channel;
};

/* Replaces a new box's guest, and has the server greet the replacement. */
struct pretender pretend(void);
/* Also behaves well until "p" has started. */
struct pretender pretend_to_run(void);
void send_text(struct pretender *guest, int type, uint32_t channel, const char *payload);
bool send_event(struct pretender *guest, uint64_t sequence, int kind, const char *body);
