/* Which of the names that a sandbox sends may go into an export.
 *
 * A tree comes by name, each directory before its content. So a name is taken only if it comes
 * after the last one and lies in a directory that was taken. None can then appear twice, lead
 * through a symbolic link or leave the tree, and a repeated download adds only what is new. */
#pragma once

#include <stdbool.h>

struct order {
	const char *top; /* the tree's own name, which comes first */
	char *last;      /* NULL at first; the owner frees it */
	bool last_is_directory;
};

enum placing {
	PLACE_NEXT,
	PLACE_PASSED,
	PLACE_INVALID,
};

/* Names have no slash at the end. */
enum placing order_place(const struct order *order, const char *name);
void order_advance(struct order *order, const char *name, bool is_directory);
