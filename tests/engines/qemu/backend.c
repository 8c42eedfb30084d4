/* What only a virtual machine has. Boots are slow, so each serves many checks. */
#include "tests/engines/qemu/engine.h"
#include "tests/support/cli.h"

#include <sys/stat.h>
#include <unistd.h>

/* As if installed under the test's directory, with modules compressed in each usual way. */
static const char *install_kernel(void)
{
	on_host(text("dpkg-deb -x %s installed; cd installed; ln -s boot/vmlinuz-* vmlinuz;"
		     "find . -name virtio_blk.ko -exec xz {} + -o -name virtio.ko -exec gzip {} +",
		     engines_path("kernel.deb")));
	return text("%s/installed/vmlinuz", fixture.root);
}

static struct reply *set_template(const char *changes)
{
	json_t *template = qemu_engine.template();
	require(json_object_update_recursive(template,
					     scratch_json(json_loads(changes, 0, NULL))) == 0);
	return api("PUT", "/v1/templates/default", .json = template);
}

static void use_kernel(const char *path)
{
	assert_status(set_template(text("{\"options\":{\"kernel\":\"%s\"}}", path)), 200);
}

static struct reply *try_create(void)
{
	return api_post(SANDBOXES, "{s:s}", "id", "box");
}

static struct stat status_of(const char *path)
{
	struct stat status;
	require(stat(path, &status) == 0, "%s is missing", path);
	return status;
}

static void check_sharing(void)
{
	static const char *const shared[] = {"files/vmlinuz", "files/modules.cpio",
					     "files/base.ext4"};
	for (size_t i = 0; i < COUNT(shared); i++)
		assert_number(status_of(file_of("box", shared[i])).st_ino,
			      status_of(file_of("other", shared[i])).st_ino);
	require(status_of(file_of("other", "files/1.qcow2")).st_size < (off_t)(16 * MIB));
}

static void check_confinement(void)
{
	long holder = strtol(file_text(file_of("box", "pid")), NULL, 10);
	long qemu = strtol(on_host(text("pgrep -P %ld", holder)), NULL, 10);
	const char *status = file_text(text("/proc/%ld/status", qemu));
	uid_t uid = status_of(file_of("box", "files/1.qcow2")).st_uid;
	require(uid != 0);
	assert_contains(status, text("Uid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid));
	assert_contains(status, "CapEff:\t0000000000000000\n");
	assert_contains(status, "Seccomp:\t2\n");
	if (geteuid() == 0)
		require(uid != status_of(file_of("other", "files/1.qcow2")).st_uid);

	assert_text(
		box_output("ls /sys/class/net; grep -l '^0x02' /sys/bus/pci/devices/*/class;"
			   "cat /proc/1/comm /etc/hostname; stat -c %u:%g /usr/bin/env;"
			   "readlink /proc/1/fd/3 || (: </dev/vport*p1) 2>/dev/null || echo shut"),
		"lo\nsandbar-guest\nbox\n0:0\nshut\n");
	/* Later checks set the clock and crash the kernel, so it must not be the host's. */
	assert_text(box_output("uname -r"),
		    on_host("cd installed/boot; echo vmlinuz-* | cut -d- -f2-"));
}

static void check_console_is_bounded(void)
{
	box_output("head -c 1100000 /dev/zero >/dev/console; echo last >/dev/console");
	const char *path = file_of("box", "guest.log");
	struct buf *log;
	wait_until((log = file_content(path))->length > 0 &&
		   memmem(log->data, log->length, "last", 4) != NULL);
	require(log->length <= MIB);
}

/* To the machine, a host that has slept looks like a clock that was set back. */
static void check_clock(void)
{
	wait_until(clock_is_within(250));
	assert_text(box_output("date -s 2001-01-01 +%Y"), "2001\n");
	wait_until(clock_is_within(2000));
}

static void check_limits(void)
{
	assert_number(number_from("nproc"), 1);
	int64_t memory_mb = number_from("free -m | awk '/Mem/ { print $2 }'");
	require(memory_mb > 64 && memory_mb <= 128);
	/* More than is free, but not so much that the kernel refuses outright. */
	const char *hog =
		text("exec dd if=/dev/zero of=/dev/null bs=%dM count=1", (int)memory_mb - 4);
	assert_text(text_of(box_run(hog), "reason"), "oom");
	assert_contains(text_of(box_run("echo max >/sys/fs/cgroup/pids.max"), "stderr"),
			"not permitted");
	box_start("many", "exec busybox sh -c 'for i in $(seq 40); do sleep 99 & done'");
	assert_contains(text_of(box_wait("many"), "stderr"), "can't fork");
	assert_status(api_post(PROCESS("many") "/signal", "{s:s}", "signal", "KILL"), 200);
	wait_until(!bool_of(api_get(PROCESS("many")), "active"));
	assert_contains(text_of(box_run("head -c 40M /dev/zero >full"), "stderr"), "No space left");
	int64_t size = number_from("sync; stat -c %s full");
	require(size > (int64_t)(24 * MIB) && size <= (int64_t)(32 * MIB));
}

/* The disk is full, and the kernel's file is gone. */
static void check_boot_after_a_panic(void)
{
	on_host("rm -r installed \"$SANDBAR_STATE\"/kernels");
	box_start("crash", "echo c >/proc/sysrq-trigger");
	assert_text(text_of(box_wait("crash"), "state"), "lost");
	assert_contains(api_get(BOX)->text, "kernel panicked: sysrq triggered crash");
	assert_text(box_output("dmesg | grep -o 'recovery complete'; rm full; echo room >a; cat a"),
		    "recovery complete\nroom\n");
}

E2E(qemu, confines_and_limits)
{
	server_start();
	use_kernel(install_kernel());
	struct api_call *other =
		api_begin("POST", SANDBOXES,
			  .json = pack("{s:s, s:{s:i}}", "id", "other", "limits", "cpus", 2));
	assert_status(api_post(SANDBOXES, "{s:s, s:{s:i, s:i, s:i}}", "id", "box", "limits",
			       "memory_mb", 128, "pids", 20, "disk_mb", 32),
		      201);
	assert_status(api_finish(other), 201);
	check_sharing();
	check_confinement();
	assert_text(text_of(sandbox_run("other", "nproc"), "stdout"), "2\n");
	engine_remove(&qemu_engine, "other");
	check_clock();
	check_console_is_bounded();
	check_limits();
	check_boot_after_a_panic();
	engine_remove(&qemu_engine, "box");
}

/* A kernel whose first instruction jumps to itself, with every driver built in. */
static const char *make_hanging_kernel(void)
{
	uint8_t *kernel = scratch_alloc(64 * KIB);
	/* Sectors of setup; the jump, the magic and the protocol; where the release is; flags. */
	kernel[0x1f1] = 4;
	memcpy(kernel + 0x200, (const uint8_t[]){0xeb, 0xfe, 'H', 'd', 'r', 'S', 2, 2}, 8);
	kernel[0x20f] = 1;
	kernel[0x211] = 1;
	kernel[0x300] = '1';
	file_create("vmlinuz", kernel, 64 * KIB);
	on_host("mkdir -p modules/1 empty; printf '%s.ko\\n' virtio_{pci,blk,console} ext4 "
		">modules/1/modules.builtin");
	return text("%s/vmlinuz", fixture.root);
}

E2E(qemu, gives_up_on_a_kernel_that_hangs)
{
	server_start();
	assert_status(
		set_template(text("{\"image\":\"dir:%s/empty\", \"options\":{\"kernel\":\"%s\", "
				  "\"boot_timeout_s\":2}}",
				  fixture.root, make_hanging_kernel())),
		200);
	assert_error(try_create(), 503, "unavailable", "did not boot in time");
	api_delete(BOX);

	struct raw *raw = raw_connect();
	raw_send_head(raw, "POST", SANDBOXES, "Content-Length: 12\r\n");
	raw_send_text(raw, "{\"id\":\"box\"}");
	wait_until(api_get(BOX)->status == 200);
	const char *record = file_of("box", "pid");
	wait_until(
		program_run("pgrep", "-P", text("%ld", strtol(file_text(record), NULL, 10)), "qemu")
			->exit_code == 0);
	server_crash_and_restart();
	wait_until(strstr(api_get(BOX)->text, "did not boot in time") != NULL);
	engine_remove(&qemu_engine, "box");
}

E2E(qemu, refuses_by_name)
{
	static const char *const refused[][2] = {
		{"{\"image\":\"host\"}", "needs an image"},
		{"{\"mounts\":[{\"source\":\"/srv\"}]}", "no mounts"},
		{"{\"tools\":\"auto\"}", "host's tools"},
		{"{\"options\":{\"kernel\":\"vmlinuz\"}}", "absolute path"},
		{"{\"options\":{\"accelerator\":\"xen\"}}", "auto, kvm or tcg"},
		{"{\"options\":{\"boot_timeout_s\":0}}", "boot_timeout_s"},
		{"{\"limits\":{\"memory_mb\":64}}", "limits.memory_mb"},
		{"{\"limits\":{\"cpus\":300}}", "limits.cpus"},
		{"{\"limits\":{\"disk_mb\":9000000}}", "limits.disk_mb"},
	};
	static const char *const kernels[][3] = {
		{"absent", ":", "finds no file"},
		{"text", "seq 1000 >text", "neither a .deb nor a vmlinuz"},
		{"cut.deb", "echo '!<arch>' >cut.deb", "dpkg-deb"},
		{"vmlinuz", "sed -i /blk/d modules/1/modules.builtin",
		 "lacks the module virtio_blk"},
		{"vmlinuz", "rm -r modules", "lib/modules/1,"},
	};
	server_start();
	for (size_t i = 0; i < COUNT(refused); i++)
		assert_error(set_template(refused[i][0]), 400, "invalid_request", refused[i][1]);
	make_hanging_kernel();
	for (size_t i = 0; i < COUNT(kernels); i++) {
		on_host(kernels[i][1]);
		use_kernel(text("%s/%s", fixture.root, kernels[i][0]));
		assert_error(try_create(), 400, "invalid_request", kernels[i][2]);
		api_delete(BOX);
	}

	server_stop();
	const char *path = text("%s", getenv("PATH"));
	setenv("PATH", fixture.root, 1);
	server_start_again();
	setenv("PATH", path, 1);
	assert_error(try_create(), 503, "unavailable", "apt-get install qemu-system-x86");
}
