/* A helper that has done its work and waits a while for more, since forking another would take
 * longer than the work. */
#pragma once

#include "guest/children.h"
#include "guest/loop.h"

/* A zeroed one is empty. */
struct spare {
	bool is_kept;
	struct child child;
	int socket;
	struct timer expiry;
};

/* In place of any that it had. Takes `socket`, and the watch over `helper`. */
void spare_keep(struct spare *spare, struct child *helper, int socket, int64_t wait_ms);
/* Returns its socket, and has `helper` watch it; or -1 if there is none. */
int spare_take(struct spare *spare, struct child *helper);
void spare_dismiss(struct spare *spare);
