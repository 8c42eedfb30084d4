/* Stands in for the user's terminal. */
#pragma once

#include "base/buf.h"

/* From now on, appends what is printed on standard output and standard error. */
void terminal_capture(struct buf *shown);
/* Ends that, and checks that no control character but a tab or a line's end was shown. */
void terminal_release(void);
