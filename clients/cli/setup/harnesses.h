/* What each harness needs to be told, and where. */
#pragma once

#include "clients/cli/setup/format.h"

#define HARNESS_FILES_MAX 2
#define JOURNAL_NAME ".sandbar-setup.json" /* see plan.h */

/* How a harness is to start `sandbar mcp`. */
struct launcher {
	json_t *program;
	json_t *arguments;   /* an array */
	json_t *environment; /* an object, perhaps empty */
};

struct harness_file {
	const char *name;
	/* Optional: taken instead if it exists. */
	const char *other_name;
	const struct format *format;
	/* An array of settings; see setting.h. */
	json_t *(*settings)(const struct launcher *launcher);
	/* Optional: says what in the finished file defeats them, or gives NULL. */
	const char *(*objection)(const json_t *content);
};

struct harness {
	const char *name;
	struct harness_file files[HARNESS_FILES_MAX]; /* up to the first without a name */
	/* What the user must still do or know, as lines up to a NULL. */
	const char *const *notes;
};

/* NULL for an unknown name. */
const struct harness *harness_find(const char *name);
/* Whether `sandbar setup` writes this file, given from the project's top. */
bool is_setup_file(const char *path);
