/* HTTP for one thread, through the bad network. Unlike tests/support/api.h, it keeps no memory. */
#pragma once

#include "base/json.h"
#include "tests/torture/chance.h"
#include "tests/torture/verdict.h"

#define PATH_SIZE 256

struct answer {
	bool broken;
	bool has_head;
	int status;
	int64_t offset; /* Sandbar-Offset */
	struct buf body;
	json_t *json; /* NULL unless the body is JSON */
	int attempts;
};

/* Start one with only `random`. */
struct client {
	struct random random;
	void *curl;
	struct http2 *http2;
	struct answer answer; /* the latest */
};

struct request {
	const char *method;
	const char *path;
	const json_t *json;
	const void *body;
	size_t length;
	const char *key; /* Idempotency-Key */
	const char *headers[2];
	long leave_after_ms;
	/* Consumes what it can of a 200's body so far. False leaves, which counts as broken. */
	bool (*take)(struct answer *answer, void *context);
	void *context;
};

#define REQUEST(verb, target, ...)                                                                 \
	(struct request)                                                                           \
	{                                                                                          \
		.method = (verb), .path = (target), __VA_ARGS__                                    \
	}

/* Where all clients connect. */
extern struct door {
	int port;
	const char *token;
} door;

/* Frees all that it holds. It can still be used, and connects again. */
void client_hang_up(struct client *client);

/* One attempt. */
#define client_try(client, ...) client_try_with(client, &REQUEST(__VA_ARGS__))
struct answer *client_try_with(struct client *client, const struct request *request);
/* Repeats it until there is an answer other than 503. */
#define client_call(client, ...) client_call_with(client, &REQUEST(__VA_ARGS__))
struct answer *client_call_with(struct client *client, const struct request *request);
/* Before another attempt at what began at `since_ms`. */
void client_back_off(struct client *client, int64_t since_ms, const char *what);

/* Wants a status of 2xx, and gives the answer back. */
#define succeeded(answer) check_succeeded(__FILE__, __LINE__, answer)
struct answer *check_succeeded(const char *file, int line, struct answer *answer);

/* Text that lasts to the end of the enclosing block. */
#define path_of(...) path_print((char[PATH_SIZE]){0}, __VA_ARGS__)
const char *path_print(char *path, const char *format, ...) PRINTF(2, 3);
