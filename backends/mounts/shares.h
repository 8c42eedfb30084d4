/* What a sandbox gets of the host besides its system, in terms that any backend can carry out. */
#pragma once

#include "base/json.h"

#define SHARES_MAX 480

enum share_kind {
	SHARE_DIRECTORY, /* the host's */
	SHARE_FILE,      /* the host's */
	SHARE_LINK,      /* a symlink to `text` */
	SHARE_TEXT,      /* a read-only file that holds `text` */
	SHARE_EMPTY,     /* a read-only, empty directory */
};

struct share {
	enum share_kind kind;
	char *target; /* inside the sandbox */
	char *text;   /* of the host's: where it was found, for messages only */
	int fd;       /* of the host's: the very thing that was checked. Otherwise -1 */
	bool writable;
};

/* A zeroed list is empty and ready. */
struct shares {
	struct share *items;
	size_t count;
	json_t *environment; /* names and values; NULL for none */
};

/* A backend's own use of the sandbox's paths. */
struct interior {
	const char *home;
	const char *search_path;
	const char *const *reserved; /* nothing may cover these or lie in them; ends with NULL */
};

/* Takes `fd`. The result is valid until the list next changes. */
struct share *shares_add(struct shares *shares, enum share_kind kind, const char *target,
			 const char *text, int fd);
/* Puts an empty file or directory over `relative` in the share at `index`, if that exists. */
void shares_cover(struct shares *shares, size_t index, const char *relative);
/* The innermost of the first `count` shares that is at `target` or holds it, or NULL. */
const struct share *shares_find(const struct shares *shares, size_t count, const char *target);
/* Puts each after those that hold it. */
void shares_sort(struct shares *shares);
bool shares_any_writable(const struct shares *shares);
void shares_set_variable(struct shares *shares, const char *name, const char *value);
/* From `first` on, removes links that a host directory around them brings anyway, and whatever lies
 * under a cover. */
void shares_prune(struct shares *shares, size_t first);
/* Keeps the first `count`. */
void shares_truncate(struct shares *shares, size_t count);
void shares_free(struct shares *shares);

/* Fails if something at `target` would take what the sandbox needs. */
int interior_check(const struct interior *interior, const char *target, struct error *err);

#define auto_shares __attribute__((cleanup(shares_free)))
