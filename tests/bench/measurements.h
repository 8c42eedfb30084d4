/* Each runs with a rig of its own, and prints its figures. docs/performance.md has the method. */
#pragma once

void measure_command(void);
void measure_session(void);
void measure_mcp(void);
void measure_tunnel(void);
void measure_create(void);
void measure_follow(void);
void measure_store(void);
void measure_terminal(void);
void measure_echo(void);
void measure_reattach(void);
void measure_neighbour(void);
void measure_flood(void);
void measure_audit(void);
void measure_hashing(void);
void measure_cycles(void);
void measure_wake(void);
void measure_warm(void);
void measure_idle(void);
void measure_suspended(void);
void measure_scale(void);
