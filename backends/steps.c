#include "backends/steps.h"

#include "base/net/loop.h"

#include <uv.h>

#define AWAIT_SECONDS 30

struct wait {
	uv_poll_t poll;
	struct timer *deadline;
	struct steps *steps;
};

static void advance(void *context);

static void free_wait(uv_handle_t *handle)
{
	free(container_of(handle, struct wait, poll));
}

static void end_wait(struct wait *wait)
{
	timer_free(wait->deadline);
	uv_close((uv_handle_t *)&wait->poll, free_wait);
	wait->steps->awaited_fd = -1;
	advance(wait->steps);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
	end_wait(container_of(poll, struct wait, poll));
}

static void on_deadline(void *context)
{
	struct wait *wait = context;
	fail(&wait->steps->error, E_UNAVAILABLE, "waited %d seconds in vain for %s", AWAIT_SECONDS,
	     wait->steps->awaited_event);
	end_wait(wait);
}

static void begin_wait(struct steps *steps)
{
	struct wait *wait = mem_alloc(sizeof *wait);
	int status = uv_poll_init(uv_default_loop(), &wait->poll, steps->awaited_fd);
	if (status < 0) {
		free(wait);
		fail(&steps->error, E_UNAVAILABLE, "cannot wait for %s: %s", steps->awaited_event,
		     uv_strerror(status));
		advance(steps);
		return;
	}
	wait->steps = steps;
	wait->deadline = timer_new(on_deadline, wait);
	timer_start(wait->deadline, AWAIT_SECONDS * 1000);
	uv_poll_start(&wait->poll, UV_READABLE, on_readable);
}

static void work(void *context)
{
	struct steps *steps = context;
	while (*steps->next != NULL && steps->awaited_fd < 0) {
		struct error err;
		int outcome = (*steps->next)(steps, &err);
		if (outcome == STEP_FAILED)
			steps->error = err;
		if (outcome != STEP_DONE)
			return;
		steps->next++;
	}
}

static void advance(void *context)
{
	struct steps *steps = context;
	if (steps->error.code != E_NONE)
		steps->finished(steps, &steps->error);
	else if (steps->awaited_fd >= 0)
		begin_wait(steps);
	else if (*steps->next == NULL)
		steps->finished(steps, NULL);
	else
		loop_offload(work, advance, steps);
}

void steps_run(struct steps *steps, step_fn *const *list, steps_finished_fn *finished)
{
	*steps = (struct steps){.next = list, .finished = finished, .awaited_fd = -1};
	loop_offload(work, advance, steps);
}

void steps_await(struct steps *steps, int fd, const char *event)
{
	steps->awaited_fd = fd;
	steps->awaited_event = event;
}
