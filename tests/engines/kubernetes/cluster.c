#include "tests/engines/kubernetes/cluster.h"

#include "base/id.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static char namespace[ID_SIZE];

const char *cluster_path(const char *name)
{
	const char *directory = getenv("SANDBAR_CLUSTER");
	require(directory != NULL, "these tests need their cluster; run `scripts/test kubernetes`");
	return text("%s/%s", directory, name);
}

static void join(int lock_kind)
{
	if (namespace[0] != '\0')
		return;
	/* It is held until the test's process ends. */
	require(flock(open(cluster_path("ready"), O_RDONLY | O_CLOEXEC), lock_kind) == 0);
	id_random(namespace, "test-", 8);
	const char *objects = text("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: "
				   "{pod-security.kubernetes.io/enforce: restricted}}}",
				   namespace);
	assert_exit(
		program_wait(program_start(.argv = KUBECTL("create", "--validate=false", "-f", "-"),
					   .input = text("---\n%s", objects))),
		0);
	wait_until(kubectl_try("get", "serviceaccount", "default")->exit_code == 0);
}

void cluster_join(void)
{
	join(LOCK_SH);
}

void cluster_join_alone(void)
{
	join(LOCK_EX);
}

const char *cluster_namespace(void)
{
	require(namespace[0] != '\0');
	return namespace;
}

json_t *cluster_template(void)
{
	cluster_join();
	return pack("{s:s, s:s, s:{s:s, s:s, s:s}}", "backend", "kubernetes", "image",
		    SANDBOX_IMAGE, "options", "kubeconfig", cluster_path("kubeconfig"), "namespace",
		    namespace, "guest_image", SERVER_IMAGE);
}

json_t *with_pod_option(json_t *template, const char *name, json_t *value)
{
	json_object_set(json_object_get(template, "options"), name, value);
	return template;
}

const char *box_pod(void)
{
	return text("sandbar-%s", text_of(api_get(BOX), "uid"));
}

static long pid_in(const char *name)
{
	long pid = strtol(file_text(cluster_path(name)), NULL, 10);
	require(pid > 1);
	return pid;
}

void cluster_signal(const char *program, const char *signal_name)
{
	assert_exit(program_run("nsenter",
				text("--pid=/proc/%ld/ns/pid_for_children", pid_in("outer-pid")),
				"kill", "-s", signal_name,
				text("%ld", pid_in(text("%s.pid", program)))),
		    0);
}

static const char *process_file(const char *program, const char *name)
{
	return file_text(text("/proc/%ld/root/proc/%ld/%s", pid_in("outer-pid"),
			      pid_in(text("%s.pid", program)), name));
}

double cluster_cpu_seconds(const char *program)
{
	/* User and system time are the twelfth and thirteenth fields after the name. */
	char *field = strrchr(process_file(program, "stat"), ')');
	for (int i = 0; i < 12 && field != NULL; i++)
		field = strchr(field + 1, ' ');
	require(field != NULL);
	double user = strtod(field, &field);
	return (user + strtod(field, NULL)) / (double)sysconf(_SC_CLK_TCK);
}

double cluster_memory_mib(const char *program)
{
	const char *line = strstr(process_file(program, "status"), "VmRSS:");
	require(line != NULL);
	return strtod(line + strlen("VmRSS:"), NULL) / KIB;
}

static void delete_pod(const char *uid)
{
	kubectl("delete", "pod", text("sandbar-%s", uid), "--wait=false");
}

static void assert_gone(const char *uid)
{
	const char *name = text("sandbar-%s", uid);
	wait_until(*kubectl("get", "pod,pvc", name, "--ignore-not-found") == '\0');
}

const struct engine kubernetes_engine = {
	.template = cluster_template, .kill = delete_pod, .assert_gone = assert_gone};
