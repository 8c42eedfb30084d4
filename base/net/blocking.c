#include "base/net/blocking.h"

#include "base/memory.h"

#include <uv.h>

struct job {
	uv_async_t finished;
	uv_thread_t thread;
	loop_fn *work;
	loop_fn *done;
	void *context;
};

static void run_job(void *context)
{
	struct job *job = context;
	job->work(job->context);
	uv_async_send(&job->finished);
}

static void free_job(uv_handle_t *handle)
{
	free(container_of(handle, struct job, finished));
}

static void on_finished(uv_async_t *handle)
{
	struct job *job = container_of(handle, struct job, finished);
	uv_thread_join(&job->thread);
	uv_close((uv_handle_t *)handle, free_job);
	job->done(job->context);
}

void blocking_run(loop_fn *work, loop_fn *done, void *context)
{
	struct job *job = mem_alloc(sizeof *job);
	*job = (struct job){.work = work, .done = done, .context = context};
	if (uv_async_init(uv_default_loop(), &job->finished, on_finished) < 0 ||
	    uv_thread_create(&job->thread, run_job, job) < 0)
		abort();
}
