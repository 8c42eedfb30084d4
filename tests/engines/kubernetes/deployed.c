/* The server as deploy/kubernetes/ runs it, with its own service account. */
#include "tests/engines/kubernetes/cluster.h"
#include "tests/support/cli.h"

#include <signal.h>
#include <sys/stat.h>

#define COUNT_UP "for i in $(seq 300); do seq $i 3000; sleep 0.02; done"
#define in_server(...) kubectl("--namespace=sandbar", "exec", "sandbar-0", "--", __VA_ARGS__)

/* With an overlay that names the image, as a user's would. */
static void deploy(void)
{
	static const char overlay[] =
		"resources: [base]\nimages: [{name: sandbar, newTag: test}]\n";
	file_create("kustomization.yaml", overlay, strlen(overlay));
	assert_exit(program_run("cp", "-r", source_path("deploy/kubernetes"), "base"), 0);
	assert_exit(program_run("kubectl", "--kubeconfig", cluster_path("kubeconfig"), "apply",
				"--kustomize", "."),
		    0);
}

static void await_server(void)
{
	wait_until(
		kubectl_try("--namespace=sandbar", "wait", "--for=condition=Ready", "pod/sandbar-0")
			->exit_code == 0);
}

/* Sets `port` if it is 0. */
static struct program *forward(int *port)
{
	struct program *forwarder =
		program_start(.argv = KUBECTL("--namespace=sandbar", "port-forward",
					      "--address=127.0.0.1", "service/sandbar",
					      *port != 0 ? text("%d:7777", *port) : ":7777"));
	wait_for_output(forwarder, " -> ");
	*port = (int)strtol(strchr(program_output(forwarder), ':') + 1, NULL, 10);
	return forwarder;
}

static const char *account_may(const char *namespace, const char *verb, const char *resource)
{
	return kubectl_try("auth", "can-i", "--as=system:serviceaccount:sandbar:sandbar",
			   "--namespace", namespace, verb, resource)
		->out;
}

E2E(kubernetes, a_deployed_server_loses_its_pod_and_no_byte)
{
	cluster_join();
	deploy();
	await_server();
	in_server("sandbar", "template", "set", "default", "--backend", "kubernetes", "--image",
		  SANDBOX_IMAGE, "-o", "namespace=sandbar-boxes", "-o",
		  text("guest_image=%s", SERVER_IMAGE));
	server.token = in_server("sandbar", "token", "create", "--role", "user");
	server.token = text("%.*s", (int)strcspn(server.token, "\n"), server.token);
	int port = 0;
	struct program *forwarder = forward(&port);
	use_port(port);
	sandbar_ok("create", "box");

	/* The command cannot end until the next server opens the gate. */
	struct program *client =
		program_start(.argv = SANDBAR("exec", "box", "--", "bash", "-c",
					      "echo ran >>runs; " COUNT_UP
					      "; " GATE("gate") "; echo end; exit 3"));
	wait_for_output(client, "3000\n");
	kubectl("--namespace=sandbar", "delete", "pod", "sandbar-0");
	kill(forwarder->pid, SIGKILL);
	program_wait(forwarder);
	await_server();
	forward(&port);
	assert_text(sandbar_ok("exec", "box", "--", "sh", "-c", "touch gate; cat runs")->out,
		    "ran\n");
	const struct buf *expected =
		program_run("bash", "-c", "sleep() { :; }; " COUNT_UP "; echo end")->out_bytes;
	assert_bytes(assert_exit(program_wait(client), 3)->out_bytes, expected->data,
		     expected->length);

	sandbar_ok("rm", "box");
	wait_until(*kubectl("--namespace=sandbar-boxes", "get", "pod,pvc", "-o", "name") == '\0');
	assert_text(account_may("sandbar-boxes", "create", "pods"), "yes\n");
	assert_text(account_may("sandbar", "create", "pods"), "no\n");
	assert_text(account_may("sandbar-boxes", "get", "secrets"), "no\n");
	assert_text(account_may("sandbar-boxes", "delete", "networkpolicies"), "no\n");
}
