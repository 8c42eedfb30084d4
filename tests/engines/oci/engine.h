#pragma once

#include "tests/engines/engine.h"

json_t *oci_template(const char *runtime);
