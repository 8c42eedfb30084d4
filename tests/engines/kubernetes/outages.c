/* An API server that restarts, is busy or changes its mind about us, and a node that is lost. */
#include "tests/engines/kubernetes/cluster.h"
#include "tests/support/cli.h"
#include "tests/support/lifecycle.h"

#include <sys/stat.h>

static void assert_lost(const char *id, const char *reason)
{
	struct reply *process = box_wait(id);
	assert_text(text_of(process, "state"), "lost");
	assert_text(text_of(process, "stdout"), "begun\n");
	assert_contains(text_of(api_get(BOX), "reason"), reason);
}

static void start_sleeper(const char *id)
{
	box_start(id, "echo kept >file; echo begun; exec sleep 999");
	box_wait_output(id, "begun");
}

E2E(kubernetes, outlasts_the_api_server_and_the_node)
{
	cluster_join_alone();
	engine_use(&kubernetes_engine);
	box_create();
	box_start("count", "for i in $(seq 100); do seq 2000; sleep 0.02; done; exit 3");
	box_wait_output("count", "2000");
	cluster_signal("kube-apiserver", "KILL");
	assert_number(int_of(box_wait("count"), "exit_code"), 3);
	const struct buf *expected =
		program_run("sh", "-c", "for i in $(seq 100); do seq 2000; done")->out_bytes;
	assert_bytes(&api_get(PROCESS("count") "/output")->body, expected->data, expected->length);
	assert_contains(server_log(), "kubernetes_link_ended");

	/* With the kubelet stopped, nothing ends the pod or confirms its delete. */
	start_sleeper("sleeper");
	cluster_signal("kubelet", "STOP");
	const char *eviction = text("{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", "
				    "\"metadata\": {\"name\": \"%s\"}}",
				    box_pod());
	const char *path =
		text("/api/v1/namespaces/%s/pods/%s/eviction", cluster_namespace(), box_pod());
	int evicted =
		program_wait(program_start(.argv = KUBECTL("create", "--raw", path, "-f", "-"),
					   .input = eviction))
			->exit_code;
	if (evicted == 0)
		box_wait("sleeper");
	cluster_signal("kubelet", "CONT");
	assert_number(evicted, 0);
	assert_lost("sleeper", "EvictionByEvictionAPI");
	/* The watch told it, and not the silence. */
	assert_contains(server_log(), "\"reason\":\"its pod has ended: EvictionByEvictionAPI");
	assert_text(box_output("cat file"), "kept\n");
	engine_remove(&kubernetes_engine, "box");
}

static void write_text(const char *path, const char *content)
{
	file_create(path, content, strlen(content));
}

static void write_kubeconfig(int port, const char *current)
{
	write_text(
		"config",
		text("current-context: %s\n"
		     "clusters:\n- name: gate\n  cluster:\n"
		     "    server: https://127.0.0.1:%d/prefix/\n    certificate-authority: %s\n"
		     "contexts:\n"
		     "- {name: file, context: {cluster: gate, user: file, namespace: %s}}\n"
		     "- {name: plugin, context: {cluster: gate, user: plugin, namespace: other}}\n"
		     "users:\n- name: file\n  user: {tokenFile: token}\n"
		     "- name: plugin\n  user:\n    exec:\n"
		     "      apiVersion: client.authentication.k8s.io/v1\n"
		     "      command: ./plugin\n      args: [token]\n"
		     "      env: [{name: DIRECTORY, value: '%s'}]\n",
		     current, port, cluster_path("ca.crt"), cluster_namespace(), fixture.root));
}

static void define_through_gate(void)
{
	json_t *template = cluster_template();
	json_object_set_new(template, "options",
			    json_pack("{s:s, s:s}", "kubeconfig", text("%s/config", fixture.root),
				      "guest_image", SERVER_IMAGE));
	assert_status(api("PUT", "/v1/templates/default", .json = template), 200);
}

E2E(kubernetes, copes_with_a_busy_api_and_rotating_tokens)
{
	cluster_join();
	write_text("token", "first\n");
	write_text("plugin", "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >>\"$DIRECTORY/asked\"\n"
			     "echo '{\"status\": {\"token\": \"'$(cat \"$DIRECTORY/$1\")'\", "
			     "\"expirationTimestamp\": \"2200-01-01T00:00:00Z\"}}'\n");
	require(chmod("plugin", 0755) == 0);
	struct program *gate =
		program_start(.argv = LIST("python3",
					   source_path("tests/engines/kubernetes/gate.py"),
					   cluster_path("")));
	wait_for_output(gate, "\n");
	int port = (int)strtol(program_output(gate), NULL, 10);
	write_kubeconfig(port, "file");
	server_start();
	define_through_gate();
	box_create();
	start_sleeper("sleeper");
	assert_contains(program_output(gate), "429 POST pods\n");
	require(strstr(program_output(gate), "too soon") == NULL, "it ignored Retry-After");

	/* The pod goes while the watch hears nothing, so only a new list can tell. */
	write_text("token", "second\n");
	write_text("deaf", "");
	kubectl("delete", "pod", box_pod());
	assert_text(text_of(api_get(PROCESS("sleeper")), "state"), "running");
	write_text("expire", "");
	assert_lost("sleeper", "it was deleted");
	assert_contains(server_log(), "too old resource version");
	assert_contains(server_log(), "\"reason\":\"its pod has ended: it was deleted");
	assert_contains(program_output(gate), "401 ");

	/* A new sandbox follows the current context, and an old one does not. */
	write_kubeconfig(port, "plugin");
	assert_error(api_post("/v1/sandboxes", "{}"), 503, "unavailable", "\"other\" not found");
	assert_text(file_text("asked"),
		    "{\"apiVersion\":\"client.authentication.k8s.io/v1\",\"kind\":"
		    "\"ExecCredential\",\"spec\":{\"interactive\":false}}\n");
	engine_remove(&kubernetes_engine, "box");
}
