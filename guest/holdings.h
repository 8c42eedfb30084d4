#pragma once

#include "guest/calls/job.h"

/* The method "holdings": what the sandbox has that may keep an engine from saving its memory. */
job_fn holdings_list;
