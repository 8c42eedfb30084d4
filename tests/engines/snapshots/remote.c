/* Snapshots that another machine or a plugin keeps. */
#include "tests/engines/snapshots/calls.h"
#include "tests/engines/ssh/host.h"

static void check_round_trip(const char *store)
{
	static const char survey[] = "stat -c '%n %a %h' *";
	box_create();
	box_output("mkdir closed; touch closed/file one; ln one two; chmod 0 closed one");
	take_snapshot("box", "saved");
	box_output("rm two; touch later");
	fork_box("copy");
	roll_back("saved");
	assert_text(box_output(survey), "closed 0 2\none 0 2\ntwo 0 2\n");
	assert_text(output_in("copy", survey), "closed 0 2\nlater 644 1\none 0 1\n");
	assert_contains(on_host(text("ls %s/snapshots/*/files/workspace", store)), "two");
	delete_snapshot("saved");
	assert_status(api_delete("/v1/sandboxes/copy"), 204);
	assert_status(api_delete(BOX), 204);
	wait_until(*on_host(text("find %s/* -mindepth 1", store)) == '\0');
}

static void check_host(const char *isolation, bool ordinary)
{
	struct sshd *sshd = sshd_start_as(.ordinary = ordinary);
	json_t *options = host_options(sshd, sshd->port);
	json_object_set_new(options, "isolation", json_string(isolation));
	host_use(options);
	check_round_trip(text("%s/sandboxes", sshd->home));
}

E2E(copies, stay_on_an_ssh_host)
{
	check_host("bubblewrap", true);
}

E2E(copies, stay_on_an_ssh_host_without_isolation)
{
	check_host("none", false);
}

E2E(copies, are_kept_and_removed_by_the_example_plugin)
{
	engine_use(&plugin_engine);
	box_create();
	box_output("touch file");
	take_snapshot("box", "saved");
	assert_text(on_host("ls provider/snapshots/*/files/workspace"), "file\n");
	delete_snapshot("saved");
	wait_until(*on_host("ls provider/snapshots") == '\0');
}
