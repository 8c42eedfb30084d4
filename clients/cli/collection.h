/* The verbs ls, show, set and rm, for things that the server keeps by name. */
#pragma once

#include "clients/cli/api.h"
#include "clients/cli/command.h"

struct collection {
	const char *path;
	const char *usage; /* for an unknown verb, or no name */
	int (*list)(const struct arguments *arguments, struct endpoint *endpoint,
		    struct error *err);
	/* The body of a `set`. `path` is the thing's own. */
	json_t *(*describe)(const struct arguments *arguments, struct endpoint *endpoint,
			    const char *path, struct error *err);
};

int collection_run(const struct collection *collection, const struct arguments *arguments,
		   struct endpoint *endpoint, struct error *err);
