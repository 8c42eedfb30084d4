#include "backends/qemu/live_disk.h"

#include "backends/durable.h"
#include "backends/qemu/confinement.h"
#include "backends/qemu/layers.h"
#include "base/log.h"

#include <string.h>

/* A stack is merged at these depths. The second is greater, so that the forks of one snapshot
 * seldom each repeat a merge. */
#define DEPTH_AT_SEALING 8
#define DEPTH_AT_LAUNCH 12
#define KEPT_BY_MERGE_MAX 4
#define JOB "merge"

static bool jobs_are_over(const json_t *jobs)
{
	const json_t *job = json_array_get(jobs, 0);
	return job == NULL || json_text_is(job, "status", "concluded");
}

/* `failure` gets the job's own error, if it has one. */
static int finish_job(struct monitor *monitor, struct error *failure, struct error *err)
{
	if (monitor_await(monitor, "query-jobs", jobs_are_over, err) < 0)
		return -1;
	const char *reason = json_get_text(json_array_get(monitor->result, 0), "error", NULL);
	if (reason != NULL)
		fail(failure, E_UNAVAILABLE, "cannot merge the disk's layers: %s", reason);
	return monitor_run(monitor, "job-dismiss", json_pack("{s:s}", "id", JOB), err);
}

int live_disk_settle(struct monitor *monitor, struct error *err)
{
	if (monitor_run(monitor, "query-jobs", NULL, err) < 0)
		return -1;
	if (json_array_size(monitor->result) == 0)
		return 0;
	/* This is refused if the job is over. */
	struct error ignored;
	monitor_run(monitor, "job-cancel", json_pack("{s:s}", "id", JOB), &ignored);
	return finish_job(monitor, &ignored, err);
}

static int query_nodes(struct monitor *monitor, struct error *err)
{
	return monitor_run(monitor, "query-named-block-nodes", json_pack("{s:b}", "flat", true),
			   err);
}

static bool is_among(const struct layer *layer, const json_t *nodes)
{
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		const char *name = json_get_text(json_array_get(nodes, i), "node-name", "");
		if (strcmp(name, layer->node) == 0)
			return true;
	}
	return false;
}

/* A layer that outweighs all those above it stays, shared, so that a merge mostly copies little. */
static const char *highest_to_keep(const struct layers *layers, const json_t *nodes)
{
	uint64_t above = 0;
	for (size_t i = 0; i < layers->count; i++)
		above += layers->items[i].bytes;
	const char *node = LAYERS_BASE_NODE;
	for (size_t i = 0; i < KEPT_BY_MERGE_MAX; i++) {
		const struct layer *layer = &layers->items[i];
		above -= layer->bytes;
		if (layer->bytes > above && is_among(layer, nodes))
			node = layer->node;
	}
	return node;
}

/* Copies layers into the top one, and QEMU closes them. */
static int merge(const struct box *box, struct monitor *monitor, const struct layers *layers,
		 struct error *err)
{
	box_report(box, "merging the disk's layers");
	if (query_nodes(monitor, err) < 0)
		return -1;
	const char *base = highest_to_keep(layers, monitor->result);
	struct error failure = {0};
	/* QEMU insists on noting a name in the layer. */
	if (monitor_run(monitor, "block-stream",
			json_pack("{s:s, s:s, s:s, s:s, s:b}", "job-id", JOB, "device",
				  LAYERS_DRIVE, "base-node", base, "backing-file", "unnamed",
				  "auto-dismiss", false),
			err) < 0 ||
	    finish_job(monitor, &failure, err) < 0)
		return -1;
	if (failure.code == E_NONE)
		return 0;
	*err = failure;
	return -1;
}

/* QEMU writes the old top layer out. An earlier server may have added the new one already. */
static int move_on(const struct box *box, struct monitor *monitor, struct layers *layers,
		   struct error *err)
{
	struct machine machine = machine_of(box->definition);
	auto_confinement struct confinement confinement = {0};
	if (confinement_open(box, &machine, &confinement, err) < 0 || query_nodes(monitor, err) < 0)
		return -1;
	const struct layer *top = &layers->items[layers->count - 1];
	if ((top->is_sealed || is_among(top, monitor->result)) &&
	    layers_add(box, confinement.uid, layers, err) < 0)
		return -1;
	top = &layers->items[layers->count - 1];
	auto_free char *path = mem_printf("%s/%s", confinement.directory, top->file);
	return monitor_run(monitor, "blockdev-snapshot-sync",
			   json_pack("{s:s, s:o, s:s, s:s, s:s}", "device", LAYERS_DRIVE,
				     "snapshot-file", json_from_text(path), "snapshot-node-name",
				     top->node, "format", "qcow2", "mode", "existing"),
			   err);
}

static int remove_merged(const struct box *box, struct monitor *monitor,
			 const struct layers *layers, struct error *err)
{
	if (query_nodes(monitor, err) < 0)
		return -1;
	for (size_t i = 0; i + 2 < layers->count; i++)
		if (!is_among(&layers->items[i], monitor->result) &&
		    box_unlink(box, layers->items[i].file, err) < 0)
			return -1;
	return 0;
}

int live_disk_seal(const struct box *box, struct monitor *monitor, struct error *err)
{
	auto_layers struct layers layers = {0};
	if (live_disk_settle(monitor, err) < 0 || layers_list(box, &layers, err) < 0)
		return -1;
	if (layers.count == 0)
		return fail(err, E_UNAVAILABLE, "the sandbox's disk is missing from %s",
			    box->directory);
	if ((layers.count >= DEPTH_AT_SEALING && merge(box, monitor, &layers, err) < 0) ||
	    move_on(box, monitor, &layers, err) < 0 ||
	    layers_seal(box, &layers, layers.count - 1, err) < 0)
		return -1;
	return remove_merged(box, monitor, &layers, err);
}

void live_disk_tidy(const struct box *box)
{
	auto_layers struct layers layers = {0};
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	struct error err;
	if (layers_list(box, &layers, &err) < 0 || layers.count < DEPTH_AT_LAUNCH)
		return;
	if (monitor_open(box, &monitor, &err) < 0 || live_disk_seal(box, &monitor, &err) < 0)
		log_warn("disk_not_merged", "uid", box->name, "error", err.message);
}
