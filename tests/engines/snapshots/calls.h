/* Shorthands for the tests of how each backend copies files. */
#pragma once

#include "tests/e2e/backends/host_files.h"
#include "tests/engines/engine.h"

static inline struct reply *try_snapshot(const char *sandbox, const char *id)
{
	return api_post(text("/v1/sandboxes/%s/snapshots", sandbox), "{s:s}", "id", id);
}

static inline void take_snapshot(const char *sandbox, const char *id)
{
	assert_status(try_snapshot(sandbox, id), 201);
}

static inline void delete_snapshot(const char *id)
{
	assert_status(api_delete("/v1/snapshots/%s", id), 204);
}

static inline void fork_box(const char *id)
{
	assert_status(api_post(BOX "/fork", "{s:s}", "id", id), 201);
}

static inline struct reply *try_rollback(const char *snapshot)
{
	return api_post(BOX "/rollback", "{s:s}", "snapshot", snapshot);
}

static inline void roll_back(const char *snapshot)
{
	assert_status(try_rollback(snapshot), 200);
}

static inline const char *output_in(const char *sandbox, const char *command)
{
	struct reply *process = sandbox_run(sandbox, command);
	assert_text(text_of(process, "stderr"), "");
	return text_of(process, "stdout");
}

static inline const char *uid_of(const char *sandbox)
{
	return text_of(api_get("/v1/sandboxes/%s", sandbox), "uid");
}

static inline const char *directory_of(const char *sandbox)
{
	return state_path(text("boxes/%s", uid_of(sandbox)));
}
