/* All the changes for one harness. Every file is edited in memory before any is written.
 *
 * The journal, a file in the project, holds for each edited file whether it and its folder were
 * created, and the records of its changes (setting.h). */
#pragma once

#include "clients/cli/setup/document.h"
#include "clients/cli/setup/harnesses.h"

struct planned_file {
	struct document document;
	json_t *report; /* lines */
	bool deletes;
	bool deletes_folder;
};

struct plan {
	bool undoes;
	struct document journal;
	struct planned_file files[2 * HARNESS_FILES_MAX];
	size_t count;
};

/* Free the plan even after a failure. */
int plan_setup(struct plan *plan, int project, const struct harness *harness,
	       const struct launcher *launcher, struct error *err);
int plan_undo(struct plan *plan, int project, const struct harness *harness, struct error *err);
int plan_carry_out(struct plan *plan, struct error *err);
void plan_free(struct plan *plan);
