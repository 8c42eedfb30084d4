/* How toolchains are laid out: which parts of each a sandbox needs. Lists of paths here are glob
 * patterns, with braces, relative to a toolchain's root. */
#pragma once

#include <glob.h>
#include <stdbool.h>

struct layout {
	const char *name;
	/* A root is known by its path, or by a file in it. Either may be NULL. */
	const char *root;
	const char *marker;
	const char *programs; /* where it puts directories on PATH, as an extended pattern */
	const char *parts;    /* what is shared */
	const char *installs; /* packages that are shared whole, but for `secrets` */
	const char *variable; /* that names the root */
};

/* Files in which packages keep credentials, relative to a package. */
extern const char layout_secrets[];

/* The layout of the toolchain that has its programs in `directory`, or NULL. The caller frees
 * `root`. */
const struct layout *layout_find(const char *directory, char **root);
/* Gives the paths under `root` that exist. Free them with globfree. */
glob_t layout_match(const char *root, const char *pattern);

#define auto_glob __attribute__((cleanup(globfree)))
