/* Decides, without touching a file, what becomes of each of the sandbox's changes. */
#pragma once

#include "clients/cli/project/changes.h"
#include "clients/cli/project/listing.h"

/* Sets every verdict, and names on standard error what is refused or left out. `top` is the
 * project's directory. */
int plan_changes(struct changes *changes, const struct project *project,
		 const struct listing *listing, int top, struct error *err);
