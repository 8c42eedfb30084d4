/* The file methods. Each is a job, in a file named after it. */
#pragma once

#include "guest/calls/job.h"

job_fn file_stat;
job_fn file_list;
job_fn file_glob;
job_fn file_grep;
job_fn file_watch;
job_fn file_read;
job_fn file_write;
job_fn file_edit;
job_fn file_mkdir;
job_fn file_move;
job_fn file_delete;
job_fn archive_read;
job_fn archive_write;
