/* Speaks to a sandbox's guest in the server's place. The server must be stopped. */
#pragma once

#include "base/link.h"
#include "tests/support/e2e.h"

/* Far from the channels that the server has given to processes. */
enum {
	FIRST = 1000000,
	SECOND,
	THIRD
};

struct raw *guest_connect(void);
struct raw *guest_greet(void);
bool guest_send_bytes(struct raw *link, int type, uint32_t channel, const void *data,
		      size_t length);
bool guest_send_text(struct raw *link, int type, uint32_t channel, const char *payload);
/* Skips to the next frame of this type, which must be on this channel. */
const char *guest_receive(struct raw *link, enum link_type type, uint32_t channel);
void guest_open_call(struct raw *link, uint32_t channel, const json_t *request, const char *body);
void guest_whole_call(struct raw *link, uint32_t channel, const json_t *request, const char *body);
