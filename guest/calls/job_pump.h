/* The guest's side of a job: it moves frames between the job's socket and the call. */
#pragma once

#include "guest/calls/call.h"
#include "guest/calls/job.h"

int job_start(struct call *call, job_fn *run, bool changes_files, struct error *err);
