/* The file methods. Each is a job, in a file of its own. */
#pragma once

#include "guest/calls/job.h"

job_fn file_read;
job_fn file_write;
