/* Messages to the server, on standard output. box_report sends progress. */
#pragma once

#include "base/error.h"

void answer_ok(void);
void answer_error(const struct error *err);
/* Whether anyone still reads them. */
bool answer_is_awaited(void);
/* From now on, reports progress every so often, and ends all waits once the server has gone. */
void answer_keep_waiting(void);
