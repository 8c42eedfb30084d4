/* The writable root of a bubblewrap sandbox with an image. */
#include "tests/engines/bubblewrap/images.h"

static void create_with_mount(void)
{
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:[s]}, s:[{s:s, s:s}, {s:s, s:s, s:b}]}",
			       "id", "box", "egress", "allow", "127.0.0.2", "mounts", "source",
			       host_path("shared"), "target", "/usr/src/shared", "source",
			       host_path("shared"), "target", "/workspace/seen", "read_only", true),
		      201);
}

static void install_packages(const char *url)
{
	box_output(text(
		"rm -rf /etc/apt/sources.list.d/*; "
		"echo 'deb [trusted=yes] %s ./' >/etc/apt/sources.list && apt-get update && "
		"apt-get install -y by-apt && busybox wget -q %sby-dpkg.deb && dpkg -i by-dpkg.deb",
		url, url));
	box_halt();
	assert_text(box_output("by-apt; by-dpkg; dpkg --audit"), "by-apt\nby-dpkg\n");
}

/* `owners` is what the package's program and directory end up with. */
static void check_packages(bool rootless, const char *owners)
{
	struct program *repository = program_start(.argv = IMAGES("repository"));
	wait_for_output(repository, "/\n");
	const char *url = program_output(repository);
	url = text("%.*s", (int)strcspn(url, "\n"), url);
	assert_exit(program_run("cp", engines_path("image.tar"), "."), 0);
	on_host("mkdir shared");
	if (rootless)
		server_start_rootless();
	else
		server_start();
	template_use_image("tar:", "image.tar");
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:[s]}}", "id", "box", "egress", "allow",
			       "127.0.0.2"),
		      201);
	install_packages(url);
	assert_text(box_output("stat -c '%G %a' /usr/bin/by-apt /var/lib/by-apt"), owners);
	engine_remove(&image_engine, "box");

	create_with_mount();
	assert_box_fails("by-apt", "not found");
	install_packages(url);
	engine_remove(&image_engine, "box");
}

E2E(image, installs_packages)
{
	check_packages(false, "staff 755\nby-apt 2775\n");
}

E2E(image, installs_packages_when_rootless)
{
	check_packages(true, "root 755\nroot 2775\n");
}

static void check_mounts(void)
{
	template_use_image("tar:", "image.tar");
	assert_error(api_post("/v1/sandboxes", "{s:[{s:s, s:s}]}", "mounts", "source",
			      host_path("shared"), "target", "/bin/shared"),
		     400, "invalid_request", "the image has a symbolic link");
	create_with_mount();
	assert_text(
		box_output(
			"cd /usr/src/shared; echo made >made; chmod 4755 made; stat -c %u . made"),
		"0\n0\n");
	assert_text(on_host("stat -c '%u %a' shared/made"), on_host("stat -c '%u 644' shared"));
	assert_text(box_output("stat -c %a /usr/src /etc /etc/ssh /run | uniq"), "755\n");
	assert_box_fails("touch seen/other", "Read-only");

	/* Bubblewrap sees the host at /oldroot while it mounts. */
	box_output(text("rm -r /etc/hosts /etc/ssh; ln -s /oldroot%s/shared/made /etc/hosts; "
			"ln -s /oldroot%s/shared /etc/ssh; mv /usr/src /usr/moved; "
			"ln -s /oldroot%s/shared /usr/src",
			fixture.root, fixture.root, fixture.root));
	box_halt();
	assert_text(box_output("cat /usr/src/shared/made; grep -c localhost /etc/hosts"),
		    "made\n2\n");
	assert_text(on_host("ls shared; cat shared/made"), "made\nmade\n");
}

static void check_confinement(void)
{
	assert_text(box_output("id -u; grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status | "
			       "cut -f 2 | uniq"),
		    "0\n00000000000004fb\n1\n2\n");
	assert_box_fails("cat /proc/1/fd/4", "Permission denied");
	assert_box_fails("echo >/run/sandbar-guest", "Read-only");
	assert_box_fails("mknod /null c 1 3", "not permitted");
	assert_box_fails("umount seen", "not permitted");
	assert_text(box_output("exec ls /proc/self/fd"), "0\n1\n2\n3\n");
}

static const char *session_output(const char *command)
{
	return text_of(api_post(BOX "/processes", "{s:s, s:s, s:i}", "command", command, "session",
				"s", "wait_ms", PATIENCE_MS),
		       "stdout");
}

static void check_session_without_bash(void)
{
	assert_text(session_output("command -v bash; echo $HOME; cd /srv; export KEPT='a b'; "
				   "rm owned; echo new >new"),
		    "/root\n");
	box_halt();
	assert_text(session_output("echo $PWD $KEPT *"), "/srv a b again new\n");
	assert_text(sandbox_first_output("other", "echo /srv/*"), "/srv/again /srv/owned\n");
}

static void check_busybox(bool rootless)
{
	images_build("busybox", "image.tar");
	on_host("mkdir shared");
	if (rootless)
		server_start_rootless();
	else
		server_start();
	check_mounts();
	check_confinement();
	check_session_without_bash();
}

E2E(image, of_busybox_alone_has_mounts_sessions_and_uids_of_its_own)
{
	check_busybox(false);
	const char *map = "cat /proc/self/uid_map";
	const char *ours = box_output(map);
	assert_contains(ours, " 65536\n");
	require(strcmp(ours, text_of(sandbox_run("other", map), "stdout")) != 0);

	box_output("echo 'web:x:33:33::/:/bin/sh' >/etc/passwd; chown 33:50 /workspace");
	box_start("web", "su web -c 'touch made /tmp/made /dev/shm/made && echo begun; sleep 999'");
	box_wait_output("web", "begun");
	assert_status(api_post(PROCESS("web") "/signal", "{s:s}", "signal", "KILL"), 200);
	assert_number(int_of(box_wait("web"), "exit_code"), 137);
	box_halt();
	assert_text(box_output("stat -c %u:%g . made"), "33:50\n33:33\n");
	engine_remove(&image_engine, "box");
}

E2E(image, of_busybox_alone_has_mounts_and_sessions_when_rootless)
{
	check_busybox(true);
	engine_remove(&image_engine, "box");
}

E2E(image, needs_a_free_range_of_uids)
{
	images_build("busybox", "image.tar");
	server_start("--first-uid", "2097152000", "--uid-count", "65536");
	box_create();
	template_use_image("tar:", "image.tar");
	assert_contains(sandbox_attempt("refused")->text, "raise --uid-count");
	api_delete("/v1/sandboxes/refused");
	engine_remove(&image_engine, "box");
	box_create();
	assert_contains(sandbox_attempt("second")->text, "raise --uid-count");
	template_use_image("", "host");
	assert_contains(sandbox_attempt("single")->text, "are in use");
}

E2E(image, counts_changes_to_the_root_against_the_disk_limit)
{
	images_build("busybox", "image.tar");
	server_start();
	template_use_image("tar:", "image.tar");
	assert_status(
		api_post("/v1/sandboxes", "{s:s, s:{s:i}}", "id", "box", "limits", "disk_mb", 64),
		201);
	assert_box_fails("dd if=/dev/zero of=/large bs=1M count=100", "No space left");
	box_output("rm /large; echo kept >/kept");
	box_halt();
	assert_text(box_output("cat /kept"), "kept\n");
	engine_remove(&image_engine, "box");
}
