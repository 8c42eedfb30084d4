/* Each creates "box" from the default template, exceeds one limit in it, and deletes it. */
#pragma once

#include "tests/engines/engine.h"

/* box_create_limited("{s:i}", "pids", 20) */
#define box_attempt_limited(...)                                                                   \
	api_post("/v1/sandboxes", "{s:s, s:O}", "id", "box", "limits", pack(__VA_ARGS__))
#define box_create_limited(...) assert_status(box_attempt_limited(__VA_ARGS__), 201)

/* A file of the box's cgroups, by either version's name. */
const char *box_cgroup_text(const char *v1_name, const char *v2_name);
void require_own_pid_namespace(void);

void check_memory_limit(const struct engine *engine);
void check_pids_limit(const struct engine *engine);
void check_disk_limit(const struct engine *engine);
