/* Every method that the guest has. docs/link.md describes them. */
#include "guest/calls/methods.h"

#include "guest/calls/job_pump.h"
#include "guest/files/files.h"
#include "guest/holdings.h"
#include "guest/idle.h"
#include "guest/network/listeners.h"
#include "guest/network/tunnel.h"
#include "guest/processes/freeze.h"
#include "guest/processes/process.h"
#include "guest/usage.h"

#include <string.h>

/* A method has either `start`, which runs on the loop and never blocks, or a `job`. */
static const struct method {
	const char *name;
	int (*start)(struct call *call, struct error *err);
	job_fn *job;
	bool changes_files;
} methods[] = {
	{.name = "signal", .start = process_signal},
	{.name = "resize", .start = process_resize},
	{.name = "input", .start = process_input},
	{.name = "freeze", .start = freeze_start},
	{.name = "thaw", .start = freeze_thaw},
	{.name = "idle", .start = idle_tell},
	{.name = "holdings", .job = holdings_list},
	{.name = "usage", .job = usage_measure},
	{.name = "connect", .start = tunnel_connect},
	{.name = "listen", .start = listeners_set},
	{.name = "accept", .start = listeners_accept},
	{.name = "file_stat", .job = file_stat},
	{.name = "file_list", .job = file_list},
	{.name = "file_glob", .job = file_glob},
	{.name = "file_grep", .job = file_grep},
	{.name = "file_watch", .job = file_watch},
	{.name = "file_read", .job = file_read},
	{.name = "file_write", .job = file_write, .changes_files = true},
	{.name = "file_edit", .job = file_edit, .changes_files = true},
	{.name = "file_mkdir", .job = file_mkdir, .changes_files = true},
	{.name = "file_move", .job = file_move, .changes_files = true},
	{.name = "file_delete", .job = file_delete, .changes_files = true},
	{.name = "archive_read", .job = archive_read},
	{.name = "archive_write", .job = archive_write, .changes_files = true},
};

int method_start(const char *name, struct call *call, struct error *err)
{
	for (const struct method *method = methods; method < methods + COUNT(methods); method++)
		if (strcmp(method->name, name) == 0)
			return method->job != NULL
				       ? job_start(call, method->job, method->changes_files, err)
				       : method->start(call, err);
	return fail(
		err, E_UNSUPPORTED,
		"this sandbox's guest has no method \"%s\": it gets a newer one when it next boots",
		name);
}
