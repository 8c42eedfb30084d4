/* The metrics that the core cannot see: the port's, and this process's. */
#pragma once

#include "base/buf.h"

void server_metrics_write(struct buf *out);
