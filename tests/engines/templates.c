/* The example templates, and limits on a warm sandbox. */
#include "tests/engines/limits/checks.h"
#include "tests/support/cli.h"
#include "tests/support/lifecycle.h"

#define TEMPLATE "/v1/templates/default"

/* No registry is in reach, so the test's own image and a local command stand in. */
static void use_example(const char *name)
{
	json_t *template = scratch_json(
		json_load_file(source_path(text("deploy/templates/%s.json", name)), 0, NULL));
	if (json_object_get(template, "image") != NULL) {
		json_object_set_new(template, "image",
				    json_sprintf("tar:%s", engines_path("image.tar")));
		json_object_set(template, "setup",
				pack("[s]", "echo installed >/usr/share/marker"));
	}
	assert_status(api("PUT", TEMPLATE, .json = template), 200);
}

static void await_warm(void)
{
	wait_until(int_of(api_get(TEMPLATE), "status.warm_ready") > 0);
}

static const char *memory_limit(void)
{
	return box_cgroup_text("memory.limit_in_bytes", "memory.max");
}

E2E(examples, python_on_gvisor_is_set_up_warm_and_bounded)
{
	server_start();
	use_example("python-pandas");
	await_warm();
	assert_contains(text_of(box_create(), "expires_at"), "Z");
	assert_text(box_output("echo $HOSTNAME $(</usr/share/marker)"), "default installed\n");
	assert_text(text_of(api_get(BOX), "suspend_modes.2"), "memory");
	assert_text(memory_limit(), text("%zu\n", 1024 * MIB));
	assert_error(api_post(BOX "/processes", "{s:s, s:i}", "command", ":", "timeout_ms", 120001),
		     400, "invalid_request", "max_timeout_ms");
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
}

E2E(examples, the_others_make_sandboxes)
{
	server_start();
	use_example("node");
	assert_text(session_output(text_of(sandbox_create("node"), "id"), "cat /usr/share/marker"),
		    "installed\n");
	use_example("throwaway");
	assert_text(text_of(box_create(), "labels.kind"), "throwaway");
}

E2E(runc, an_edit_to_etc_hosts_keeps_a_sandbox_awake)
{
	engine_use(&runc_engine);
	box_create();
	assert_text(text_of(box_suspend(NULL), "suspend_mode"), "disk");
	box_output("sleep 0.02; echo 127.0.0.1 db >>/etc/hosts");
	assert_text(text_of(box_suspend(NULL), "suspend_mode"), "freeze");
	assert_contains(box_output("cat /etc/hosts"), " db\n");
}

E2E(limits, are_applied_to_a_warm_sandbox)
{
	server_start();
	assert_status(api("PUT", TEMPLATE,
			  .json = pack("{s:s, s:i, s:{s:i, s:i}}", "backend", "bubblewrap", "warm",
				       1, "limits", "memory_mb", 256, "cpus", 1)),
		      200);
	await_warm();
	box_create_limited("{s:i, s:f}", "memory_mb", 64, "cpus", 0.5);
	assert_text(box_output("echo $HOSTNAME"), "default\n");
	assert_text(memory_limit(), text("%zu\n", 64 * MIB));
	assert_contains(box_cgroup_text("cpu.cfs_quota_us", "cpu.max"), "50000");
	engine_remove(&bubblewrap_engine, "box");

	await_warm();
	box_create_limited("{s:i}", "memory_mb", 512);
	assert_text(box_output("echo $HOSTNAME"), "box\n");
	assert_text(memory_limit(), text("%zu\n", 512 * MIB));
}
