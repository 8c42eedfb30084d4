/* Boxes as pods, each with a volume. See docs/backends/kubernetes.md. */
#include "backends/kubernetes/api.h"
#include "backends/kubernetes/link.h"
#include "backends/kubernetes/pod.h"
#include "backends/kubernetes/storage.h"
#include "backends/options.h"

#include <string.h>

#define SCHEDULE_S_MAX 86400

static int check_range(const json_t *options, const char *name, int64_t least, int64_t most,
		       struct error *err)
{
	int64_t value = json_get_int(options, name, least);
	if (value < least || value > most)
		return fail(err, E_INVALID, "options.%s must be from %lld to %lld", name,
			    (long long)least, (long long)most);
	return 0;
}

/* The API server judges the rest. */
static int check_options(const json_t *definition, struct error *err)
{
	static const struct backend_option known[] = {
		{"guest_image", JSON_STRING, true},
		{"kubeconfig", JSON_STRING, false},
		{"context", JSON_STRING, false},
		{"namespace", JSON_STRING, false},
		{"runtime_class", JSON_STRING, false},
		{"node_selector", JSON_OBJECT, false},
		{"tolerations", JSON_ARRAY, false},
		{"storage_class", JSON_STRING, false},
		{"pull_secrets", JSON_ARRAY, false},
		{"user", JSON_INTEGER, false},
		{"schedule_timeout_s", JSON_INTEGER, false},
		{0},
	};
	if (options_check(definition, known, err) < 0)
		return -1;
	if (option_or(definition, "kubeconfig", "/")[0] != '/')
		return fail(err, E_INVALID, "options.kubeconfig must be an absolute path");
	if (option_or(definition, "context", NULL) != NULL &&
	    option_or(definition, "kubeconfig", NULL) == NULL)
		return fail(err, E_INVALID, "options.context needs options.kubeconfig");
	const char *namespace = option_or(definition, "namespace", "default");
	if (namespace[0] == '\0' ||
	    namespace[strspn(namespace, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0')
		return fail(err, E_INVALID,
			    "options.namespace must be made of a-z, digits and hyphens");
	const json_t *options = json_object_get(definition, "options");
	if (check_range(options, "user", 0, INT32_MAX, err) < 0)
		return -1;
	return check_range(options, "schedule_timeout_s", 1, SCHEDULE_S_MAX, err);
}

static bool is_reference(const char *image)
{
	static const char *const local[] = {"tar:/", "dir:/", "oci:/"};
	for (size_t i = 0; i < COUNT(local); i++)
		if (text_starts_with(image, local[i]))
			return false;
	return image[0] != '\0' && strcmp(image, "host") != 0;
}

static int check(const json_t *definition, struct error *err)
{
	if (!is_reference(json_get_text(definition, "image", "")))
		return fail(err, E_INVALID,
			    "it needs an image that the nodes can pull, such as python:3.12");
	if (json_array_size(json_object_get(definition, "mounts")) > 0 ||
	    json_object_get(definition, "tools") != NULL)
		return fail(err, E_INVALID,
			    "mounts and tools cannot reach a pod; copy files in instead");
	if (kube_member(definition, "limits", "pids") != NULL)
		return fail(err, E_INVALID,
			    "a pod cannot ask for limits.pids; set the kubelets' podPidsLimit");
	return check_options(definition, err);
}

/* What it needs depends on the template. */
static int probe(const struct box *box, struct error *err)
{
	return 0;
}

const struct backend kubernetes_backend = {
	.name = "kubernetes",
	.capabilities = (const char *const[]){"image", "memory_limit", "cpu_limit", "disk_limit",
					      "rootless", NULL},
	.check = check,
	.probe = probe,
	.create = storage_create,
	.start = pod_start,
	.connect = pod_connect,
	.stop = pod_stop,
	.destroy = storage_destroy,
};
