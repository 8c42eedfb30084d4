/* The server's database, from outside. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Runs one statement, and returns the first column of its first row, or 0. */
int64_t journal_query(const char *statement);
/* Of the database and its write-ahead log. */
size_t journal_size(void);
