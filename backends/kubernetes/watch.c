#include "backends/kubernetes/watch.h"

#include "backends/kubernetes/api.h"
#include "backends/kubernetes/manifests.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/map.h"
#include "base/url.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#define OUR_PODS "pods?labelSelector=" KUBE_LABEL "%%3D" KUBE_LABEL_VALUE
#define PAGE_PODS 250
/* The server ends each request after this long, so longer silence means a dead connection. */
#define REQUEST_S 60
#define PATIENCE_MS ((REQUEST_S + 15) * 1000)
#define PAUSE_FIRST_MS 250
#define PAUSE_MAX_MS 8000

struct pod_watch {
	struct cluster *cluster;
	struct buf version; /* the thread's own: where to go on, URL-encoded; empty to list first */
	bool is_running;
	unsigned listing;
	struct map by_name;
	LIST_HEAD(, listener) listeners;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void tell(struct listener *listener, json_t *news)
{
	json_decref(listener->news);
	listener->news = json_incref(news);
	listener->listing = listener->watch->listing;
	eventfd_write(listener->fd, 1);
}

static void announce(struct pod_watch *watch, json_t *pod)
{
	const char *name = kube_text(pod, "metadata", "name");
	pthread_mutex_lock(&lock);
	for (struct listener *listener = map_get(&watch->by_name, TEXT_KEY(name)); listener != NULL;
	     listener = listener->sibling)
		tell(listener, pod);
	pthread_mutex_unlock(&lock);
}

static void announce_unlisted(struct pod_watch *watch)
{
	auto_json json_t *gone = json_pack("{s:b}", "gone", true);
	struct listener *listener;
	pthread_mutex_lock(&lock);
	LIST_FOREACH(listener, &watch->listeners, entry)
	if (listener->listing != watch->listing)
		tell(listener, gone);
	pthread_mutex_unlock(&lock);
}

static void note_version(struct pod_watch *watch, const json_t *object)
{
	watch->version.length = 0;
	url_encode(&watch->version, kube_text(object, "metadata", "resourceVersion"));
}

static int list(struct pod_watch *watch, struct kube_reply *reply, struct error *err)
{
	pthread_mutex_lock(&lock);
	watch->listing++;
	pthread_mutex_unlock(&lock);
	auto_buf struct buf cursor = {0};
	do {
		if (kube_call(watch->cluster, KUBE("GET", .once = true), reply, err,
			      OUR_PODS "&limit=%d&continue=%s", PAGE_PODS, buf_text(&cursor)) < 0)
			return -1;
		size_t i;
		json_t *pod;
		json_array_foreach (json_object_get(reply->json, "items"), i, pod)
			announce(watch, pod);
		cursor.length = 0;
		url_encode(&cursor, kube_text(reply->json, "metadata", "continue"));
	} while (cursor.length > 0);
	announce_unlisted(watch);
	note_version(watch, reply->json);
	return 0;
}

static int on_event(void *context, json_t *event, struct error *err)
{
	struct pod_watch *watch = context;
	if (event == NULL)
		return -1;
	const char *type = kube_text(event, "type");
	json_t *object = json_object_get(event, "object");
	if (strcmp(type, "ERROR") == 0) {
		if (json_get_int(object, "code", 0) != 429)
			watch->version.length = 0;
		return fail(err, E_UNAVAILABLE, "%.300s", kube_text(object, "message"));
	}
	note_version(watch, object);
	if (strcmp(type, "DELETED") == 0)
		json_object_set_new(object, "gone", json_true());
	if (strcmp(type, "BOOKMARK") != 0)
		announce(watch, object);
	return 0;
}

static int follow(struct pod_watch *watch, struct kube_reply *reply, struct error *err)
{
	if (watch->version.length == 0 && list(watch, reply, err) < 0)
		return -1;
	int result = kube_call(
		watch->cluster,
		KUBE("GET", .once = true, .patience_ms = PATIENCE_MS, .on_message = on_event,
		     .context = watch),
		reply, err,
		OUR_PODS
		"&watch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s",
		REQUEST_S, buf_text(&watch->version));
	/* The version is too old, or after a restore too new. */
	if (reply->status == 410 || reply->status == 504)
		watch->version.length = 0;
	return result;
}

static bool is_wanted(struct pod_watch *watch)
{
	pthread_mutex_lock(&lock);
	bool wanted = watch->is_running = !LIST_EMPTY(&watch->listeners);
	pthread_mutex_unlock(&lock);
	return wanted;
}

static void *run(void *context)
{
	struct pod_watch *watch = context;
	watch->version.length = 0;
	for (int pause_ms = 0; is_wanted(watch);) {
		struct error err;
		auto_kube_reply struct kube_reply reply = {0};
		int64_t began_ms = clock_steady_ms();
		if (follow(watch, &reply, &err) < 0 && wait_pause(0, &err) == 0)
			log_info("kubernetes_watch_broke", "namespace", watch->cluster->namespace,
				 "error", err.message);
		bool has_lasted = clock_steady_ms() - began_ms > PAUSE_MAX_MS;
		pause_ms = has_lasted ? 0 : MIN(MAX(2 * pause_ms, PAUSE_FIRST_MS), PAUSE_MAX_MS);
		if (wait_pause(MAX(pause_ms, reply.retry_after_ms), &err) < 0)
			break;
	}
	return NULL;
}

/* Returns whether the watch runs. */
static bool enlist(struct cluster *cluster, struct listener *listener)
{
	if (cluster->watch == NULL) {
		cluster->watch = mem_alloc(sizeof *cluster->watch);
		cluster->watch->cluster = cluster;
	}
	struct pod_watch *watch = listener->watch = cluster->watch;
	listener->listing = watch->listing;
	listener->sibling = map_get(&watch->by_name, TEXT_KEY(listener->pod_name));
	map_put(&watch->by_name, TEXT_KEY(listener->pod_name), listener);
	LIST_INSERT_HEAD(&watch->listeners, listener, entry);
	pthread_t thread;
	if (!watch->is_running && pthread_create(&thread, NULL, run, watch) == 0) {
		pthread_detach(thread);
		watch->is_running = true;
	}
	return watch->is_running;
}

struct listener *listener_open(struct cluster *cluster, const struct box *box, struct error *err)
{
	struct listener *listener = mem_alloc(sizeof *listener);
	listener->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	listener->pod_name = mem_printf(KUBE_NAME, box->name);
	pthread_mutex_lock(&lock);
	bool is_watched = enlist(cluster, listener);
	pthread_mutex_unlock(&lock);
	if (listener->fd < 0 || !is_watched) {
		listener_close(&listener);
		fail(err, E_UNAVAILABLE, "the server is out of descriptors or threads");
	}
	return listener;
}

json_t *listener_take(struct listener *listener, const char *uid)
{
	pthread_mutex_lock(&lock);
	auto_json json_t *news = listener->news;
	listener->news = NULL;
	eventfd_read(listener->fd, &(eventfd_t){0});
	pthread_mutex_unlock(&lock);
	const char *about = kube_text(news, "metadata", "uid");
	return about[0] == '\0' || strcmp(about, uid) == 0 ? json_incref(news) : NULL;
}

static void delist(struct listener *listener)
{
	struct map *by_name = &listener->watch->by_name;
	struct listener *first = map_get(by_name, TEXT_KEY(listener->pod_name));
	struct listener **place = &first;
	while (*place != listener)
		place = &(*place)->sibling;
	*place = listener->sibling;
	if (first != NULL)
		map_put(by_name, TEXT_KEY(listener->pod_name), first);
	else
		map_remove(by_name, TEXT_KEY(listener->pod_name));
	LIST_REMOVE(listener, entry);
}

void listener_close(struct listener **reference)
{
	struct listener *listener = *reference;
	*reference = NULL;
	if (listener == NULL)
		return;
	pthread_mutex_lock(&lock);
	delist(listener);
	pthread_mutex_unlock(&lock);
	fd_close(&listener->fd);
	json_decref(listener->news);
	free(listener->pod_name);
	free(listener);
}
