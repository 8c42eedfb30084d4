/* Runs the user's git, and waits for it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* An object's id in hex, of either hash, with its NUL. */
#define OID_SIZE 65

struct git {
	const char *directory;
	/* A bare repository of ours, to use in place of the directory's own. The user's settings
	 * then do not apply, unless `keeps_settings`. */
	const char *store;
	bool has_work_tree; /* with a store: `directory` is its work tree */
	bool keeps_settings;
	const char *index;    /* optional: the path of the index to use */
	const char *variable; /* optional: NAME=VALUE */

	/* At most one of these. */
	const struct buf *input;
	const char *input_path;
	size_t input_offset; /* in that file */

	/* At most one of these. */
	struct buf *output; /* appended to, up to a bound; a NUL follows */
	const char *output_path;
	void (*on_output)(struct buf *unread); /* consumes what it can */

	bool may_say_no; /* exit status 1 is an answer */
};

#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Returns 0, or 1 for a "no", or -1 with what git said. A NULL argument ends the list. */
#define git_run(git, err, ...) git_run_list(git, GIT_ARGUMENTS(__VA_ARGS__), err)
int git_run_list(const struct git *git, const char *const *arguments, struct error *err);

/* The output without its last newline, to be freed. A "no" gives an empty one. */
#define git_line(git, err, ...) git_line_list(git, GIT_ARGUMENTS(__VA_ARGS__), err)
char *git_line_list(const struct git *git, const char *const *arguments, struct error *err);

bool oid_is_valid(const char *text);
