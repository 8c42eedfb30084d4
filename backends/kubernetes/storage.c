#include "backends/kubernetes/storage.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/kubernetes/api.h"
#include "backends/kubernetes/manifests.h"

#define BOX_CLAIMED "claimed"
#define NETWORKING "networking.k8s.io"

static bool is_refusal(int status)
{
	return status >= 400 && status < 500 && status != 429;
}

/* It is looked for first, so that an account need not have the right to make policies. */
static int ensure_policy(struct cluster *cluster, struct error *err)
{
	auto_kube_reply struct kube_reply reply = {0};
	if (kube_call(cluster, KUBE("GET", .group = NETWORKING), &reply, err,
		      "networkpolicies/" KUBE_POLICY) == 0)
		return 0;
	if (reply.status != 404)
		return -1;
	auto_json json_t *policy = manifest_of_policy();
	int result = kube_call(cluster, KUBE("POST", .group = NETWORKING, .json = policy), &reply,
			       err, "networkpolicies");
	return reply.status == 409 ? 0 : result;
}

/* A new volume in place of a lost one would hide the loss. */
static int find_claim(struct cluster *cluster, const struct box *box, struct error *err)
{
	auto_kube_reply struct kube_reply reply = {0};
	int result = kube_call(cluster, KUBE("GET"), &reply, err,
			       "persistentvolumeclaims/" KUBE_NAME, box->name);
	if (reply.status != 404)
		return result;
	return fail(err, E_UNAVAILABLE,
		    "its files were in the claim " KUBE_NAME
		    ", which has gone from the namespace %s; restore it, or delete the sandbox",
		    box->name, cluster->namespace);
}

/* The refused request may have been a repeat of one whose answer was lost. */
static bool may_have_claim(struct cluster *cluster, const struct box *box)
{
	auto_kube_reply struct kube_reply reply = {0};
	struct error ignored;
	kube_call(cluster, KUBE("GET", .once = true), &reply, &ignored,
		  "persistentvolumeclaims/" KUBE_NAME, box->name);
	return !is_refusal(reply.status);
}

static int make_claim(struct cluster *cluster, const struct box *box, struct error *err)
{
	bool is_first = !cluster_is_pinned(box);
	if (cluster_pin(box, cluster, err) < 0)
		return -1;
	auto_json json_t *claim = manifest_of_claim(box);
	auto_kube_reply struct kube_reply reply = {0};
	if (kube_call(cluster, KUBE("POST", .json = claim), &reply, err,
		      "persistentvolumeclaims") == 0 ||
	    reply.status == 409)
		return box_mark(box, BOX_CLAIMED, err);
	/* Where it may not be made, deleting it would be refused as well. */
	if (is_first && is_refusal(reply.status) && !may_have_claim(cluster, box))
		cluster_unpin(box, err);
	return -1;
}

int storage_create(const struct box *box, struct error *err)
{
	struct cluster *cluster = cluster_of(box, err);
	if (cluster == NULL || ensure_policy(cluster, err) < 0)
		return -1;
	return (box_entry_exists(box, BOX_CLAIMED) ? find_claim : make_claim)(cluster, box, err);
}

int storage_destroy(const struct box *box, struct error *err)
{
	if (!cluster_is_pinned(box))
		return 0;
	struct cluster *cluster = cluster_of(box, err);
	if (cluster == NULL)
		return -1;
	auto_kube_reply struct kube_reply reply = {0};
	int result = kube_call(cluster, KUBE("DELETE"), &reply, err,
			       "persistentvolumeclaims/" KUBE_NAME, box->name);
	return reply.status == 404 ? 0 : result;
}
