/* Conveniences over jansson. A getter gives its fallback for a missing key or another type. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <jansson.h>

#define auto_json __attribute__((cleanup(json_decrefp)))

const char *json_get_text(const json_t *object, const char *key, const char *fallback);
int64_t json_get_int(const json_t *object, const char *key, int64_t fallback);
bool json_get_bool(const json_t *object, const char *key);
/* Whether the member is this text. One that is missing counts as empty. */
bool json_text_is(const json_t *object, const char *key, const char *text);
bool json_array_has_text(const json_t *array, const char *text);

/* A string from any bytes; those that are not UTF-8 become U+FFFD. */
json_t *json_from_bytes(const void *bytes, size_t length);
json_t *json_from_text(const char *text);
/* The same, but null for empty text. */
json_t *json_text_or_null(const char *text);
/* Appends compact JSON, on one line. */
void json_append(struct buf *out, const json_t *value);
/* The same with each object's members in order, so that equal values give equal text. */
void json_append_sorted(struct buf *out, const json_t *value);
/* Of what json_append would add. */
size_t json_text_length(const json_t *value);
/* Parses an object or array nested at most `depth_max` deep. Its strings may hold NULs. */
json_t *json_parse(const void *text, size_t length, size_t depth_max, struct error *err);
#define JSON_DEPTH_DEFAULT 64

/* For a line that is not JSON, `message` is NULL and `err` says why. */
typedef int json_line_fn(void *context, json_t *message, struct error *err);
/* Takes each whole line out of `text`, until `on_line` fails. */
int json_take_lines(struct buf *text, json_line_fn *on_line, void *context, struct error *err);

struct json_shape {
	size_t depth;
	size_t values; /* an empty array or object counts twice */
};

/* A quick look at text that need not be valid, to learn what parsing it would cost. */
struct json_shape json_measure(const void *json, size_t length);

/* {"code", "message", "offset"?}, and back. */
json_t *json_from_error(const struct error *err);
int json_to_error(const json_t *object, struct error *err);
