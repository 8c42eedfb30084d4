/* An MCP server on standard input and output, which has the Sandbar server do the work. */
#pragma once

#include "clients/cli/mcp/delivery.h"

/* Runs until the input ends or the output breaks. Returns the exit status, or -1. */
int relay_run(struct destination *destination, struct error *err);
