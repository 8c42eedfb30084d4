/* A state directory on a small tmpfs, in a mount namespace of the test's own. */
#include "base/state_dir.h"
#include "tests/support/e2e.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define OTHER "/v1/sandboxes/other"
#define FILL "cat /dev/zero > big 2>/dev/null; "

static struct program *holder; /* of the namespace */
static const char *state_inside;
static struct program *sandbard;

static void start_server_on_disk(void)
{
	const char *target = text("--target=%d", holder->pid);
	const char *state = text("--state=%s", state_inside);
	const char *binary = binary_path("sandbard");
	unlink(state_path(STATE_URL));
	sandbard = program_start(.argv = geteuid() == 0
						 ? LIST("nsenter", target, "--mount", binary, state)
						 : LIST("nsenter", target, "--mount", "--user",
							"--preserve-credentials", binary, state));
	wait_until(*file_text(state_path(STATE_URL)) != '\0');
	server_discover();
}

static void start_on_small_disk(void)
{
	const char *script = "mkdir -m 711 disk && mount -t tmpfs -o size=64m,mode=711 tmpfs disk "
			     "&& echo ready && exec cat";
	holder = program_start(.open_input = true,
			       .argv = geteuid() == 0
					       ? LIST("unshare", "--mount", "sh", "-c", script)
					       : LIST("unshare", "--mount", "--map-current-user",
						      "--keep-caps", "sh", "-c", script));
	wait_until(*program_output(holder) != '\0' || *program_errors(holder) != '\0');
	assert_text(program_errors(holder), "");
	/* The janitor knows our sandboxes by the directory's name, so that is repeated. */
	state_inside = text("%s/disk%s", fixture.root, strrchr(fixture.root, '/'));
	fixture.state = text("/proc/%d/root%s", holder->pid, state_inside);
	start_server_on_disk();
	box_create();
	sandbox_create("other");
	box_start("sleeper", "echo ready; sleep 999");
	box_wait_output("sleeper", "ready");
}

static size_t free_bytes(void)
{
	struct statvfs disk;
	require(statvfs(fixture.state, &disk) == 0);
	return disk.f_bavail * disk.f_frsize;
}

static size_t ballast_bytes(void)
{
	struct stat status;
	require(stat(state_path("sandbar.db-ballast"), &status) == 0);
	return (size_t)status.st_size;
}

static void end_server(int signal, int exit_code)
{
	kill(sandbard->pid, signal);
	assert_exit(program_wait(sandbard), exit_code);
}

/* With a key, as the CLI does it. */
static void kill_process(const char *id)
{
	assert_status(api("POST", text(PROCESS("%s") "/signal", id),
			  .json = pack("{s:s}", "signal", "KILL"),
			  .headers = LIST(text("Idempotency-Key: %s", id))),
		      200);
	assert_number(int_of(box_wait(id), "exit_code"), 137);
}

static void delete_box_and_see_recovery(void)
{
	assert_status(api("DELETE", BOX, .headers = LIST("Idempotency-Key: delete")), 204);
	assert_number(int_of(sandbox_run("other", "head -c 5M /dev/zero"), "output_bytes"),
		      5 * MIB);
	wait_until(ballast_bytes() == 16 * MIB);
	end_server(SIGKILL, 137);
	start_server_on_disk();
	assert_status(api_get(BOX), 404);
	assert_status(api_delete(OTHER), 204);
	end_server(SIGTERM, 0);
}

E2E(full_disk, a_flood_stops_short_of_filling_it)
{
	start_on_small_disk();
	box_start("flood", "head -c 200M /dev/zero");
	wait_until(strstr(program_errors(sandbard), "output_not_stored") != NULL);
	require(free_bytes() >= 16 * MIB);
	assert_text(text_of(sandbox_run("other", "echo alive"), "stdout"), "alive\n");
	kill_process("flood");
	kill_process("sleeper");
	delete_box_and_see_recovery();
}

E2E(full_disk, a_file_that_fills_it_can_be_removed_from_inside)
{
	start_on_small_disk();
	box_run(FILL);
	assert_text(box_output("echo alive; rm big"), "alive\n");
	assert_number(int_of(box_run("head -c 5M /dev/zero"), "output_bytes"), 5 * MIB);
	delete_box_and_see_recovery();
}

E2E(full_disk, kill_and_delete_work_while_a_file_takes_all_that_comes_free)
{
	start_on_small_disk();
	box_start("filler", "while :; do cat /dev/zero >> big 2>/dev/null; sleep 0.02; done");
	wait_until(free_bytes() == 0);
	kill_process("sleeper");
	kill_process("filler");
	delete_box_and_see_recovery();
}

E2E(full_disk, a_server_starts_on_it)
{
	start_on_small_disk();
	box_start("filler", "echo ready; " GATE("go") "; " FILL "touch filled");
	box_wait_output("filler", "ready");
	end_server(SIGTERM, 0);
	box_open_gate("go");
	wait_until(access(box_path("workspace/filled"), F_OK) == 0);
	start_server_on_disk();
	kill_process("sleeper");
	delete_box_and_see_recovery();
}

E2E(full_disk, takes_a_purge)
{
	start_on_small_disk();
	box_start("filler", "while :; do cat /dev/zero >> big 2>/dev/null; sleep 0.02; done");
	wait_until(free_bytes() == 0);
	assert_status(api_delete(BOX "?purge=true"), 204);
	require(bool_of(api_get("/v1/events/verify"), "ok"));
	end_server(SIGTERM, 0);
}
