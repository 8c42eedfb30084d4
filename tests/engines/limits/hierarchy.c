/* A machine has its controllers on one version, so the logic for both runs on plain directories. */
#include "backends/limits/hierarchy.h"

#include "backends/limits/controllers.h"
#include "tests/e2e/backends/host_files.h"

#include <unistd.h>

#define V2_MOUNT "30 20 0:9 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
#define ESCAPED_MOUNT "30 20 0:9 /a\\134x2db /c\\040g rw - cgroup2 cgroup2 rw\n"
#define V1_MOUNTS                                                                                  \
	"31 20 0:1 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"                                    \
	"32 20 0:2 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"                          \
	"33 20 0:3 /pod /cg/memory rw - cgroup cgroup rw,memory\n"
#define V1_MEMBERSHIPS "3:cpuset:/x\n2:cpu,cpuacct:/a:b\n1:memory:/pod/c\n0::/d\n"

Test(cgroup_tree, finds_the_parent)
{
	static const struct {
		struct cgroup_view view;
		const char *controller, *parent, *expected;
	} cases[] = {
		{{V2_MOUNT, "0::/\n"}, "pids", NULL, "v2 /cg"},
		{{V2_MOUNT, "0::/a.scope\n"}, "pids", NULL, "v2 /cg/a.scope"},
		{{V2_MOUNT, "0::/a.scope/" SERVER_LEAF "\n"}, "pids", NULL, "v2 /cg/a.scope"},
		{{V2_MOUNT, "0::/a.scope\n"}, "cpu", "/boxes", "v2 /cg/boxes"},
		{{ESCAPED_MOUNT, "0::/a\\x2db/d\n"}, "pids", NULL, "v2 /c g/d"},
		{{V2_MOUNT V1_MOUNTS, V1_MEMBERSHIPS}, "cpu", NULL, "v1 /cg/cpu,cpuacct/a:b"},
		{{V2_MOUNT V1_MOUNTS, V1_MEMBERSHIPS}, "memory", NULL, "v1 /cg/memory/c"},
		{{V2_MOUNT V1_MOUNTS, V1_MEMBERSHIPS}, "pids", NULL, "v2 /cg/d"},
		{{V1_MOUNTS, V1_MEMBERSHIPS}, "memory", "/outside", "no cgroup file system"},
		{{"", ""}, "pids", NULL, "no cgroup file system"},
		{{V2_MOUNT, "0::/\n"}, "pids", "/a/../..", "such as /sandbar"},
		{{V2_MOUNT, "0::/\n"}, "pids", "/sys/fs/cgroup/a", "such as /sandbar"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct hierarchy found;
		struct error err;
		if (hierarchy_find(&cases[i].view, cases[i].controller, cases[i].parent, &found,
				   &err) < 0)
			assert_contains(err.message, cases[i].expected);
		else
			assert_text(text("v%d %s", found.unified ? 2 : 1, found.parent),
				    cases[i].expected);
	}
}

/* Gives the error's message, or "". */
static const char *prepare_v2(const char *controller, const char *members)
{
	on_host("mkdir -p cg/" SERVER_LEAF "; cd cg; echo domain >cgroup.type; echo cpuset memory "
		">cgroup.controllers; : >cgroup.subtree_control; : >" SERVER_LEAF "/cgroup.procs");
	file_create("cg/cgroup.procs", members, strlen(members));
	struct hierarchy hierarchy = {
		.controller = controller, .unified = true, .is_own = true, .parent = "cg"};
	struct error err;
	return hierarchy_prepare(&hierarchy, &err) < 0 ? text("%s", err.message) : "";
}

static void assert_changes(const char *moved, const char *enabled)
{
	assert_text(file_text("cg/" SERVER_LEAF "/cgroup.procs"), moved);
	assert_text(file_text("cg/cgroup.subtree_control"), enabled);
}

E2E(cgroup_tree, v2_moves_only_the_server_out_of_the_way)
{
	assert_text(prepare_v2("memory", ""), "");
	assert_changes("", "+memory");
	assert_text(prepare_v2("memory", text("%d\n", getpid())), "");
	assert_changes(text("%d", getpid()), "+memory");
	assert_contains(prepare_v2("memory", text("%d\n1\n", getpid())), "Delegate=yes");
	assert_changes("", "");
	assert_contains(prepare_v2("cpu", ""), "has not been given the cpu controller");
}

E2E(cgroup_tree, v2_gets_each_limit_and_no_swap)
{
	on_host("touch memory.max memory.swap.max cpu.max pids.max");
	struct error err;
	for (const struct controller *each = controllers; each->name != NULL; each++)
		require(each->set(".", true, 16, &err) == 0, "%s", err.message);
	assert_text(on_host("paste -d, memory.max memory.swap.max cpu.max pids.max"),
		    "16777216,0,1600000 100000,16\n");
}
