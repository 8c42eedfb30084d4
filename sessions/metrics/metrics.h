/* What is counted as it happens, for GET /metrics. docs/metrics.md lists it all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct call;
struct error;
struct process_status;

/* Seconds from an arbitrary start, for the durations below. */
double metrics_now(void);
/* `err` is NULL on success. */
void metrics_note_call(const struct call *call, const struct error *err);
void metrics_note_process_start(void);
/* For each commit of a process's events. */
void metrics_note_progress(const struct process_status *before, const struct process_status *after);
/* From the writer's thread. */
void metrics_note_commit(double began);
void metrics_note_egress(bool allowed);
