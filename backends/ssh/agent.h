/* A client of ssh-agent. libssh2's own blocks for as long as the agent likes. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Bytes in SSH's wire format. */
struct slice {
	const uint8_t *data;
	size_t length;
};

/* Takes a string off the front of `rest`. Returns false if it holds none. */
bool slice_take(struct slice *rest, struct slice *string);
bool slice_starts_with(struct slice slice, const char *text);

int agent_connect(struct error *err);
/* Fills `keys` with pairs of strings: a public key and its comment. */
int agent_list(int agent, struct buf *keys, struct error *err);
/* Gives the signature without its algorithm's name. */
int agent_sign(int agent, struct slice key, struct slice data, struct buf *signature,
	       struct error *err);
