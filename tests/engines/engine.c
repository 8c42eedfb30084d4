#include "tests/engines/engine.h"

#include <signal.h>
#include <unistd.h>

const char *engines_path(const char *name)
{
	const char *directory = getenv("SANDBAR_ENGINES");
	const char *path =
		text("%s/%s", directory != NULL ? directory : source_path("build/engines"), name);
	require(access(path, R_OK) == 0, "%s is missing; run scripts/engines", path);
	return path;
}

void kill_recorded(const char *uid)
{
	pid_t pid = (pid_t)strtol(file_text(state_path(text("boxes/%s/pid", uid))), NULL, 10);
	require(pid > 1 && kill(pid, SIGKILL) == 0);
}

void engine_use(const struct engine *engine)
{
	json_t *template = engine->template();
	if (server.pid == 0)
		server_start();
	assert_status(api("PUT", "/v1/templates/default", .json = template), 200);
}

/* Through the environment, so that the search does not find itself. Podman's service enters a
 * container's mount namespace to copy files, and its main thread sometimes stays there. */
static const char *traces_of(const char *uid)
{
	static const char search[] =
		"grep -ls -f <(printenv WANTED) /proc/[0-9]*/{cmdline,mountinfo,cgroup} | "
		"while read -r f; do [[ $f = */mountinfo && $(cat ${f%/*}/comm) = podman ]] || "
		"echo $f; done; "
		"find /sys/fs/cgroup \"$SANDBAR_STATE\" 2>/dev/null | grep -f <(printenv WANTED)";
	return program_wait(program_start(.argv = LIST("bash", "-c", search),
					  .env = LIST(text("WANTED=%s", uid))))
		->out;
}

void engine_assert_gone(const struct engine *engine, const char *uid)
{
	assert_text(traces_of(uid), "");
	if (engine->assert_gone != NULL)
		engine->assert_gone(uid);
}

void engine_remove(const struct engine *engine, const char *id)
{
	const char *uid = text_of(api_get("/v1/sandboxes/%s", id), "uid");
	assert_status(api_delete("/v1/sandboxes/%s", id), 204);
	engine_assert_gone(engine, uid);
}
