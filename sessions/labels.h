/* Choosing by label. A selector is terms with commas between them: name=value, or just a name.
 * A NULL selector is valid, and matches everything. */
#pragma once

#include "base/json.h"

int labels_check_selector(const char *selector, struct error *err);
bool labels_match(const json_t *labels, const char *selector);
