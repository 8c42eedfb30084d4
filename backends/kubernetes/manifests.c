#include "backends/kubernetes/manifests.h"

#include "backends/kubernetes/api.h"
#include "backends/options.h"
#include "base/pod.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* As deploy/Containerfile installs it. */
#define GUEST_IN_IMAGE "/usr/local/libexec/sandbar/sandbar-guest"
#define VOLUME_IN_INIT "/volume"
#define SPOOL_DIRECTORY "/.sandbar-spool"
#define SPOOL_SLACK_MB 64
#define USER_DEFAULT 1000
#define DISK_MB_DEFAULT 10240
#define HOSTNAME_MAX 63

static json_t *option(const struct box *box, const char *name)
{
	return kube_member(box->definition, "options", name);
}

static json_int_t user_of(const struct box *box)
{
	return json_get_int(json_object_get(box->definition, "options"), "user", USER_DEFAULT);
}

static const char *home_of(const struct box *box)
{
	return user_of(box) == 0 ? "/root" : "/home/user";
}

static json_t *metadata(const struct box *box)
{
	return json_pack("{s:o, s:{s:s}, s:{s:s}}", "name", json_sprintf(KUBE_NAME, box->name),
			 "labels", KUBE_LABEL, KUBE_LABEL_VALUE, "annotations", "sandbar/sandbox",
			 box->hostname);
}

json_t *manifest_of_policy(void)
{
	return json_pack("{s:{s:s}, s:{s:{s:{s:s}}, s:[s, s]}}", "metadata", "name", KUBE_POLICY,
			 "spec", "podSelector", "matchLabels", KUBE_LABEL, KUBE_LABEL_VALUE,
			 "policyTypes", "Ingress", "Egress");
}

json_t *manifest_of_claim(const struct box *box)
{
	int64_t size_mb = json_get_int(json_object_get(box->definition, "limits"), "disk_mb",
				       DISK_MB_DEFAULT);
	return json_pack("{s:o, s:{s:[s], s:O*, s:{s:{s:o}}}}", "metadata", metadata(box), "spec",
			 "accessModes", "ReadWriteOnce", "storageClassName",
			 option(box, "storage_class"), "resources", "requests", "storage",
			 json_sprintf("%" PRId64 "Mi", size_mb));
}

/* Kubernetes takes the requests from these. */
static json_t *resources(const struct box *box)
{
	const json_t *memory_mb = kube_member(box->definition, "limits", "memory_mb");
	const json_t *cpus = kube_member(box->definition, "limits", "cpus");
	json_t *limits = json_object();
	if (memory_mb != NULL)
		json_object_set_new(limits, "memory",
				    json_sprintf("%.0fMi", json_number_value(memory_mb)));
	if (cpus != NULL)
		json_object_set_new(limits, "cpu",
				    json_sprintf("%.0fm", MAX(json_number_value(cpus) * 1000, 1)));
	return json_pack("{s:o}", "limits", limits);
}

/* Root gets the capabilities that installing packages takes, which the baseline profile allows. */
static json_t *confinement(const struct box *box)
{
	json_t *added = user_of(box) != 0 ? NULL
					  : json_pack("[s, s, s, s, s, s, s, s]", "CHOWN",
						      "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL",
						      "SETGID", "SETUID", "NET_BIND_SERVICE");
	return json_pack("{s:b, s:{s:[s], s:o*}}", "allowPrivilegeEscalation", false,
			 "capabilities", "drop", "ALL", "add", added);
}

static json_t *mount(const char *volume, const char *part, const char *target, bool read_only)
{
	return json_pack("{s:s, s:s*, s:s, s:b}", "name", volume, "subPath", part, "mountPath",
			 target, "readOnly", read_only);
}

static json_t *container(const struct box *box, const char *name, const char *image,
			 json_t *command, json_t *mounts)
{
	return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:s}", "name", name, "image", image,
			 "command", command, "volumeMounts", mounts, "resources", resources(box),
			 "securityContext", confinement(box), "terminationMessagePolicy",
			 "FallbackToLogsOnError");
}

static json_t *init_container(const struct box *box)
{
	return container(box, "guest", option_or(box->definition, "guest_image", ""),
			 json_pack("[s, s, s, s, s, s]", GUEST_IN_IMAGE, "--furnish",
				   VOLUME_IN_INIT "/workspace", VOLUME_IN_INIT "/home",
				   VOLUME_IN_INIT "/tmp", VOLUME_IN_INIT "/lock"),
			 json_pack("[o, o]", mount("tools", NULL, POD_TOOLS, false),
				   mount("files", NULL, VOLUME_IN_INIT, false)));
}

static json_t *sandbox_container(const struct box *box)
{
	json_t *sandbox = container(
		box, KUBE_CONTAINER, json_get_text(box->definition, "image", ""),
		json_pack("[s, s, s, o]", POD_GUEST, "--listen-pod",
			  "--spool-directory=" SPOOL_DIRECTORY,
			  json_sprintf("--spool-bytes=%" PRIu64, box->settings->spool_bytes)),
		json_pack(
			"[o, o, o, o, o, o, o, o]", mount("tools", NULL, POD_TOOLS, true),
			mount("tools", POD_SSH_CONFIG, "/etc/ssh/ssh_config.d/sandbar.conf", true),
			mount("spool", NULL, SPOOL_DIRECTORY, false),
			mount("memory", NULL, "/dev/shm", false),
			mount("files", "workspace", "/workspace", false),
			mount("files", "home", home_of(box), false),
			mount("files", "lock", POD_LOCK, false),
			mount("files", "tmp", "/tmp", false)));
	json_object_update_new(sandbox,
			       json_pack("{s:s, s:[{s:s, s:s}, {s:s, s:s}]}", "workingDir",
					 "/workspace", "env", "name", "HOME", "value", home_of(box),
					 "name", "LANG", "value", "C.UTF-8"));
	return sandbox;
}

static json_t *volumes(const struct box *box)
{
	json_t *spool = json_pack(
		"{s:o}", "sizeLimit",
		json_sprintf("%" PRIu64 "Mi", box->settings->spool_bytes / MIB + SPOOL_SLACK_MB));
	return json_pack("[{s:s, s:{}}, {s:s, s:o}, {s:s, s:{s:s}}, {s:s, s:{s:o}}]", "name",
			 "tools", "emptyDir", "name", "spool", "emptyDir", spool, "name", "memory",
			 "emptyDir", "medium", "Memory", "name", "files", "persistentVolumeClaim",
			 "claimName", json_sprintf(KUBE_NAME, box->name));
}

static json_t *identity(const struct box *box)
{
	json_int_t user = user_of(box);
	return json_pack("{s:I, s:I, s:b, s:I, s:s, s:{s:s}}", "runAsUser", user, "runAsGroup",
			 user, "runAsNonRoot", user != 0, "fsGroup", user, "fsGroupChangePolicy",
			 "OnRootMismatch", "seccompProfile", "type", "RuntimeDefault");
}

/* A pod's must be a DNS label. */
static json_t *hostname(const struct box *box)
{
	char label[HOSTNAME_MAX + 1];
	size_t length = strnlen(box->hostname, HOSTNAME_MAX);
	for (size_t i = 0; i < length; i++) {
		unsigned char letter = (unsigned char)box->hostname[i];
		label[i] = (char)(isalnum(letter) ? tolower(letter) : '-');
	}
	while (length > 0 && label[length - 1] == '-')
		length--;
	return length > 0 && label[0] != '-' ? json_stringn(label, length) : NULL;
}

static json_t *placement(const struct box *box)
{
	json_t *secrets = json_array();
	size_t i;
	json_t *name;
	json_array_foreach (option(box, "pull_secrets"), i, name)
		json_array_append_new(secrets, json_pack("{s:O}", "name", name));
	return json_pack("{s:O*, s:O*, s:O*, s:o}", "runtimeClassName",
			 option(box, "runtime_class"), "nodeSelector", option(box, "node_selector"),
			 "tolerations", option(box, "tolerations"), "imagePullSecrets", secrets);
}

json_t *manifest_of_pod(const struct box *box)
{
	/* The proxy resolves names, so a look-up inside should fail at once, and not time out. */
	json_t *spec = json_pack(
		"{s:[o], s:[o], s:o, s:o, s:o*, s:s, s:i, s:b, s:b, s:s, s:{s:[s]}}",
		"initContainers", init_container(box), "containers", sandbox_container(box),
		"volumes", volumes(box), "securityContext", identity(box), "hostname",
		hostname(box), "restartPolicy", "Never", "terminationGracePeriodSeconds", 1,
		"automountServiceAccountToken", false, "enableServiceLinks", false, "dnsPolicy",
		"None", "dnsConfig", "nameservers", "127.0.0.1");
	json_object_update_new(spec, placement(box));
	return json_pack("{s:o, s:o}", "metadata", metadata(box), "spec", spec);
}
