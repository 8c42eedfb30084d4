#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIME_TEXT_SIZE 32

/* Milliseconds since 1970. For records only: it can jump. */
int64_t clock_wall_ms(void);
/* Milliseconds from an arbitrary start. For deadlines. */
int64_t clock_steady_ms(void);
/* The same, but it also counts while the machine sleeps. Only Linux has it. */
int64_t clock_uptime_ms(void);
/* RFC 3339 in UTC, with milliseconds. Returns `text`. */
const char *clock_format(int64_t wall_ms, char text[TIME_TEXT_SIZE]);
/* RFC 3339, or only its date. */
bool clock_parse(const char *text, int64_t *wall_ms);
