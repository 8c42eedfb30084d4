/* The part of the user's git settings that goes into a sandbox: a fixed list of keys, none of which
 * holds a credential or names a program. */
#pragma once

#include "base/buf.h"

/* From the output of `git config -z --list`, appends each key and then its value as names. */
void git_config_filter(const struct buf *settings, struct buf *pairs);
