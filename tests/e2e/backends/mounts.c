/* Host directories in a sandbox. */
#include "base/fd.h"
#include "base/unix_socket.h"
#include "tests/e2e/backends/host_files.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static json_t *entry(const char *source, const char *target, bool read_only)
{
	return pack("{s:s, s:s*, s:b}", "source", source[0] == '/' ? source : host_path(source),
		    "target", target, "read_only", read_only);
}

static struct reply *create_with(json_t *first, json_t *second)
{
	return api_post("/v1/sandboxes", "{s:s, s:[O, O*]}", "id", "box", "mounts", first, second);
}

static struct reply *boot(void)
{
	return api_post(BOX "/processes", "{s:s, s:i}", "command", "true", "wait_ms", PATIENCE_MS);
}

/* What the test and its server mount from here on, the machine never sees. */
static void enter_mount_namespace(void)
{
	if (unshare(CLONE_NEWNS) < 0)
		cr_skip_test("mounting needs root");
	require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
}

E2E(mounts, a_repository_is_the_users_own_on_both_sides)
{
	on_host("umask 077; git init -q project; echo one >project/file\n"
		"[ $UID != 0 ] || { chown -R 4321:4322 project; chgrp 4323 project/file; }");
	server_start();
	assert_status(create_with(entry("project", "/workspace", false), NULL), 201);
	assert_text(box_output("stat -c %U . file; echo two >>file; mkdir new; git add file && "
			       "git -c user.name=A -c user.email=a@example.com commit -qm first && "
			       "git log --format=%s"),
		    "user\nuser\nfirst\n");
	assert_status(api("PUT", BOX "/files?path=put", .body = "three"), 200);
	const char *owner = on_host("stat -c %u:%g project");
	assert_text(on_host("stat -c %u:%g project/{new,put,.git/index} | uniq"), owner);

	box_halt();
	assert_text(box_output("cat file"), "one\ntwo\n");
	const char *before = on_host("find project -ls");
	assert_status(api_delete(BOX), 204);
	assert_text(on_host("find project -ls"), before);
	assert_text(on_host("ls state/boxes"), "");
}

E2E(mounts, the_cli_shares_at_the_same_path_and_read_only)
{
	on_host("mkdir -p 'my project/.git' data; echo kept >data/file; ln -s data link");
	server_start();
	sandbar_ok("create", "box", "--mount", "my project/.git:ro", "--mount", "./my project/",
		   "--mount", "link:/mnt/data:ro");
	box_output(text("touch '%s/new'", host_path("my project")));
	assert_text(on_host("ls 'my project'"), "new\n");
	assert_box_fails(text("touch '%s/.git/hook'", host_path("my project")), "Read-only");
	assert_text(box_output("cat /mnt/data/file"), "kept\n");
	assert_box_fails("rm /mnt/data/file", "Read-only");
	assert_text(box_output("ls /proc/self/fd"), "0\n1\n2\n3\n");
	assert_contains(assert_exit(sandbar("create", "--mount", "absent"), 2)->err, "absent");
	assert_contains(assert_exit(sandbar("create", "--mount", "."), 1)->err, "server's state");
}

E2E(mounts, as_many_as_the_api_allows)
{
	on_host("for i in {0..31}; do mkdir d$i; echo $i >d$i/n; done");
	server_start();
	json_t *mounts = pack("[]");
	for (int i = 0; i < 32; i++)
		json_array_append(mounts, entry(text("d%d", i), text("/mnt/%02d", i), i % 2));
	assert_status(api_post("/v1/sandboxes", "{s:s, s:O}", "id", "box", "mounts", mounts), 201);
	assert_text(box_output("cat /mnt/*/n"), on_host("seq 0 31"));
}

E2E(mounts, bad_sources_and_targets_are_refused)
{
	server_start();
	on_host("mkdir -p data state/boxes; touch file; ln -s state link; ln -s .. data/up");
	for (const char *const *source = LIST("/", ".", "state", "state/boxes", "link",
					      "link/boxes/", "data/..", "data/../state");
	     *source != NULL; source++)
		assert_error(create_with(entry(*source, "/mnt", true), NULL), 403, "forbidden",
			     "server's state");
	assert_error(create_with(entry("data/up", "/mnt", true), NULL), 403, "forbidden",
		     "symbolic link");
	assert_error(create_with(entry("/proc/sys", "/mnt", true), NULL), 403, "forbidden",
		     "proc file system");
	assert_error(create_with(entry("absent", NULL, true), NULL), 404, "not_found", "absent");
	assert_error(create_with(entry("file", NULL, true), NULL), 400, "invalid_request",
		     "not a directory");
	for (const char *const *target =
		     LIST("/", "/proc", "/proc/1", "//dev/./shm", "/mnt/../dev", "/run",
			  "/run/sandbar-guest", "/etc", "/home", "/usr");
	     *target != NULL; target++)
		assert_error(create_with(entry("data", *target, false), NULL), 400,
			     "invalid_request", "choose another target");
	json_t *outer = entry("data", "/mnt", false);
	assert_error(create_with(outer, entry("data", "/mnt/", true)), 400, "invalid_request",
		     "two mounts");
	for (const char *const *target = LIST("/mnt/absent", "/mnt/up", "/usr/absent");
	     *target != NULL; target++)
		assert_error(create_with(outer, entry("data", *target, true)), 400,
			     "invalid_request", "no such directory");
	assert_text(on_host("ls data; ls state/boxes"), "up\n");
}

E2E(mounts, the_state_is_found_behind_bind_mounts)
{
	enter_mount_namespace();
	server_start();
	on_host("mkdir -p alias part 'holder/in ner' state/boxes");
	require(mount(fixture.root, "alias", NULL, MS_BIND, NULL) == 0);
	require(mount("state/boxes", "part", NULL, MS_BIND, NULL) == 0);
	require(mount("state", "holder/in ner", NULL, MS_BIND, NULL) == 0);
	for (const char *const *source = LIST("alias", "alias/state", "part", "holder");
	     *source != NULL; source++)
		assert_error(create_with(entry(*source, "/mnt", true), NULL), 403, "forbidden",
			     "server's state");
	require(umount("alias") == 0 && umount("part") == 0 && umount("holder/in ner") == 0);
}

E2E(mounts, a_file_system_without_idmapping_is_explained)
{
	enter_mount_namespace();
	require(mkdir("ram", 0755) == 0 && mount("none", "ram", "ramfs", 0, "mode=755") == 0);
	on_host("umask 022; echo public >ram/file");
	server_start();
	assert_error(create_with(entry("ram", "/mnt", false), NULL), 400, "invalid_request",
		     "no idmapped mounts");
	assert_status(create_with(entry("ram", "/mnt", true), NULL), 201);
	assert_text(box_output("cat /mnt/file"), "public\n");
	require(umount2("ram", MNT_DETACH) == 0);
}

E2E(mounts, every_boot_checks_the_sources_again)
{
	on_host("mkdir -p project/data private; echo kept >project/data/file");
	server_start();
	assert_status(create_with(entry("project", "/workspace", false),
				  entry("project/data", "/data", true)),
		      201);
	box_output("mv data old && ln -s ../private data");
	box_halt();
	assert_contains(boot()->text, "symbolic link");
	on_host("rm project/data");
	assert_contains(boot()->text, "project/data: the server's machine has no such directory");
	on_host("mv project/old project/data");
	assert_text(box_output("cat /data/file"), "kept\n");
}

E2E(mounts, a_link_on_the_way_to_a_target_is_moved_aside)
{
	on_host("mkdir data; echo kept >data/file");
	server_start();
	assert_status(create_with(entry("data", "/workspace/a/b", true), NULL), 201);
	box_output("mv a old && ln -s /etc a");
	box_halt();
	assert_text(box_output("cat a/b/file; readlink a.moved-*; test ! -e /etc/b"),
		    "kept\n/etc\n");
}

E2E(mounts, nothing_setuid_nor_a_device_reaches_the_host)
{
	on_host("mkdir data");
	server_start();
	assert_status(create_with(entry("data", "/workspace", false), NULL), 201);
	box_output("cp /bin/true program && chmod 1755 program");
	assert_box_fails("chmod u+s program", "not permitted");
	assert_box_fails("chmod g+s program", "not permitted");
	assert_box_fails(
		"perl -MFcntl -e 'sysopen F, \"new\", O_CREAT | O_WRONLY, 04755 or die $!'",
		"not permitted");
	assert_box_fails("mknod null c 1 3", "not permitted");
	assert_text(on_host("find data -type f -perm /6000 -o -type c"), "");
}

E2E(mounts, a_listening_socket_is_covered)
{
	on_host("mkdir data");
	struct error err;
	auto_fd int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	text_copy(address.sun_path, sizeof address.sun_path, host_path("data/agent"));
	require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
		listen(listener, 1) == 0);
	server_start();
	assert_status(create_with(entry("data", "/mnt", true), NULL), 201);
	assert_text(box_output("stat -c %F /mnt/agent"), "regular empty file\n");
	auto_fd int client = unix_connect(address.sun_path, &err);
	require(client >= 0, "%s", err.message);
}
