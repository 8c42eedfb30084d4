#pragma once

#include "base/id.h"
#include "base/json.h"

#define DIGEST_DIGITS 32

/* Writes `prefix` and the first 128 bits of a SHA-256, in hex. */
void digest_text(char digest[ID_SIZE], const char *prefix, const char *text);
/* The order of members does not count. */
void digest_json(char digest[ID_SIZE], const json_t *value);
