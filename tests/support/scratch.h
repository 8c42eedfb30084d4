/* Memory that lasts until the test ends, and checks on text and bytes. */
#pragma once

#include "base/json.h"

#include <criterion/criterion.h>
#include <string.h>

/* Zeroed. */
void *scratch_alloc(size_t size) __attribute__((returns_nonnull));
/* Takes the reference. Safe with NULL. */
json_t *scratch_json(json_t *value);
const char *text(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
/* `count` copies of `part`. */
const char *text_repeat(const char *part, size_t count);
const char *text_of_json(const json_t *value);

/* Whole files. One that cannot be read is empty. */
struct buf *file_content(const char *path);
const char *file_text(const char *path);
void file_create(const char *path, const void *data, size_t length);

/* A list of strings that ends with NULL. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Inside helpers and checks, the caller's place in the source. */
#define STRING_OF(token) #token
#define LINE_TEXT(line) STRING_OF(line)
#define HERE __FILE__ ":" LINE_TEXT(__LINE__)

#define assert_text(actual, expected) check_text(HERE, actual, expected)
#define assert_contains(whole, part) check_contains(HERE, whole, part)
#define assert_number(actual, expected) check_number(HERE, (int64_t)(actual), (int64_t)(expected))
/* `actual` is a struct buf *. */
#define assert_bytes(actual, data, length) check_bytes(HERE, actual, data, length)

void check_text(const char *place, const char *actual, const char *expected);
void check_contains(const char *place, const char *whole, const char *part);
void check_number(const char *place, int64_t actual, int64_t expected);
void check_bytes(const char *place, const struct buf *actual, const void *data, size_t length);

/* Like cr_assert with its optional message, but free when it holds, so it suits loops. */
#define require(condition, ...)                                                                    \
	((condition) ? (void)0 : fail_test(HERE ": not true: " #condition, " " __VA_ARGS__))
void fail_test(const char *place, const char *format, ...) PRINTF(2, 3) __attribute__((noreturn));
