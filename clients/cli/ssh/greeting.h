/* The relay's first line. What a shell's start-up files print comes before it, and is skipped. */
#pragma once

#include "base/json.h"

/* Prints it, with an object that has a member "error" if the relay cannot serve. */
int greeting_send(const json_t *content, struct error *err);
/* Takes the relay's output up to the end of a line. Returns 1 and sets *content if that line was
 * the greeting, 0 if it was not, or -1 if the greeting is an error or from another release. */
int greeting_parse(const struct buf *line, json_t **content, struct error *err);
