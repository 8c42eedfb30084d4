/* What a box's directory holds, on any backend whose guest or holder runs on this machine. */
#pragma once

#include "backends/backend.h"

/* The listening socket. Only the guest or its holder has it, so a refused connection proves it
 * dead. */
#define BOX_LINK "link"
/* The standard error of the engine and the guest, since the latest boot. */
#define BOX_LOG "guest.log"
/* See record.h. */
#define BOX_RECORD "pid"
/* Files from a snapshot, on their way to replace the box's. */
#define BOX_NEXT "next"

/* The caller frees it. */
char *box_path_of(const struct box *box, const char *name);
/* For names in it. A name that is missing is fine to move or remove. */
bool box_entry_exists(const struct box *box, const char *name);
int box_entry_move(const struct box *box, const char *from, const char *to, struct error *err);
int box_entry_remove(const struct box *box, const char *name, struct error *err);
int box_entry_sync(const struct box *box, const char *directory, struct error *err);
/* Each starts afresh. */
int box_open_log(const struct box *box, struct error *err);
int box_listen(const struct box *box, struct error *err);
/* A backend's `connect`. */
box_action box_connect;
/* Appends the end of a log as one line of valid text, short enough to leave room in an error. */
void log_tail(int fd, struct buf *text);
void box_log_tail(const struct box *box, struct buf *text);
