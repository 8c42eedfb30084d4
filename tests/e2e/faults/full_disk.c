/* A state directory on a small tmpfs, in a mount namespace of the test's own. */
#include "base/fd.h"
#include "base/state_dir.h"
#include "tests/e2e/faults/faults.h"

#include <fcntl.h>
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

static void start_on_disk_of(const char *size)
{
	const char *script =
		text("mkdir -m 711 disk && mount -t tmpfs -o size=%s,mode=711 tmpfs disk "
		     "&& echo ready && exec cat",
		     size);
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

static void start_on_small_disk(void)
{
	start_on_disk_of("64m");
}

static size_t free_bytes(void)
{
	struct statvfs disk;
	require(statvfs(fixture.state, &disk) == 0);
	return disk.f_bavail * disk.f_frsize;
}

/* From outside any sandbox. */
static void fill_until(size_t left_free)
{
	auto_fd int fd = open(state_path("filler"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	for (size_t room; (room = free_bytes()) > left_free;)
		fallocate(fd, 0, lseek(fd, 0, SEEK_END), (off_t)(room - left_free));
}

static void make_room(void)
{
	require(unlink(state_path("filler")) == 0);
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
	assert_number(int_of(sandbox_run("other", "head -c 5M /dev/urandom"), "output_bytes"),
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
	box_start("flood", "head -c 200M /dev/urandom");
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
	assert_number(int_of(box_run("head -c 5M /dev/urandom"), "output_bytes"), 5 * MIB);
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

static void assert_no_space(struct reply *reply)
{
	assert_error(reply, 507, "no_space", "");
}

E2E(full_disk, an_upload_or_a_copy_that_does_not_fit_leaves_nothing)
{
	start_on_small_disk();
	box_create_known(6 * MIB);
	assert_status(api("PUT", BOX "/files?path=file", .body = "old"), 200);
	struct buf *archive = &api_get(BOX "/files/archive?path=known")->body;
	fill_until(4 * MIB);
	for (const char *const *query = LIST("file", "file&append=true", "new"); *query; query++)
		assert_no_space(api("PUT", text(BOX "/files?path=%s", *query),
				    .body = archive->data, .body_length = archive->length));
	assert_no_space(api("PUT", OTHER "/files/archive?path=.", .body = archive->data,
			    .body_length = archive->length));
	assert_no_space(api_post(BOX "/snapshots", "{}"));
	assert_no_space(api_post(BOX "/fork", "{}"));
	assert_text(box_output("ls -A; cat file"), "file\nknown\nold");
	assert_text(text_of(sandbox_run("other", "ls -A"), "stdout"), "");
	wait_until(free_bytes() > 2 * MIB);

	make_room();
	assert_status(api("PUT", BOX "/files?path=file", .body = archive->data,
			  .body_length = archive->length),
		      200);
	assert_status(api_post(BOX "/snapshots", "{}"), 201);
	end_server(SIGTERM, 0);
}

E2E(full_disk, commands_are_refused_at_last_and_none_that_was_taken_is_lost)
{
	start_on_small_disk();
	box_create_known(8 * KIB);
	/* As large as a start that may use the ballast can be. */
	const char *command = text("cat known #%s", text_repeat("x", 14 * KIB));
	int taken = 0;
	struct reply *reply;
	do {
		fill_until(0);
		reply = api_post(BOX "/processes", "{s:s, s:s}", "id", text("p%d", taken),
				 "command", command);
	} while (reply->status == 201 && ++taken < 1000);
	assert_error(reply, 507, "no_space", "disk is full");
	assert_no_spin(sandbard->pid);
	end_server(SIGKILL, 137);
	start_server_on_disk();
	kill_process("sleeper");

	make_room();
	assert_status(api_get(PROCESS("p%d"), taken), 404);
	require(taken > 0);
	while (taken-- > 0)
		assert_whole_log(text("p%d", taken), 8 * KIB);
	assert_contains(api_get("/v1/events/verify")->text, "\"ok\":true");
	delete_box_and_see_recovery();
}

E2E(full_disk, a_spool_stops_short_of_filling_it_and_outlasts_a_restart_on_it)
{
	start_on_disk_of("104m");
	box_create_known(16 * MIB);
	box_start("p", "{ head -c 1K; " GATE("go") "; cat; } <known; touch written");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == KIB);
	end_server(SIGKILL, 137);
	size_t before = free_bytes();
	box_open_gate("go");
	wait_until(free_bytes() < before - MIB);
	assert_no_spin(box_guest_pid());
	require(free_bytes() > 63 * MIB && access(box_path("workspace/written"), F_OK) < 0);

	fill_until(0);
	start_server_on_disk();
	wait_until(strstr(program_errors(sandbard), "output_not_stored") != NULL);
	assert_no_spin(sandbard->pid);
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
	assert_status(api_delete(OTHER), 204);
	require(unlink(box_path("workspace/known")) == 0);
	make_room();
	assert_whole_log("p", 16 * MIB);
	end_server(SIGTERM, 0);
}
