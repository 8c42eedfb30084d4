/* Writing the files that a virtual machine boots from. */
#pragma once

#include "backends/backend.h"

bool box_has(const struct box *box, const char *name);
/* Replaces it with one that anybody who can reach it may read. */
int file_write(const char *path, const struct buf *content, struct error *err);
/* Renames it, so that after a power loss too the new name is of all of it or of nothing. */
int file_publish(const char *from, const char *to, mode_t mode, struct error *err);
