/* The parts of an export. Each notes in the archive what it cannot have, and fails only when the
 * export cannot go on. */
#pragma once

#include "clients/cli/copy/transfer.h"
#include "clients/cli/export/archive.h"

/* These come from the journal, and never wake the sandbox. */
int export_processes(struct archive *archive, const struct remote *remote, struct error *err);
int export_sessions(struct archive *archive, const struct remote *remote, struct error *err);

/* `sandbox` is its description. */
int export_files(struct archive *archive, const struct remote *remote, const json_t *sandbox,
		 struct error *err);
