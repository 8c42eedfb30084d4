/* Copies where room is short, and where blocks can be shared. */
#include "tests/engines/limits/checks.h"
#include "tests/engines/snapshots/calls.h"

#include <sys/statvfs.h>

static struct reply *restore_with_disk(const char *id, int megabytes)
{
	return api_post("/v1/sandboxes", "{s:s, s:s, s:{s:i}}", "id", id, "from_snapshot", "full",
			"limits", "disk_mb", megabytes);
}

static void check_full_disk(const struct engine *engine)
{
	engine_use(engine);
	box_create_limited("{s:i}", "disk_mb", 24);
	const char *uid = uid_of("box");
	box_output("echo old >note");
	assert_box_fails("head -c 30M /dev/urandom >large", "No space left");
	const char *digest = box_output("md5sum large");
	take_snapshot("box", "full");
	for (int round = 0; round < 2; round++) {
		assert_box_fails("rm large; echo new >note; head -c 30M /dev/zero >/tmp/other",
				 "No space left");
		roll_back("full");
		assert_text(box_output("md5sum large; cat note; ls /tmp"), text("%sold\n", digest));
		assert_box_fails("head -c 1M /dev/zero >more", "No space left");
	}

	assert_status(restore_with_disk("equal", 24), 201);
	assert_text(output_in("equal", "md5sum large"), digest);
	assert_status(restore_with_disk("larger", 48), 201);
	assert_text(output_in("larger", "head -c 10M /dev/zero >more; md5sum large"), digest);
	assert_contains(text_of(sandbox_run("larger", "head -c 30M /dev/zero >>more"), "stderr"),
			"No space left");
	assert_error(restore_with_disk("smaller", 16), 507, "no_space", "limits.disk_mb");
	api_delete("/v1/sandboxes/smaller");
	engine_remove(engine, "equal");
	engine_remove(engine, "larger");
	engine_remove(engine, "box");
	wait_until(strstr(on_host("losetup --list"), uid) == NULL);
	wait_until(*on_host("ls state/boxes") == '\0');
}

E2E(copies, of_a_full_disk_fork_and_roll_back)
{
	check_full_disk(&bubblewrap_engine);
}

E2E(copies, of_a_full_disk_under_an_image_fork_and_roll_back)
{
	check_full_disk(&image_engine);
}

E2E(copies, that_do_not_fit_the_limit_leave_the_sandbox_running)
{
	server_start();
	sandbox_create("large");
	output_in("large", "head -c 20M /dev/zero >large");
	take_snapshot("large", "large");
	box_create_limited("{s:i}", "disk_mb", 16);
	box_start("job", "echo kept >note; echo begun; " GATE("go"));
	box_wait_output("job", "begun");
	assert_error(try_rollback("large"), 507, "no_space", "limits.disk_mb");
	assert_text(box_output("ls; touch go"), "note\n");
	assert_text(text_of(box_wait("job"), "reason"), "exit");
	assert_text(on_host("ls state/boxes | grep -E 'next|staged' || :"), "");
}

static void start_on_own_disk(const char *format, const char *size)
{
	on_host(text("PATH=$PATH:/usr/sbin:/sbin; truncate -s %s disk; %s -q disk; mkdir state; "
		     "mount -o loop disk state; chmod 700 state",
		     size, format));
	server_start();
	box_create();
}

static int64_t megabytes_free(void)
{
	struct statvfs disk;
	require(statvfs("state", &disk) == 0);
	return (int64_t)(disk.f_bavail * disk.f_frsize / MIB);
}

E2E(copies, that_do_not_fit_the_host_leave_nothing)
{
	start_on_own_disk("mkfs.ext4 -m0", "256M");
	box_output(text("fallocate -l 1M small; head -c %dM /dev/zero >large",
			(int)megabytes_free() * 3 / 5));
	int64_t before = megabytes_free();
	assert_error(try_snapshot("box", "large"), 507, "no_space", "No space left");
	wait_until(megabytes_free() >= before - 2);
	assert_text(box_output("rm large; ls"), "small\n");
	take_snapshot("box", "small");
}

E2E(copies, share_blocks_where_there_are_reflinks)
{
	if (strstr(on_host("modprobe -q xfs || :; cat /proc/filesystems"), "xfs") == NULL)
		cr_skip_test("this kernel has no XFS");
	start_on_own_disk("mkfs.xfs", "400M");
	const char *digest = box_output("head -c 40M /dev/urandom >large; md5sum large");
	on_host("sync -f state");
	int64_t before = megabytes_free();
	take_snapshot("box", "shared");
	fork_box("copy");
	box_output("echo changed 1<>large");
	assert_text(output_in("copy", "md5sum large"), digest);
	roll_back("shared");
	assert_text(box_output("md5sum large"), digest);
	require(before - megabytes_free() < 20, "%d MiB used", (int)(before - megabytes_free()));
}
