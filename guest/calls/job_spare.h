/* The last job to finish, of the kinds that stay, while it waits for another call of its kind. */
#pragma once

#include "guest/calls/job.h"
#include "guest/children.h"
#include "guest/loop.h"

/* Takes the socket, and ends both watches. */
void job_spare_keep(const struct job_kind *kind, struct child *job, struct watch *socket);
/* Returns its socket, and has `job` watch it; or -1 if there is none of this kind. */
int job_spare_take(const struct job_kind *kind, struct child *job);
