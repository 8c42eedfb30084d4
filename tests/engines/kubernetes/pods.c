/* What a sandbox's pod is, and what a user learns when there can be none. */
#include "tests/engines/kubernetes/cluster.h"
#include "tests/support/lifecycle.h"

static struct reply *define(json_t *template)
{
	return api("PUT", "/v1/templates/default", .json = template);
}

static const char *described(const char *kind, const char *name, const char *path)
{
	return kubectl("get", kind, name, text("--output=jsonpath=%s", path));
}

static void check_description(void)
{
	assert_text(described("pod", box_pod(),
			      "{.spec.containers[0].resources.limits} {.status.qosClass} "
			      "{.spec.runtimeClassName} {.spec.nodeSelector} "
			      "{.spec.tolerations[0].key} {.spec.imagePullSecrets}"),
		    "{\"cpu\":\"500m\",\"memory\":\"200Mi\"} Guaranteed plain "
		    "{\"kubernetes.io/os\":\"linux\"} spot [{\"name\":\"login\"}]");
	assert_text(described("pvc", box_pod(), "{.spec.resources.requests.storage}"), "300Mi");
	assert_text(described("networkpolicy", "sandbar-deny-all", "{.spec}"),
		    "{\"podSelector\":{\"matchLabels\":{\"app.kubernetes.io/managed-by\":"
		    "\"sandbar\"}},\"policyTypes\":[\"Ingress\",\"Egress\"]}");
	assert_text(
		kubectl("get", "pods", "-o", "name", "-l", "app.kubernetes.io/managed-by=sandbar"),
		text("pod/%s\n", box_pod()));
}

static void check_interior(void)
{
	assert_text(
		box_output("echo $(id -u) $(hostname) $FROM_IMAGE $(stat -c %u:%a . ~ /tmp); "
			   "ls -d /var/run/secrets /run/secrets /.sandbar-spool/.s* 2>/dev/null; "
			   "rm /.sandbar/* 2>/dev/null || echo kept"),
		"1000 box yes 1000:755 1000:755 1000:755\nkept\n");
	assert_text(box_output("/.sandbar/sandbar-guest --relay 2>/dev/null; "
			       "ls /proc/$(pgrep -nP 0)/fd 2>&1 | grep -c denied"),
		    "1\n");
	require(strstr(server_log(), "kubernetes_link_ended") == NULL,
		"the workload took the link");
	assert_text(box_output("[ $(tr '\\0' '\\n' </proc/1/cmdline | head -1) = "
			       "/.sandbar/sandbar-guest ] && pgrep -P 0 | tail -n +2 | "
			       "xargs kill -KILL; echo reconnected"),
		    "reconnected\n");
	wait_until(strstr(server_log(), "kubernetes_link_ended") != NULL);
}

E2E(kubernetes, makes_a_confined_pod_and_gives_it_up_when_idle)
{
	json_t *template = cluster_template();
	static const char runtime_class[] = "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, "
					    "metadata: {name: plain}, handler: runc}";
	assert_exit(program_wait(program_start(.argv = KUBECTL("apply", "-f", "-"),
					       .input = runtime_class)),
		    0);
	json_object_update(json_object_get(template, "options"),
			   pack("{s:s, s:{s:s}, s:[{s:s, s:s}], s:[s]}", "runtime_class", "plain",
				"node_selector", "kubernetes.io/os", "linux", "tolerations", "key",
				"spot", "operator", "Exists", "pull_secrets", "login"));
	json_object_set(template, "limits",
			pack("{s:i, s:f, s:i}", "memory_mb", 200, "cpus", 0.5, "disk_mb", 300));
	server_start();
	assert_status(define(template), 200);
	box_create();
	check_description();
	check_interior();

	box_output("echo kept | tee file ~/file >/tmp/file");
	assert_status(api("PATCH", BOX, .json = pack("{s:i}", "idle_suspend_s", 1)), 200);
	wait_until(strcmp(state_of("box"), "suspended") == 0);
	assert_text(kubectl("get", "pod,pvc", "-o", "name"),
		    text("persistentvolumeclaim/%s\n", box_pod()));
	assert_text(box_output("cat file ~/file /tmp/file"), "kept\nkept\nkept\n");

	box_suspend(NULL);
	kubectl("delete", "pvc", box_pod());
	assert_error(api("POST", BOX "/resume"), 503, "unavailable", "has gone from the namespace");
	engine_remove(&kubernetes_engine, "box");
}

E2E(kubernetes, runs_as_root_and_replaces_a_silent_link)
{
	json_t *template = with_pod_option(cluster_template(), "user", pack("i", 0));
	kubectl("label", "--overwrite", "namespace", cluster_namespace(),
		"pod-security.kubernetes.io/enforce=baseline");
	server_start();
	assert_status(define(template), 200);
	box_create();
	assert_text(box_output("touch /etc/own ~/own && chown 5:5 /etc/own ~/own && "
			       "stat -c %u:%n /etc/own ~/own"),
		    "5:/etc/own\n5:/root/own\n");
	box_start("stop", "[ $(</proc/1/comm) = sandbar-guest ] && kill -STOP $(pgrep -nP 0); "
			  "echo unheard");
	assert_text(text_of(box_wait("stop"), "stdout"), "unheard\n");
	assert_contains(server_log(), "the connection went silent");
	engine_remove(&kubernetes_engine, "box");
}

static void assert_no_start(json_t *template, int status, const char *reason)
{
	assert_status(define(template), 200);
	struct reply *refusal = assert_status(api_post("/v1/sandboxes", "{}"), status);
	assert_contains(text_of(refusal, "error.message"), reason);
}

static json_t *template_with(const char *name, json_t *value)
{
	return with_pod_option(cluster_template(), name, scratch_json(value));
}

static json_t *template_of(const char *image)
{
	json_t *template = cluster_template();
	json_object_set_new(template, "image", json_string(image));
	return template;
}

E2E(kubernetes, gives_the_clusters_own_reasons)
{
	server_start();
	json_t *impatient = template_with("schedule_timeout_s", json_integer(3));
	assert_no_start(with_pod_option(impatient, "node_selector", pack("{s:s}", "gpu", "yes")),
			503, "didn't match Pod's node affinity/selector");
	impatient = template_with("schedule_timeout_s", json_integer(1));
	assert_no_start(
		with_pod_option(impatient, "storage_class", scratch_json(json_string("absent"))),
		503, "\"absent\" not found");
	/* Nothing listens there, in the cluster's own network. */
	assert_no_start(template_of("127.0.0.1:1/absent:1"), 503, "ErrImagePull");
	assert_no_start(template_with("guest_image", json_string(SANDBOX_IMAGE)), 503,
			"options.guest_image ended with 128");
	assert_no_start(template_with("runtime_class", json_string("absent")), 503,
			"RuntimeClass \"absent\" not found");
	assert_no_start(template_with("user", json_integer(0)), 503, "violates PodSecurity");
	assert_no_start(template_with("tolerations", json_pack("[{s:s}]", "kee", "spot")), 503,
			"unknown field");
	assert_no_start(template_with("namespace", json_string("absent")), 503,
			"namespaces \"absent\" not found");
	assert_no_start(template_with("context", json_string("absent")), 400,
			"no context \"absent\"");
	wait_until(json_array_size(json_of(api_get("/v1/sandboxes"), "items")) == 0);
	wait_until(*kubectl("get", "pod,pvc", "-o", "name") == '\0');

	assert_error(define(template_of("tar:/image.tar")), 400, "invalid_request",
		     "nodes can pull");
	assert_error(define(template_with("namespace", json_string("a/../b"))), 400,
		     "invalid_request", "options.namespace");
	json_t *limited = cluster_template();
	json_object_set(limited, "limits", pack("{s:i}", "pids", 100));
	assert_error(define(limited), 400, "invalid_request", "podPidsLimit");
}
