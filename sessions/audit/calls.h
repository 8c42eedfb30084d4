/* The events of calls. Every change is recorded, and all that a guest is asked, unless its row in
 * the table of operations says otherwise. These are for call.c and dispatch.c. */
#pragma once

#include "sessions/operation.h"

typedef void call_finish_fn(struct call *call, const struct outcome *outcome);

/* Runs `next`, now or later: a change begins only once it is sure to leave an event. */
void audit_call_begin(struct call *call, call_step *next);
/* A streamed reply is recorded as it begins, since it may never end. */
void audit_call_head(struct call *call, const json_t *head);
/* Runs `next`, now or later: a change is answered only once its events are committed. */
void audit_call_end(struct call *call, const struct outcome *outcome, call_finish_fn *next);
/* For one that is answered with an earlier attempt's result, and so has no end of its own. */
void audit_call_release(struct call *call);

/* From now on, what is consumed of the body is a process's input. */
void audit_call_takes_input(struct call *call);
void audit_call_consumed(struct call *call, const uint8_t *bytes, size_t length);
/* Consumed input that is not yet recorded. */
size_t audit_call_backlog(const struct call *call);
