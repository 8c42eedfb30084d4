/* Calling the test's server with libcurl. Each reply is checked against the OpenAPI document. */
#pragma once

#include "tests/support/scratch.h"

struct api_request {
	const char *method;
	const char *path;           /* with its query, sent as it is */
	const char *const *headers; /* LIST("Accept: text/event-stream") */
	const json_t *json;         /* the body, */
	const void *body;           /* or else these bytes */
	size_t body_length;         /* 0: `body` is text */
	bool no_token;
	bool may_break; /* a transport error sets `broken` rather than failing the test */
};

struct reply {
	int status;
	bool broken;
	struct buf headers;
	struct buf body;
	const char *text; /* the body */
	json_t *json;     /* NULL unless the body is JSON */
};

/* api("PUT", path, .body = "abc", .headers = LIST("Idempotency-Key: k")) */
#define api(...) api_finish(api_begin(__VA_ARGS__))
struct reply *api_get(const char *path_format, ...) PRINTF(1, 2);
struct reply *api_delete(const char *path_format, ...) PRINTF(1, 2);
/* api_post(BOX "/processes", "{s:s}", "command", "true") */
#define api_post(path, ...) api("POST", path, .json = pack(__VA_ARGS__))
/* Like json_pack. */
json_t *pack(const char *format, ...);

/* The same in two steps, so that several requests can be under way. */
struct api_call;
#define api_begin(verb, target, ...)                                                               \
	api_begin_with(&(struct api_request){.method = (verb), .path = (target), __VA_ARGS__})
struct api_call *api_begin_with(const struct api_request *request);
struct reply *api_finish(struct api_call *call);

/* NULL if there is none. */
const char *reply_header(const struct reply *reply, const char *name);

/* A member of the reply's JSON, by a path such as "error.code" or "items.0.id". json_of gives NULL
 * if there is none; the others fail the test unless it is there with their type. */
json_t *json_of(const struct reply *reply, const char *path);
const char *text_of(const struct reply *reply, const char *path);
int64_t int_of(const struct reply *reply, const char *path);
bool bool_of(const struct reply *reply, const char *path);

/* These give `reply` back. assert_error also wants `mention` in the message. */
#define assert_status(reply, status) check_status(HERE, reply, status)
#define assert_error(reply, status, code, mention) check_error(HERE, reply, status, code, mention)
struct reply *check_status(const char *place, struct reply *reply, int status);
struct reply *check_error(const char *place, struct reply *reply, int status, const char *code,
			  const char *mention);
