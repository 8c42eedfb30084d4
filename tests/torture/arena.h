/* The long-lived sandboxes, and the faults that strike them. */
#pragma once

#include "tests/torture/client.h"

#include <stdatomic.h>
#include <sys/types.h>

#define ARENAS 4
/* Of /workspace/lower and /workspace/upper in each, which hold the same random letters. */
#define LETTERS (4 * MIB)
extern char lower[LETTERS], upper[LETTERS];

enum ending {
	BY_KILL,
	BY_SUSPEND,
	ENDINGS
};

struct arena {
	const char *path;      /* of its route */
	const char *directory; /* on the host */
	bool is_spared;        /* its guest is never ended, so it may lose nothing */
	/* Odd from before the guest is ended in that way until a new one has answered. */
	atomic_uint endings[ENDINGS];
	atomic_int link_cuts_left;
	ino_t relay_socket;
};

extern struct arena arenas[ARENAS];
/* Odd from before a server is ended until it has gone. */
extern atomic_uint server_endings;

/* Only the first is spared. */
void arenas_create(struct random *random);
/* While no server runs: puts a relay in each link that has none. A new guest has none. */
void arenas_tap_links(struct random *random);
/* Few at a time, since the server waits longer after each link that did not last. */
void arenas_allow_link_cuts(void);
pid_t arena_guest(const struct arena *arena);
/* Freezes it, suspends it to disk or kills its guest, and returns once it runs again. Only one
 * thread strikes an arena. */
void arena_strike(struct arena *arena, struct client *client);

/* What may excuse a loss: an ending of the guest that overlaps the time since the mark. */
struct mark {
	const struct arena *arena;
	unsigned endings[ENDINGS];
	unsigned server_endings;
};

struct mark mark_now(const struct arena *arena);
bool ended_since(const struct mark *mark, enum ending how);
bool disturbed_since(const struct mark *mark);
bool server_ended_since(const struct mark *mark);
