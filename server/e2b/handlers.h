/* The first step of each route, and what the routes share. A step gets the request's message. */
#pragma once

#include "server/e2b/errand.h"

#define E2B_HOME "/home/user"

errand_step e2b_create, e2b_connect, e2b_pause, e2b_set_timeout, e2b_kill, e2b_health;
errand_step e2b_get_info, e2b_list;

errand_step e2b_start, e2b_follow;
errand_step e2b_list_processes, e2b_send_input, e2b_stream_input, e2b_close_stdin, e2b_send_signal,
	e2b_resize;

errand_step e2b_stat, e2b_list_directory, e2b_make_directory, e2b_move, e2b_remove;
errand_step e2b_download, e2b_upload;
errand_step e2b_watch, e2b_create_watcher, e2b_get_watcher_events, e2b_remove_watcher;

/* Sandboxes. One that was made through this API has this label: "kill" or "pause". */
#define ON_TIMEOUT_LABEL "e2b.on_timeout"
#define TIMEOUT_DEFAULT_S 300

/* NULL without the label. */
const char *e2b_on_timeout(const json_t *sandbox);
bool e2b_has_ended(const json_t *sandbox);
bool e2b_is_paused(const json_t *sandbox);
json_t *e2b_describe_sandbox(const json_t *sandbox);
/* The message's `timeout` as a ttl_s, `fallback` if it has none, or -1. */
int64_t e2b_read_timeout(const json_t *message, int64_t fallback, struct error *err);
/* Answers a create or a connect. It replaces errand->sandbox. */
void e2b_hand_over(struct errand *errand, json_t *sandbox, bool started);

/* Processes */

json_t *e2b_pid(const json_t *process);
/* {rows, cols}, from a PTY message. */
json_t *e2b_terminal_size(const json_t *pty);
/* Sets errand->process from a message's selector, and gives it to `next`. */
void e2b_find_process(struct errand *errand, const json_t *message, errand_step *next);

/* Files */

/* An absolute path. Relative ones, "~" and NULL start at E2B_HOME. */
json_t *e2b_path(const json_t *path);
/* The last part of a FileInfo's path. */
const char *e2b_file_name(const json_t *info);
