/* A GET whose body is handed over in pieces, and which is made again when its connection breaks. */
#pragma once

#include "clients/cli/endpoint.h"

struct download {
	struct endpoint *endpoint;
	const char *uid; /* optional: of the sandbox that the path must still name */
	/* Before each try: gives its path, which the download frees. */
	char *(*begin)(void *context);
	/* Returns 1 if the piece got further than any try before, else 0; or -1 to give up. */
	int (*take)(void *context, const uint8_t *data, size_t length, struct error *err);
	void *context;
};

/* Waits until one try has had the whole body, so it is not for callbacks. An interrupt ends it. */
int download_run(const struct download *download, struct error *err);
