/* Reads what a shell printed of its state. docs/link.md lists the entries of a state. */
#pragma once

#include "base/json.h"

#define STATE_CWD "cwd"
#define STATE_DIRS "dirs"
#define STATE_UMASK "umask"
#define STATE_VARIABLE "variable:"
#define STATE_FUNCTION "function:"
#define STATE_ALIAS "alias:"
#define STATE_OPTION "option:"
#define STATE_SHOPT "shopt:"

/* The entries that a session carries, or NULL if the dump is not whole. */
json_t *dump_parse(struct buf *dump);
/* What follows `kind` in an entry's key, or NULL if the entry is of another kind. */
const char *state_name(const char *key, const char *kind);
bool state_is_exported(const char *key, const char *text);
