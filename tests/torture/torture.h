/* The two kinds of run. docs/reliability.md says what they check. */
#pragma once

#include <stdint.h>

/* Goes on until it has killed this many servers and seen each kind of outcome. */
void torture_run(uint64_t seed, uint64_t kills);
/* One server under a light load, whose memory and descriptors must stay flat. */
void soak_run(uint64_t seed, uint64_t seconds);
