#include "guest/calls/job_spare.h"

#include "base/fd.h"

/* Long enough for an agent's next turn. An idle sandbox should not hold its memory. */
#define SPARE_MS 30000

static void on_ended(struct child *child, const siginfo_t *status);
static void on_expired(struct timer *timer);

static struct child spare = {.ended = on_ended};
static const struct job_kind *spare_kind;
static int spare_socket = -1;
static struct timer expiry = {.fire = on_expired};

static void clear(void)
{
	child_dismiss(&spare, SIGKILL);
	fd_close(&spare_socket);
	timer_stop(&expiry);
}

static void on_ended(struct child *child, const siginfo_t *status)
{
	clear();
}

static void on_expired(struct timer *timer)
{
	clear();
}

void job_spare_keep(const struct job_kind *kind, struct child *job, struct watch *socket)
{
	if (job->pid == 0)
		return; /* it has been killed since it answered */
	clear();
	watch_set(socket, 0);
	spare_socket = fd_take(&socket->fd);
	spare_kind = kind;
	child_move_helper(job, &spare);
	timer_start(&expiry, SPARE_MS);
}

int job_spare_take(const struct job_kind *kind, struct child *job)
{
	if (spare_socket < 0 || spare_kind != kind)
		return -1;
	timer_stop(&expiry);
	child_move_helper(&spare, job);
	return fd_take(&spare_socket);
}
