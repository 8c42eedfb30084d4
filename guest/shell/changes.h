/* What a command changed in its shell. */
#pragma once

#include "base/json.h"

/* Sets in `changes` each entry that differs. One that would break later commands is left out, and
 * `warning` is told. */
void changes_find(json_t *before, json_t *after, json_t *changes, struct buf *warning);
/* Adds a sentence, unless the warning is long already. */
void warning_add(struct buf *warning, const char *format, ...) PRINTF(2, 3);
