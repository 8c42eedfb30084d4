/* The processes that the guest holds, from START until FINISHED is acknowledged. */
#pragma once

#include "guest/calls/call.h"

/* These two fail only for a frame that breaks the link's rules. A process that cannot be started
 * says so in its events. */
int process_start(uint32_t channel, json_t *request, struct error *err);
int process_acknowledge(uint32_t channel, uint64_t sequence, struct error *err);
/* Sends HOLDING for each. */
void processes_announce(void);
/* Kills them all, and any that start later. Their events go on to the end. */
void processes_stop(void);

bool processes_are_starting(void);
/* Whether any has not finished. */
bool processes_are_running(void);
/* Makes events of all that their pipes and terminals hold. */
void processes_drain(void);
void processes_pause_timeouts(void);
void processes_resume_timeouts(void);

/* Methods. */
int process_signal(struct call *call, struct error *err);
int process_resize(struct call *call, struct error *err);
int process_input(struct call *call, struct error *err);
