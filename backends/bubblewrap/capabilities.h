/* The capabilities of a sandbox with an image. They hold only in its user namespace. */
#pragma once

/* Ends with a NULL name. */
extern const struct capability {
	const char *name;
	int number;
} kept_capabilities[];

/* Takes the others out of the bounding set, which bubblewrap does only in a user namespace that it
 * made. It still inherits them, and drops them. Async-signal-safe; fails with -1 and errno. */
int capabilities_bound(void);
