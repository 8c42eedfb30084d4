/* Carries out the changes that are to do: all of them, or none. */
#pragma once

#include "clients/cli/project/changes.h"

/* New files are first written in a directory of ours in the project, and old ones are moved there
 * until the end, so that every step can be taken back. */
int place_changes(const struct changes *changes, const struct project *project, int top,
		  bool allows_any_link, struct error *err);
