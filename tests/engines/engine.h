/* What the one suite needs to know of each backend. Each is the real engine; scripts/engines
 * installs them and makes the files that they boot. */
#pragma once

#include "tests/support/e2e.h"

struct engine {
	/* Starts what the engine needs besides the server, and gives a template for it. A sandbox
	 * from it has bash, coreutils, procps and busybox. */
	json_t *(*template)(void);
	/* Ends the running sandbox behind the server's back. */
	void (*kill)(const char *uid);
	/* Optional: checks that the engine has nothing of it. The suite checks this machine's
	 * processes, mounts and cgroups, and the state directory. */
	void (*assert_gone)(const char *uid);
};

extern const struct engine bubblewrap_engine, image_engine, runc_engine, gvisor_engine,
	docker_engine, qemu_engine, ssh_engine, kubernetes_engine, plugin_engine;

/* In build/engines, or $SANDBAR_ENGINES: "image.tar" or "kernel.deb". */
const char *engines_path(const char *name);
/* A `kill` for a box that has a record. */
void kill_recorded(const char *uid);
/* Starts the server if need be, and makes the engine's template the default. */
void engine_use(const struct engine *engine);
void engine_assert_gone(const struct engine *engine, const char *uid);
/* Deletes the sandbox, and checks that nothing of it is left. */
void engine_remove(const struct engine *engine, const char *id);
