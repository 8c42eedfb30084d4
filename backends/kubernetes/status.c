#include "backends/kubernetes/status.h"

#include "backends/kubernetes/api.h"

#include <string.h>

static bool is(const json_t *object, const char *key, const char *value)
{
	return strcmp(kube_text(object, key), value) == 0;
}

static void quote(struct buf *why, const json_t *object)
{
	const char *message = kube_text(object, "message");
	buf_printf(why, "%s%s%s", kube_text(object, "reason"), message[0] != '\0' ? ": " : "",
		   message);
}

static const json_t *find_condition(const json_t *pod, const char *type, const char *status)
{
	size_t i;
	const json_t *condition;
	json_array_foreach (kube_member(pod, "status", "conditions"), i, condition)
		if (is(condition, "type", type) && is(condition, "status", status))
			return condition;
	return NULL;
}

/* Each list has one container. */
static const json_t *state_in(const json_t *pod, const char *list, const char *state)
{
	return kube_member(json_array_get(kube_member(pod, "status", list), 0), "state", state);
}

static bool was_removed(const json_t *pod, struct buf *why)
{
	const json_t *disruption = find_condition(pod, "DisruptionTarget", "True");
	const json_t *status = json_object_get(pod, "status");
	bool deleted = json_get_bool(pod, "gone") ||
		       kube_member(pod, "metadata", "deletionTimestamp") != NULL;
	if (is(status, "phase", "Failed") && !is(status, "reason", ""))
		quote(why, status);
	else if (deleted && disruption != NULL)
		quote(why, disruption);
	else if (deleted)
		buf_append_text(why, "it was deleted");
	return why->length > 0;
}

static bool has_failed(const json_t *pod, const char *list, bool may_finish, struct buf *why)
{
	const json_t *waiting = state_in(pod, list, "waiting");
	const json_t *ended = state_in(pod, list, "terminated");
	/* A kubelet limits how fast it pulls images, and tries again. */
	bool is_throttled = strstr(kube_text(waiting, "message"), "QPS exceeded") != NULL;
	long long code = json_get_int(ended, "exitCode", 0);
	if (!is(waiting, "reason", "") && !is(waiting, "reason", "ContainerCreating") &&
	    !is(waiting, "reason", "PodInitializing") && !is_throttled) {
		quote(why, waiting);
	} else if (ended != NULL && (code != 0 || !may_finish)) {
		buf_printf(why, "%s ended with %lld: ",
			   may_finish ? "the container of options.guest_image" : "the guest", code);
		quote(why, ended);
	}
	return why->length > 0;
}

enum pod_stage pod_stage(const json_t *pod, struct buf *why)
{
	why->length = 0;
	bool runs = state_in(pod, "containerStatuses", "running") != NULL;
	if (was_removed(pod, why) ||
	    (!runs && has_failed(pod, "initContainerStatuses", true, why)) ||
	    has_failed(pod, "containerStatuses", false, why))
		return POD_OVER;
	if (is(json_object_get(pod, "status"), "phase", "Failed")) {
		buf_append_text(why, "it failed");
		return POD_OVER;
	}
	if (runs)
		return POD_RUNNING;
	if (kube_member(pod, "spec", "nodeName") != NULL)
		return POD_STARTING;
	const json_t *unscheduled = find_condition(pod, "PodScheduled", "False");
	if (unscheduled != NULL)
		quote(why, unscheduled);
	return POD_UNSCHEDULED;
}
