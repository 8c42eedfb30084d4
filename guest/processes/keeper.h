/* Each process has a keeper: a fork of the guest that starts the leader and, as a subreaper, stays
 * the ancestor of all its descendants. That needs neither root nor cgroups.
 *
 * The workload can kill a keeper. The guest then inherits the leader and learns its status all the
 * same, and knows the descendants by their session.
 *
 * Older releases of gVisor have no subreapers. Orphans are then known by their session or a mark.
 */
#pragma once

#include "base/json.h"
#include "guest/children.h"
#include "guest/loop.h"
#include "guest/processes/stdio.h"
#include "guest/shell/session.h"

#define EXIT_SIGNAL_BASE 128

/* Stages only advance, and may be skipped. */
enum keeper_stage {
	KEEPER_STARTING,
	KEEPER_RUNNING,
	KEEPER_OUTLIVED, /* the leader has ended, and descendants remain */
	KEEPER_DONE,
};

struct keeper {
	enum keeper_stage stage;
	pid_t leader_pid;
	bool loses_orphans;
	bool has_status;
	int exit_code;
	int signal;            /* that ended the leader, or 0 */
	struct error *failure; /* why the leader never started, or NULL */

	void (*changed)(struct keeper *keeper);
	struct child self;
	struct child leader;
	struct watch reports;
	struct timer session_poll;
};

/* `changed` runs from the loop after the stage may have advanced, and must not free the keeper. */
void keeper_init(struct keeper *keeper, void (*changed)(struct keeper *));
/* `stdio` stays the caller's, and may hold -1 for /dev/null. */
int keeper_start(struct keeper *keeper, json_t *request, const int stdio[STDIO_ENDS],
		 const struct shell_session *session, struct error *err);
/* Records that the leader could not be started. Does not call `changed`. */
void keeper_fail(struct keeper *keeper, const struct error *err);
/* Signals the leader and all descendants, and returns how many they are. */
int keeper_signal(struct keeper *keeper, int signal, struct error *err);
/* Only once it is done. */
void keeper_free(struct keeper *keeper);
