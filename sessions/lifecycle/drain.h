/* Waiting for a stopping sandbox's guest to deliver all that it holds. */
#pragma once

struct sandbox;

/* Calls `done` from the loop once the journal has the end of every process, or the guest has been
 * silent, or has taken too long. */
struct drain *drain_start(struct sandbox *sandbox, void (*done)(struct sandbox *sandbox));
/* Safe with NULL, and from `done`. */
void drain_free(struct drain *drain);
