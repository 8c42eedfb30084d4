/* The installation's key, which is kept in a file outside the database, and what is encrypted with
 * it. */
#pragma once

#include "base/json.h"

#define KEY_BYTES 32

/* Blocks. A missing file is made, unless something `is_sealed` with it. Failing to make it is left
 * for key_check to report, since a server must start on a full disk. */
int key_load(const char *path, bool is_sealed, struct error *err);
/* The functions below need this to pass. */
int key_check(struct error *err);

/* A key of its own for each purpose. */
void key_derive(const char *purpose, uint8_t derived[KEY_BYTES]);
/* Encrypts `value` into text that opens only with an equal `context`. The same input gives the same
 * text. The caller frees it. */
char *key_seal(const json_t *context, const char *value);
/* NULL if the key, the context or the text is not the same. The caller frees it. */
char *key_unseal(const json_t *context, const char *sealed);
