/* How a command waits for the event loop, and what interrupts it. */
#pragma once

#include <stdbool.h>

/* Runs the loop until wait_wake or an interrupt. Call it in a loop that checks your condition. */
void wait_for_wake(void);
void wait_wake(void);

/* From now on SIGINT, SIGTERM and SIGHUP are interrupts, and no longer end the program. One that
 * we were started to ignore stays ignored. */
void interrupts_catch(void);
/* The last signal, until it is cleared; else 0. */
int interrupt_pending(void);
void interrupt_clear(void);
/* Whether every wait should be given up: after SIGHUP, or a second SIGINT. */
bool interrupts_insist(void);
/* Allows waiting again, for cleaning up, until the next such signal. */
void interrupts_relent(void);
