/* The default backend: Linux namespaces set up by bubblewrap. docs/sandbox.md describes it. */
#pragma once

#include "backends/backend.h"

extern const struct backend bubblewrap_backend;
