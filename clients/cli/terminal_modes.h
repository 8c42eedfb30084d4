/* What a process's output has switched on in the user's terminal, so that it can be switched off
 * when we leave in the middle of, say, an editor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call with all that goes to the terminal. */
void terminal_modes_follow(const uint8_t *output, size_t length);
bool terminal_is_on_alternate_screen(void);
/* Writes to standard output. Async-signal-safe. */
void terminal_modes_reset(void);
