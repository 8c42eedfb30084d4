#pragma once

#include <stdbool.h>

/* Carries the link between the guest's socket and our standard input and output, until either
 * ends. With `heartbeat`, it is in the records of backends/ssh/records.h, and a server that has
 * gone silent ends it too. */
void relay_run(int guest, bool heartbeat);
