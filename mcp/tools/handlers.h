/* The first step of each tool. */
#pragma once

#include "mcp/job.h"

job_fn tool_shell, tool_read_output, tool_send_input, tool_screen, tool_kill, tool_list_processes;
job_fn tool_read_file, tool_write_file, tool_edit_file, tool_list_dir, tool_glob, tool_grep;
job_fn tool_checkpoint, tool_rollback;
job_fn tool_list_sandboxes, tool_create_sandbox, tool_delete_sandbox;

bool sandbox_has_expired(const json_t *sandbox);
/* Ends the job, saying what is left of its sandbox and how to go on. */
void job_fail_expired(struct job *job);
