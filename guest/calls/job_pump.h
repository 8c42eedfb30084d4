/* The guest's side of a job: it moves frames between the job's socket and the call. */
#pragma once

#include "guest/calls/call.h"
#include "guest/calls/job.h"

int job_start(struct call *call, const struct job_kind *kind, struct error *err);
