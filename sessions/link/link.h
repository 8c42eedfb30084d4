/* The server's end of one connection to a guest. docs/link.md is the protocol. */
#pragma once

#include "base/json.h"

struct link;
struct process;
struct sandbox;

/* Takes `fd`, and begins the handshake. Reports to sandbox_link_ready and sandbox_link_lost. */
struct link *link_open(struct sandbox *sandbox, int fd);
/* Its calls fail, and its processes lose their channels. Nothing more is reported. */
void link_close(struct link *link);
/* Whether the handshake is over. Safe with NULL. */
bool link_is_ready(const struct link *link);
/* Whether it has been up for long enough to count as having worked. */
bool link_has_lasted(const struct link *link);

void link_start_process(struct link *link, struct process *process, const json_t *definition);
/* Lets the guest send more, now that `stored` bytes of output were committed. */
void link_open_window(struct link *link, size_t stored);
void link_acknowledge(struct link *link, struct process *process, uint64_t sequence);
void link_forget_key(struct link *link, const char *key);
/* Has the guest kill its workload. It goes on delivering events. */
void link_stop_workload(struct link *link);
/* Fails if the guest has left so much unread that it should be given no new work. */
int link_check_room(const struct link *link, struct error *err);
