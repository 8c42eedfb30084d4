/* Suspending a virtual machine to memory. */
#include "tests/engines/qemu/engine.h"

#include <unistd.h>

static int counted;

static void boot_counter(void)
{
	assert_status(api("PUT", "/v1/templates/default", .json = qemu_engine.template()), 200);
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "counter", "command",
		       "while read -r; do echo count $((++n)).; done", "stdin", true);
}

static void assert_counts_on(void)
{
	assert_status(api("POST", PROCESS("counter") "/input", .body = "\n"), 200);
	box_wait_output("counter", text("count %d.", ++counted));
}

static bool box_has(const char *name)
{
	return access(box_path(name), F_OK) == 0;
}

static void hibernate(void)
{
	assert_status(api_post(BOX "/suspend", "{s:s}", "mode", "memory"), 200);
	require(box_has("memory") && !box_has("pid"));
}

static void crash_during(const char *action, const char *name, bool comes, int delay_ms)
{
	kill_server_during(text(BOX "/%s", action), "{}", box_path(name), comes, delay_ms);
	server_start_again();
	assert_counts_on();
	require(!box_has("memory") && !box_has("memory.partial"));
}

static void check_crashes(void)
{
	crash_during("suspend", "memory.partial", true, 0);
	crash_during("suspend", "memory", true, 0);
	for (int delay_ms = 0; delay_ms <= 100; delay_ms += 100) {
		hibernate();
		crash_during("resume", "pid", true, delay_ms);
	}
	hibernate();
	crash_during("resume", "memory", false, 0);
}

/* The line to the guest is full when the server asks for the suspension. */
static void check_a_busy_line(void)
{
	box_start("flood", "seq 1500000");
	box_wait_output("flood", "1\n");
	hibernate();
	assert_counts_on();
	assert_number(int_of(box_wait("flood"), "exit_code"), 0);
	require(strcmp(api_get(PROCESS("flood") "/output")->text, on_host("seq 1500000")) == 0);
}

/* A later server has another guest, and at first finds no QEMU. */
static void check_an_upgrade(void)
{
	hibernate();
	int64_t asleep_at = clock_steady_ms();
	server_stop();
	on_host("echo newer >>guest");
	const char *path = text("%s", getenv("PATH"));
	setenv("PATH", fixture.root, 1);
	server_start_again();
	setenv("PATH", path, 1);
	assert_error(api_post(BOX "/resume", "{}"), 503, "unavailable", "qemu-system");
	server_crash_and_restart();
	wait_until(clock_steady_ms() - asleep_at > 1200);
	require(clock_is_within(600));
	assert_counts_on();
}

/* The machine is paused by the time that the image turns out to have no room. */
static void check_a_failed_save(void)
{
	on_host(text("ln -s /dev/full %s", box_path("memory.partial")));
	assert_error(api_post(BOX "/suspend", "{s:s}", "mode", "memory"), 507, "no_space",
		     "No space left");
	assert_counts_on();
}

E2E(qemu_memory, goes_on_whatever_becomes_of_the_server)
{
	on_host(text("cp %s guest", binary_path("sandbar-guest")));
	server_start("--guest", host_path("guest"));
	boot_counter();
	check_crashes();
	check_a_busy_line();
	check_an_upgrade();
	check_a_failed_save();
	kill_server_during(BOX "/suspend", "{}", box_path("memory.partial"), true, 0);
	server_start_again();
	engine_remove(&qemu_engine, "box");
}

static void assert_memory_lost_after(const char *damage, const char *process)
{
	box_output(text("echo %s >file", process));
	box_start(process, "sleep 600");
	hibernate();
	on_host(text("cd %s; %s", box_path("."), damage));
	assert_text(box_output("cat file"), text("%s\n", process));
	assert_text(text_of(box_wait(process), "state"), "lost");
	require(!box_has("memory"));
}

/* Under an ordinary user, for whom QEMU's files and paths are other than under root. */
E2E(qemu_memory, an_image_that_does_not_load_costs_only_the_processes)
{
	on_host(text("cp %s %s .", engines_path("image.tar"), engines_path("kernel.deb")));
	setenv("SANDBAR_ENGINES", fixture.root, 1);
	server_start_rootless();
	boot_counter();
	assert_status(api_post(BOX "/snapshots", "{}"), 201);
	hibernate();
	assert_counts_on();
	assert_memory_lost_after("truncate -s 20M memory", "cut");
	assert_memory_lost_after("sed -i 's/pc-q35-[0-9.]*/pc-q35-99.9/' hardware.json", "newer");
}
