#pragma once

#include "guest/calls/job.h"

/* The method "usage": the workload's processes, memory and CPU time, and the workspace's size. */
job_fn usage_measure;
