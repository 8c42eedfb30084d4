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
	struct job_kind job;
} methods[] = {
	{.name = "signal", .start = process_signal},
	{.name = "resize", .start = process_resize},
	{.name = "input", .start = process_input},
	{.name = "freeze", .start = freeze_start},
	{.name = "thaw", .start = freeze_thaw},
	{.name = "idle", .start = idle_tell},
	{.name = "holdings", .job = {.run = holdings_list}},
	{.name = "usage", .job = {.run = usage_measure}},
	{.name = "connect", .start = tunnel_connect},
	{.name = "listen", .start = listeners_set},
	{.name = "accept", .start = listeners_accept},
	{.name = "file_stat", .job = {.run = file_stat, .stays = true}},
	{.name = "file_list", .job = {.run = file_list}},
	{.name = "file_glob", .job = {.run = file_glob}},
	{.name = "file_grep", .job = {.run = file_grep}},
	{.name = "file_watch", .job = {.run = file_watch}},
	{.name = "file_read", .job = {.run = file_read, .stays = true}},
	{.name = "file_write", .job = {.run = file_write, .changes_files = true}},
	{.name = "file_edit", .job = {.run = file_edit, .changes_files = true}},
	{.name = "file_mkdir", .job = {.run = file_mkdir, .changes_files = true}},
	{.name = "file_move", .job = {.run = file_move, .changes_files = true}},
	{.name = "file_delete", .job = {.run = file_delete, .changes_files = true}},
	{.name = "archive_read", .job = {.run = archive_read}},
	{.name = "archive_write", .job = {.run = archive_write, .changes_files = true}},
};

int method_start(const char *name, struct call *call, struct error *err)
{
	for (const struct method *method = methods; method < methods + COUNT(methods); method++)
		if (strcmp(method->name, name) == 0)
			return method->job.run != NULL ? job_start(call, &method->job, err)
						       : method->start(call, err);
	return fail(
		err, E_UNSUPPORTED,
		"this sandbox's guest has no method \"%s\": it gets a newer one when it next boots",
		name);
}
