#include "backends/kubernetes/pod.h"

#include "backends/kubernetes/api.h"
#include "backends/kubernetes/manifests.h"
#include "backends/kubernetes/status.h"
#include "backends/kubernetes/watch.h"
#include "backends/wait.h"
#include "base/clock.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>

#define SCHEDULE_S_DEFAULT 30
/* Once it has a node: for attaching its volume and pulling its images. */
#define START_MS (10 * 60 * 1000)
/* A node that has not confirmed a delete by then is taken for lost. */
#define STOP_MS 15000
/* After this long without news we ask, in case the watch is behind. */
#define QUIET_MS 10000

json_t *pod_fetch(struct cluster *cluster, const struct box *box, struct error *err)
{
	auto_kube_reply struct kube_reply reply = {0};
	if (kube_call(cluster, KUBE("GET"), &reply, err, "pods/" KUBE_NAME, box->name) < 0)
		return reply.status == 404 ? json_pack("{s:b}", "gone", true) : NULL;
	if (reply.json == NULL)
		fail(err, E_UNAVAILABLE, "the Kubernetes API server's reply is not JSON");
	return json_incref(reply.json);
}

struct vigil {
	const struct box *box;
	struct cluster *cluster;
	struct listener *listener;
	json_t *pod;
};

static int vigil_begin(struct vigil *vigil, const struct box *box, struct error *err)
{
	vigil->box = box;
	vigil->cluster = cluster_of(box, err);
	vigil->listener = vigil->cluster != NULL ? listener_open(vigil->cluster, box, err) : NULL;
	return vigil->listener != NULL ? 0 : -1;
}

static void vigil_end(struct vigil *vigil)
{
	listener_close(&vigil->listener);
	json_decref(vigil->pod);
}

#define auto_vigil __attribute__((cleanup(vigil_end)))

/* Waits for the pod's next description. Returns 1 if the wait ran out. */
static int vigil_advance(struct vigil *vigil, int64_t deadline_ms, struct error *err)
{
	int wait_ms = (int)MIN(MAX(deadline_ms - clock_steady_ms(), 0), QUIET_MS);
	bool quiet = wait_for(vigil->listener->fd, POLLIN, wait_ms, "the pod", err) < 0;
	if (quiet && err->code != E_TIMEOUT)
		return -1;
	json_t *news = listener_take(vigil->listener, kube_text(vigil->pod, "metadata", "uid"));
	/* A list that lacks the pod may be older than it. */
	if (quiet || (news != NULL && json_object_get(news, "metadata") == NULL)) {
		json_decref(news);
		if ((news = pod_fetch(vigil->cluster, vigil->box, err)) == NULL)
			return -1;
	}
	if (news != NULL) {
		json_decref(vigil->pod);
		vigil->pod = news;
	}
	return quiet;
}

/* Why a volume does not bind or mount is only in the events, of the claim or of the pod. */
static void fetch_warning(const struct vigil *vigil, struct buf *warning)
{
	struct error ignored;
	auto_kube_reply struct kube_reply reply = {0};
	kube_call(vigil->cluster, KUBE("GET", .once = true), &reply, &ignored,
		  "events?fieldSelector=type%%3DWarning,reason!%%3DFailedScheduling,"
		  "involvedObject.name%%3D" KUBE_NAME,
		  vigil->box->name);
	const json_t *events = json_object_get(reply.json, "items");
	const json_t *last = json_array_get(events, json_array_size(events) - 1);
	warning->length = 0;
	if (last != NULL)
		buf_printf(warning, "%s: %s; ", kube_text(last, "reason"),
			   kube_text(last, "message"));
}

static int await_running(struct vigil *vigil, struct error *err)
{
	int64_t began_ms = clock_steady_ms();
	int64_t schedule_ms =
		1000 * json_get_int(json_object_get(vigil->box->definition, "options"),
				    "schedule_timeout_s", SCHEDULE_S_DEFAULT);
	auto_buf struct buf why = {0};
	auto_buf struct buf warning = {0};
	for (;;) {
		enum pod_stage stage = pod_stage(vigil->pod, &why);
		if (stage == POD_RUNNING)
			return 0;
		if (stage == POD_OVER)
			return fail(err, E_UNAVAILABLE, "its pod failed: %s", buf_text(&why));
		bool has_node = stage == POD_STARTING;
		int64_t deadline_ms = began_ms + schedule_ms + (has_node ? START_MS : 0);
		if (why.length == 0)
			buf_append_text(&why, has_node
						      ? "mounting its volume and pulling its images"
						      : "waiting for the scheduler");
		if (clock_steady_ms() >= deadline_ms)
			return fail(err, E_UNAVAILABLE, "its pod %s: %s%s",
				    has_node ? "is stuck"
					     : "got no node within options.schedule_timeout_s",
				    buf_text(&warning), buf_text(&why));
		box_report(vigil->box, "%s%s", buf_text(&warning), buf_text(&why));
		int quiet = vigil_advance(vigil, deadline_ms, err);
		if (quiet < 0)
			return -1;
		if (quiet)
			fetch_warning(vigil, &warning);
	}
}

int pod_start(const struct box *box, struct error *err)
{
	auto_vigil struct vigil vigil = {0};
	if (vigil_begin(&vigil, box, err) < 0)
		return -1;
	auto_json json_t *manifest = manifest_of_pod(box);
	auto_kube_reply struct kube_reply reply = {0};
	int result = kube_call(vigil.cluster, KUBE("POST", .json = manifest), &reply, err,
			       "pods?fieldValidation=Strict");
	/* The box was stopped, so this comes of a request whose answer was lost. */
	if (result < 0 && strcmp(kube_text(reply.json, "reason"), "AlreadyExists") != 0)
		return -1;
	vigil.pod = result == 0 ? json_incref(reply.json) : pod_fetch(vigil.cluster, box, err);
	return vigil.pod == NULL && result < 0 ? -1 : await_running(&vigil, err);
}

/* Returns 0 if there was none. */
static int delete_pod(struct vigil *vigil, int grace_s, struct error *err)
{
	auto_kube_reply struct kube_reply reply = {0};
	if (kube_call(vigil->cluster, KUBE("DELETE"), &reply, err,
		      "pods/" KUBE_NAME "?gracePeriodSeconds=%d", vigil->box->name, grace_s) < 0)
		return reply.status == 404 ? 0 : -1;
	json_decref(vigil->pod);
	vigil->pod = json_incref(reply.json);
	return 1;
}

int pod_stop(const struct box *box, struct error *err)
{
	if (!cluster_is_pinned(box))
		return 0;
	auto_vigil struct vigil vigil = {0};
	int found = vigil_begin(&vigil, box, err) < 0 ? -1 : delete_pod(&vigil, 1, err);
	if (found <= 0)
		return found;
	int64_t deadline_ms = clock_steady_ms() + STOP_MS;
	while (!json_get_bool(vigil.pod, "gone")) {
		if (clock_steady_ms() >= deadline_ms)
			return delete_pod(&vigil, 0, err) < 0 ? -1 : 0;
		if (vigil_advance(&vigil, deadline_ms, err) < 0)
			return -1;
	}
	return 0;
}
