#include "clients/cli/project/inherit.h"

#include "base/spawn.h"
#include "clients/cli/display.h"
#include "clients/cli/project/rewind.h"

#include <string.h>
#include <sys/wait.h>

static int copy_record(const struct project *from, const struct project *to, struct error *err)
{
	auto_free char *content = mem_printf("%s/.", from->record);
	const char *const argv[] = {"cp", "-Rpf", content, to->record, NULL};
	pid_t pid = spawn(&(struct spawn){.argv = argv}, err);
	int status;
	if (pid < 0)
		return -1;
	if (waitpid(pid, &status, 0) < 0 || status != 0)
		return fail(err, E_UNAVAILABLE, "cannot copy %s", from->record);
	return 0;
}

static int pass_on(const struct process_address *source, const json_t *copy, struct error *err)
{
	auto_project struct project from = {.remote.address = *source};
	auto_project struct project to = {0};
	if (record_open(&from, err) < 0 || address_set_sandbox(&to.remote.address, copy, err) < 0)
		return -1;
	if (from.directory == NULL || strcmp(source->uid, to.remote.address.uid) == 0)
		return 0;
	if (record_open(&to, err) < 0)
		return -1;
	if (to.directory != NULL)
		return 0;
	return copy_record(&from, &to, err) < 0 ? -1 : rewind_inherit(&to, err);
}

void record_pass_on(const struct process_address *source, const json_t *copy)
{
	struct error err;
	if (record_may_exist(source->sandbox) && pass_on(source, copy, &err) < 0)
		complain("diff and apply will not work on the copy: %s", err.message);
}

void record_pass_on_from_snapshot(struct endpoint *endpoint, const char *snapshot,
				  const json_t *copy)
{
	struct error err;
	auto_free char *path = mem_printf("/v1/snapshots/%s", snapshot);
	auto_json json_t *found =
		api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, &err);
	auto_json json_t *original =
		json_pack("{s:O, s:O}", "id", json_object_get(found, "sandbox"), "uid",
			  json_object_get(found, "sandbox_uid"));
	struct process_address source;
	if (original != NULL && address_set_sandbox(&source, original, &err) == 0)
		record_pass_on(&source, copy);
}
