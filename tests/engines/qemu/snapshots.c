/* The layers behind a virtual machine's snapshots. */
#include "tests/engines/qemu/engine.h"

#define ROUNDS 16

static int64_t number_on_host(const char *script)
{
	return strtoll(on_host(script), NULL, 10);
}

static int64_t depth_of(const char *id)
{
	return number_on_host(text("ls %s/*.qcow2 | wc -l", file_of(id, "files")));
}

/* Hard links count once. */
static int64_t layers_mb(void)
{
	return number_on_host("find \"$SANDBAR_STATE\" -name '*.qcow2' -print0 | "
			      "du -cm --files0-from=- | tail -n1");
}

static void take(const char *id)
{
	int status = api_post(BOX "/snapshots", "{s:s}", "id", id)->status;
	require(status == 200 || status == 201, "snapshot %s got %d", id, status);
}

static void delete_snapshots(void)
{
	json_t *items = json_of(api_get("/v1/snapshots"), "items");
	for (size_t i = 0; i < json_array_size(items); i++)
		assert_status(api_delete("/v1/snapshots/%s",
					 json_get_text(json_array_get(items, i), "id", "")),
			      204);
}

static void assert_nothing_is_left(void)
{
	wait_until(*on_host("cd \"$SANDBAR_STATE\"; find boxes snapshots -mindepth 1") == '\0');
}

static struct reply *create_from(const char *snapshot, int disk_mb)
{
	return api_post(SANDBOXES, "{s:s, s:s, s:{s:i}}", "id", "copy", "from_snapshot", snapshot,
			"limits", "disk_mb", disk_mb);
}

/* The server dies in every other snapshot, at any point after the first file is made. */
static void snapshot_in_rounds(void)
{
	for (int round = 1; round <= ROUNDS; round++) {
		box_output(text("echo %d >>rounds", round));
		const char *id = text("round%d", round);
		if (round % 2 == 0) {
			kill_server_during(BOX "/snapshots", text("{\"id\":\"%s\"}", id),
					   file_of("box", "layer.partial"), true, round / 2);
			server_start_again();
		}
		take(id);
		require(depth_of("box") <= 10);
	}
}

E2E(qemu_snapshots, stay_shallow_and_shared_and_outlive_their_source)
{
	on_host(text("cp %s kernel.deb", engines_path("kernel.deb")));
	server_start();
	json_t *template = qemu_engine.template();
	json_object_set_new(json_object_get(template, "options"), "kernel",
			    json_string(host_path("kernel.deb")));
	assert_status(api("PUT", "/v1/templates/default", .json = template), 200);
	assert_status(api_post(SANDBOXES, "{s:s, s:{s:i}}", "id", "box", "limits", "disk_mb", 200),
		      201);
	const char *sum = box_output("yes data | head -c 64M >big; cksum big");
	snapshot_in_rounds();
	require(layers_mb() < 128, "the large file was copied: %jd MiB", (intmax_t)layers_mb());
	/* What QEMU has merged and the server has removed takes no room. */
	assert_text(on_host(text("ls -l /proc/$(pgrep -P $(cut -d' ' -f1 %s))/fd | "
				 "grep 'qcow2 (deleted)' || true",
				 file_of("box", "pid"))),
		    "");
	box_output("echo later >>rounds");
	engine_remove(&qemu_engine, "box");
	on_host("rm -r kernel.deb \"$SANDBAR_STATE\"/kernels");

	const char *last = text("round%d", ROUNDS);
	assert_error(create_from(last, 100), 400, "invalid_request", "cannot shrink");
	api_delete(SANDBOXES "/copy");
	assert_status(create_from(last, 600), 201);
	delete_snapshots();
	const char *seen = text_of(
		sandbox_run("copy", "cksum big; cat rounds; fallocate -l 400M more && echo grown"),
		"stdout");
	assert_text(seen, text("%s%sgrown\n", sum, on_host(text("seq %d", ROUNDS))));
	engine_remove(&qemu_engine, "copy");
	assert_nothing_is_left();
}

E2E(qemu_snapshots, of_a_sleeping_machine_stay_shallow_and_roll_back)
{
	engine_use(&qemu_engine);
	box_create();
	box_start("sleeper", "sleep 600");
	for (int round = 1; round <= 11; round++) {
		box_output(text("echo %d >>rounds", round));
		if (round > 7)
			assert_status(api_post(BOX "/suspend", "{s:s}", "mode", "memory"), 200);
		take(text("round%d", round));
	}
	take("again");
	assert_number(depth_of("box"), 11);
	assert_text(box_output("cat rounds"), on_host("seq 11"));
	require(depth_of("box") <= 6);
	assert_text(text_of(api_get(PROCESS("sleeper")), "state"), "running");
	assert_text(on_host("find \"$SANDBAR_STATE\"/snapshots -name 'memory*'"), "");

	kill_server_during(BOX "/rollback", "{\"snapshot\":\"round10\"}",
			   box_path("files.committed"), true, 0);
	server_start_again();
	assert_text(box_output("cat rounds"), on_host("seq 10"));
	delete_snapshots();
	engine_remove(&qemu_engine, "box");
	assert_nothing_is_left();
}
