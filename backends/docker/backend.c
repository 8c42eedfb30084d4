#include "backends/docker/container.h"
#include "backends/docker/create.h"
#include "backends/docker/image.h"
#include "backends/docker/snapshots.h"
#include "backends/options.h"
#include "backends/tool.h"

static int check(const json_t *definition, struct error *err)
{
	/* The socket has no default: whoever can use one is as good as the engine's user. */
	static const struct backend_option options[] = {{"socket", JSON_STRING, false}, {0}};
	if (options_check(definition, options, err) < 0)
		return -1;
	if (option_or(definition, "socket", "")[0] != '/')
		return fail(err, E_INVALID,
			    "options.socket must be the absolute path of the engine's socket, such "
			    "as /var/run/docker.sock or /run/podman/podman.sock");
	/* The engine mounts paths, which another sandbox could swap after they were checked. */
	if (json_array_size(json_object_get(definition, "mounts")) > 0)
		return fail(err, E_INVALID,
			    "it takes no mounts; copy the files in with --copy, or use the "
			    "bubblewrap backend");
	if (json_object_get(definition, "tools") != NULL)
		return fail(err, E_INVALID, "it takes no tools; put them in the image");
	return docker_image_check(definition, err);
}

/* Only a template names a socket, so all that can be known here is that an engine is installed. */
static int probe(const struct box *box, struct error *err)
{
	if (tool_run(&(struct tool){.argv = ARGV("docker", "--version")}, err) == 0 ||
	    tool_run(&(struct tool){.argv = ARGV("podman", "--version")}, err) == 0)
		return 0;
	return fail(err, E_UNAVAILABLE,
		    "neither docker nor podman runs from the server's PATH: run `sudo apt-get "
		    "install docker.io`");
}

static int destroy(const struct box *box, struct error *err)
{
	return docker_destroy(box, err) < 0 ? -1 : docker_remove_origins(box, err);
}

const struct backend docker_backend = {
	.name = "docker",
	.capabilities = (const char *const[]){"image", "memory_limit", "cpu_limit", "pids_limit",
					      "disk_limit", "snapshots", NULL},
	.check = check,
	.probe = probe,
	.create = docker_create,
	.start = docker_start,
	.connect = docker_connect,
	.stop = docker_stop,
	.destroy = destroy,
	.save = docker_save,
	.stage = docker_stage_snapshot,
	.commit = docker_commit,
	.discard = docker_discard,
};
