/* How much freed memory the server keeps. Buffers for output come and go all the time, and mapping
 * each afresh costs more than filling it. So a busy server keeps them, and a quiet one does not. */
#pragma once

void heap_start(void);
void heap_stop(void);
