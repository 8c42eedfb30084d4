/* Where keepers come from. Forking one costs about as much as starting a small program, so the last
 * one to finish is kept for a while, for the next process. */
#pragma once

#include "guest/children.h"
#include "guest/processes/keeper_main.h"

/* Gives the work to a keeper, which `self` then watches. Returns the socket that its reports come
 * on, which does not block. The descriptors stay the caller's. */
int keeper_pool_assign(struct child *self, const json_t *request, const int fds[KEEPER_FDS],
		       struct error *err);
/* For one that has reported that it is alone. Takes `socket`, and ends the watch. */
void keeper_pool_return(struct child *self, int socket);
void keeper_pool_clear(void);
/* Forks a spare in the loop's next turn, for a command that is likely to come. */
void keeper_pool_prepare(void);
