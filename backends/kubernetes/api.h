/* A blocking client of the Kubernetes API, within a cluster's namespace. */
#pragma once

#include "backends/kubernetes/cluster.h"
#include "backends/kubernetes/wire.h"

struct kube_request {
	const char *method;
	const char *group;    /* such as "networking.k8s.io"; NULL for the core */
	const json_t *json;   /* optional: the body */
	const char *protocol; /* optional: asks for a WebSocket that speaks this */
	bool once;       /* otherwise it is repeated for a while if the server is busy or away */
	int patience_ms; /* with a server that is silent; WAIT_SHORT_MS by default */
	/* Optional: gets each line of a successful reply, which is then not kept. */
	json_line_fn *on_message;
	void *context;
};

/* A zeroed one is empty and ready. */
struct kube_reply {
	int status;        /* 0 unless the server answered */
	json_t *json;      /* NULL unless the body is JSON */
	struct wire *wire; /* after a 101 */
	int retry_after_ms;
};

/* The path follows the namespace's, as in "pods/name". Fails with E_UNAVAILABLE whatever the cause;
 * after a status of 300 or more, in the server's own words. `reply` is emptied first. */
int kube_call(struct cluster *cluster, const struct kube_request *request, struct kube_reply *reply,
	      struct error *err, const char *path_format, ...) PRINTF(5, 6);
void kube_reply_free(struct kube_reply *reply);

/* kube_member(pod, "status", "phase"). NULL if any of them is missing. */
#define kube_member(object, ...) kube_follow(object, (const char *const[]){__VA_ARGS__, NULL})
json_t *kube_follow(const json_t *object, const char *const *keys);
/* The same for a string, and "" if there is none. */
#define kube_text(object, ...) (json_string_value(kube_member(object, __VA_ARGS__)) ?: "")

#define auto_kube_reply __attribute__((cleanup(kube_reply_free)))
#define KUBE(verb, ...) (&(struct kube_request){.method = (verb), __VA_ARGS__})
