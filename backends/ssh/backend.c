/* Boxes on another machine, where backends/ssh/remote/ carries out each action. See
 * docs/backends/ssh.md. */
#include "backends/plugin/protocol.h"
#include "backends/plugin/provided.h"
#include "backends/ssh/pump.h"
#include "backends/ssh/request.h"

#include <string.h>

static int check(const json_t *definition, struct error *err)
{
	if (strcmp(json_get_text(definition, "image", "host"), "host") != 0)
		return fail(err, E_INVALID,
			    "it takes no image, as sandboxes use the host's system; leave it out");
	if (json_array_size(json_object_get(definition, "mounts")) > 0 ||
	    json_object_get(definition, "tools") != NULL)
		return fail(err, E_INVALID,
			    "mounts and tools cannot reach another machine; copy files in instead");
	return target_check(definition, err);
}

/* What it needs depends on the template. */
static int probe(const struct box *box, struct error *err)
{
	return 0;
}

static int perform(const struct box *box, const struct box *snapshot, const char *action,
		   struct error *err)
{
	struct ssh_connection *ssh = remote_ask(box, snapshot, action, err);
	if (ssh == NULL)
		return -1;
	ssh_close(ssh);
	return 0;
}

static int create(const struct box *box, struct error *err)
{
	return perform(box, NULL, "create", err);
}

static int start(const struct box *box, struct error *err)
{
	return perform(box, NULL, "start", err) < 0 ? -1 : box_mark_has_run(box, err);
}

static int connect_to_guest(const struct box *box, struct error *err)
{
	if (!box_is_provided(box))
		return fail(err, E_NOT_FOUND, "the sandbox has not been created");
	struct ssh_connection *ssh = remote_ask(box, NULL, "connect", err);
	return ssh == NULL ? -1 : pump_start(ssh, box->name, err);
}

static int stop(const struct box *box, struct error *err)
{
	return box_take_down(box, perform, "stop", err);
}

static int destroy(const struct box *box, struct error *err)
{
	return box_take_down(box, perform, "destroy", err);
}

static int save(const struct box *box, const struct box *snapshot, struct error *err)
{
	return perform(box, snapshot, "save", err);
}

static int stage(const struct box *box, const struct box *snapshot, struct error *err)
{
	return perform(box, snapshot, "stage", err);
}

static int commit(const struct box *box, struct error *err)
{
	return box_commit(box, perform, err);
}

static int discard(const struct box *snapshot, struct error *err)
{
	return box_take_down(snapshot, perform, "discard", err);
}

const struct backend ssh_backend = {
	.name = "ssh",
	.capabilities =
		(const char *const[]){"memory_limit", "cpu_limit", "pids_limit", "disk_limit",
				      "oom_reason", "rootless", "snapshots", NULL},
	.check = check,
	.probe = probe,
	.create = create,
	.start = start,
	.connect = connect_to_guest,
	.stop = stop,
	.destroy = destroy,
	.save = save,
	.stage = stage,
	.commit = commit,
	.discard = discard,
};
