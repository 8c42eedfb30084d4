/* Running a backend's actions from the loop. */
#pragma once

#include "backends/backend.h"

enum backend_task {
	TASK_PROBE,
	TASK_BOOT,
	TASK_CONNECT,
	TASK_STOP,
	TASK_DESTROY,
	TASK_TIGHTEN,
	TASK_HIBERNATE,
	TASK_WAKE,
	TASK_SAVE,
	TASK_STAGE,
	TASK_COMMIT,
	TASK_DISCARD, /* its box is the snapshot */
};

/* `err` is NULL on success. After TASK_CONNECT it takes `fd`, which is the link. */
typedef void backend_done_fn(void *context, int fd, const struct error *err);

/* Returns at once, and calls `done` later, from the loop. The box must last until then. */
void backend_run(const struct backend *backend, enum backend_task task, const struct box *box,
		 backend_done_fn *done, void *context);
/* The same for TASK_SAVE and TASK_STAGE. */
void backend_run_with(const struct backend *backend, enum backend_task task, const struct box *box,
		      const struct box *snapshot, backend_done_fn *done, void *context);
