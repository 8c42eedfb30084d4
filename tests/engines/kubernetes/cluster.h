/* The cluster that scripts/cluster has started. Tests share it, each in a namespace of its own. */
#pragma once

#include "tests/engines/engine.h"

#define SANDBOX_IMAGE "sandbox:test"
#define SERVER_IMAGE "sandbar:test"

/* Makes the namespace, which enforces the restricted profile. Fine to repeat. */
void cluster_join(void);
/* The same for a test that disturbs the cluster, and so waits to have it alone. */
void cluster_join_alone(void);
const char *cluster_namespace(void);
const char *cluster_path(const char *name);
json_t *cluster_template(void);
/* With one more option. */
json_t *with_pod_option(json_t *template, const char *name, json_t *value);

/* In the test's namespace, unless the arguments name another. kubectl must succeed, and gives what
 * it printed. */
#define KUBECTL(...)                                                                               \
	LIST("kubectl", "--kubeconfig", cluster_path("kubeconfig"), "--namespace",                 \
	     cluster_namespace(), __VA_ARGS__)
#define kubectl_try(...) program_wait(program_start(.argv = KUBECTL(__VA_ARGS__)))
#define kubectl(...) ({ assert_exit(kubectl_try(__VA_ARGS__), 0)->out; })
/* Of the sandbox "box". */
const char *box_pod(void);

/* Of one of the cluster's programs, such as "kubelet". */
void cluster_signal(const char *program, const char *signal_name);
double cluster_cpu_seconds(const char *program);
double cluster_memory_mib(const char *program);
