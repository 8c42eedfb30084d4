#pragma once

#include "base/json.h"

/* The first document. Its scalars become strings, but for a plain null, true or false. */
json_t *yaml_to_json(const struct buf *text, struct error *err);
