/* A blocking client of the Engine API, which Docker and Podman serve on a Unix socket. */
#pragma once

#include "backends/backend.h"

struct docker_request {
	const char *method;
	const json_t *json;        /* optional: the body, */
	const struct buf *archive; /* or a tar archive, */
	int file;                  /* or the first `file_bytes` of such a file */
	uint64_t file_bytes;
	const char *progress; /* what sending that file is called */
	const int *sink;      /* optional: a file that gets the body of a successful reply */
	int patience_ms;      /* with an engine that is silent; two minutes by default */
	/* Optional: gets each line of a successful reply, which is then not kept. */
	json_line_fn *on_message;
	void *context;
};

/* A zeroed one is empty and ready. */
struct docker_reply {
	int status; /* 0 unless the engine answered */
	struct buf body;
	json_t *json; /* NULL unless the body is JSON */
};

/* Fails with E_UNAVAILABLE whatever the cause, but for a full sink; after a status of 400 or more,
 * with the engine's own words. `reply` is emptied first. */
int docker_call(const struct box *box, const struct docker_request *request,
		struct docker_reply *reply, struct error *err, const char *path_format, ...)
	PRINTF(5, 6);
void docker_reply_free(struct docker_reply *reply);

#define auto_docker_reply __attribute__((cleanup(docker_reply_free)))
#define DOCKER(verb, ...) (&(struct docker_request){.method = (verb), __VA_ARGS__})
