/* What was changed in the sandbox since the base. `diff` and `apply` both work from this copy in
 * our own store, so that what one shows is what the other does. */
#pragma once

#include "clients/cli/project/record.h"

enum verdict {
	TO_DO,
	DONE,     /* the user's file is already so */
	LEFT_OUT, /* it is ignored here */
	REFUSED,
};

struct version {
	unsigned mode; /* 0 if there is no file */
	char oid[OID_SIZE];
};

struct change {
	const char *path; /* as the sandbox chose it */
	struct version old;
	struct version new;
	enum verdict verdict;
};

struct changes {
	struct change *items;
	size_t count;
	struct buf text;
};

/* Afterwards `project->seen` is the sandbox's tree, whole and well-formed. */
int changes_fetch(struct project *project, struct error *err);
/* From the base to that tree. */
int changes_list(struct changes *changes, const struct project *project, struct error *err);
/* Between any two trees or commits of a repository. */
int changes_between(struct changes *changes, struct git git, const char *old, const char *new,
		    struct error *err);
/* An array of {path, change}, of those that are still to do. */
json_t *changes_describe(const struct changes *changes);
void changes_free(struct changes *changes);
#define auto_changes __attribute__((cleanup(changes_free)))

/* What the sandbox says that it holds, without fetching it. */
struct unapplied {
	bool has_files;
	bool has_commits; /* or staged changes, in any of its repositories */
};

int changes_ask(struct project *project, struct unapplied *unapplied, struct error *err);
