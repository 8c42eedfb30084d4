#include "guest/spare.h"

#include "base/fd.h"

void spare_dismiss(struct spare *spare)
{
	if (!spare->is_kept)
		return;
	spare->is_kept = false;
	child_dismiss(&spare->child, SIGKILL);
	fd_close(&spare->socket);
	timer_stop(&spare->expiry);
}

static void on_ended(struct child *child, const siginfo_t *status)
{
	spare_dismiss(container_of(child, struct spare, child));
}

static void on_expired(struct timer *timer)
{
	spare_dismiss(container_of(timer, struct spare, expiry));
}

void spare_keep(struct spare *spare, struct child *helper, int socket, int64_t wait_ms)
{
	spare_dismiss(spare);
	*spare = (struct spare){.is_kept = true,
				.child.ended = on_ended,
				.socket = socket,
				.expiry.fire = on_expired};
	child_move_helper(helper, &spare->child);
	timer_start(&spare->expiry, wait_ms);
}

int spare_take(struct spare *spare, struct child *helper)
{
	if (!spare->is_kept)
		return -1;
	spare->is_kept = false;
	timer_stop(&spare->expiry);
	child_move_helper(&spare->child, helper);
	return fd_take(&spare->socket);
}
