/* The few modules that a virtual machine needs to reach its disk and its link. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Makes a cpio archive of those that the kernel does not have built in, from its `directory` of
 * modules. They are uncompressed, and their names sort in the order in which they load. */
int modules_pack(const char *directory, struct buf *archive, struct error *err);
