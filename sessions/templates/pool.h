/* A template's `warm` sandboxes, which are booted and have never been used. */
#pragma once

#include "sessions/sandbox.h"

/* Brings it in line with the template, which is NULL if it is gone. */
void pool_review(const char *name, const json_t *template);
/* Adds `warm_ready`, and `warm_error` if it cannot be filled. */
void pool_describe(const char *name, json_t *status);
size_t pools_member_count(void);
/* While they are closed, the pools are empty. */
void pools_set_closed(bool closed);
void pools_stop(void);

/* Takes one that fits these settings out of its pool, for good. The caller has one reference. */
struct sandbox *pool_take(const json_t *settings);
