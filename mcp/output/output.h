/* The steps that the process tools share: reading a log, scanning it and showing it. They keep a
 * `struct output` as the job's state. */
#pragma once

#include "mcp/job.h"
#include "mcp/text/pattern.h"

/* Keeps a result near 10 KB, which every harness passes on whole. */
#define OUTPUT_BYTES_MAX 9500
#define OUTPUT_WAIT_MS 30000
/* For a process that is likely to be waiting for us. */
#define OUTPUT_INTERACTIVE_WAIT_MS 1000

/* Bytes of the log with no gap among them. */
struct window {
	int64_t start;
	struct buf bytes;
	int64_t wanted_end;
	bool keeps_end; /* at a gap, keep what follows it instead of what precedes it */
};

struct scan {
	struct pattern *pattern;
	bool follows;     /* wait for more output, and stop at the first match */
	int64_t next;     /* where the first line not yet settled starts */
	struct buf found; /* a line for each match: its offset, then its text */
	size_t matches;
	bool may_grow;       /* more may yet be added to the window's last line */
	bool reached_end;    /* of a log to which nothing more will be added */
	int64_t backlog_end; /* the log's length when the scan began */
	int64_t began_ms;
	int64_t wait_ms;
	struct error err;
	job_fn *then;
};

struct output {
	json_t *process; /* as last seen */
	enum {
		VIEW_LOG,
		VIEW_SCREEN,
		VIEW_SCREEN_WHILE_RUNNING, /* on a terminal; otherwise the log */
	} view;
	json_t *screen;
	json_t *setting;     /* that shell starts it in: uid, env, and the session's directory */
	struct buf input;    /* that send_input writes */
	bool skips_unseen;   /* the model may not have seen what lies before `from` */
	int64_t deadline_ms; /* of read_output's wait for what the process started */
	int64_t from;        /* the range to show */
	int64_t to;
	struct window window;
	struct scan scan;
	struct buf body;  /* the output as shown so far, */
	int64_t body_end; /* which accounts for the log up to here */
};

/* output.c */

struct output *output_new(struct job *job);
/* Adds the process's id to `args`, and returns them. */
json_t *output_args(const struct output *output, json_t *args);
void output_set_process(struct output *output, json_t *process);
int64_t output_length(const struct output *output);
/* The first offset from here on that retention has not dropped. */
int64_t output_skip_gap(const struct output *output, int64_t offset);
/* Fills the window from a range. */
void output_read(struct job *job, int64_t from, int64_t to, bool keeps_end, job_fn *then);
int64_t window_end(const struct window *window);
/* Waits until the log has a byte at `offset`, or closes. */
void output_await_more(struct job *job, int64_t offset, int64_t timeout_ms, job_fn *then);

/* watch.c. Those that return false have failed the job. */

/* Compiles the tool's `until` or `search`, if it has one. */
bool output_take_pattern(struct job *job);
/* Makes the job's state, takes its pattern and fetches its `process`. */
void output_find_process(struct job *job, job_fn *then);
/* Sets `from` by the tool's `offset` in a log of this length. */
bool output_take_offset(struct job *job, int64_t length, int64_t fallback);
/* Waits as the arguments say, and finishes the job with the view. */
void output_watch(struct job *job, int64_t default_wait_ms);

/* screen.c. These finish the job. */

void output_show_screen(struct job *job);
/* First waits until a row matches scan.pattern. */
void output_await_screen(struct job *job, int64_t wait_ms);

/* scan.c */

/* Matches scan.pattern against the cleaned lines after `from`, until there are enough matches. It
 * gives what the log already holds up to 25 s, and what comes later until `wait_ms` have passed. */
void output_scan(struct job *job, int64_t wait_ms, job_fn *then);

/* show.c */

bool process_is_running(const json_t *process);
/* One sentence, such as "Exit code 0." */
void process_describe(struct buf *out, const json_t *process);
/* One line: "$ " and the start of its command. */
void process_append_command(struct buf *out, const json_t *process);
/* Takes `more`: the arguments beside the process and the offset. */
void output_suggest_read(const struct job *job, struct buf *out, int64_t offset, json_t *more);
/* Finishes the job with the process's status, the job's text, `heading` and the body. */
void output_finish(struct job *job, const char *heading);
/* These finish the job with the process's status, then the job's text, then the log after `from`
 * (a page of it, if the tool has a `limit`) or what the scan found. */
void output_show(struct job *job);
void output_show_matches(struct job *job);
