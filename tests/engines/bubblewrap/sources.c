/* Each kind of image, and the store of unpacked ones. */
#include "tests/engines/bubblewrap/images.h"

#include <unistd.h>

static void assert_refused(const char *prefix, const char *name, const char *mention)
{
	template_use_image(prefix, name);
	struct reply *reply = sandbox_attempt("refused");
	require(reply->status >= 400, "%s was accepted", name);
	assert_contains(text_of(reply, "error.message"), mention);
	api_delete("/v1/sandboxes/refused");
}

static void assert_plain_image(const char *id)
{
	assert_text(sandbox_first_output(id, "cd /srv; stat -c '%n %u:%g %a %h %Y' . *"),
		    ". 0:0 555 2 1000000000\nagain 33:50 4750 2 1000000000\n"
		    "owned 33:50 4750 2 1000000000\n");
}

E2E(image, comes_from_an_archive_or_a_directory)
{
	images_build("busybox", "image.tar");
	on_host("gzip -1k image.tar; zstd -q image.tar; xz -0k image.tar; "
		"mkdir tree; tar -C tree --numeric-owner -xf image.tar");
	server_start();
	for (const char *const *name =
		     LIST("image.tar", "image.tar.gz", "image.tar.zst", "image.tar.xz");
	     *name != NULL; name++) {
		template_use_image("tar:", *name);
		assert_plain_image(*name);
	}
	template_use_image("dir:", "tree");
	assert_plain_image("tree");
	assert_plain_image("tree-again");
	assert_number(images_count(), 5);
	assert_text(on_host("find state/images -type c; stat -c %a state/images/*/ | uniq"),
		    "700\n");

	on_host("printf 2 >tree/version");
	assert_text(sandbox_first_output("changed", "cat /version"), "2");
	assert_text(text_of(sandbox_run("tree", "cat /version"), "stdout"), "1");
	template_use_image("", "host");
	assert_text(sandbox_first_output("host", "id -u"), "1000\n");
}

static void assert_layered_image(const char *id)
{
	assert_text(sandbox_first_output(id, "cd /t; find . | sort | xargs; ls /usr/bin/added; "
					     "stat -c %h linked; echo $PATH $GREETING"),
		    ". ./kept ./linked ./opaque ./opaque/both ./opaque/both/before ./opaque/later "
		    "./was-dir ./was-file ./was-file/new\n/usr/bin/added\n2\n/opt/bin:/usr/bin a=b "
		    "c\n");
}

E2E(image, comes_from_the_layers_of_a_layout)
{
	images_build("layered", "layout");
	server_start();
	assert_refused("oci:", "layout", "oci:PATH:TAG");
	assert_refused("oci:", "layout:missing", "no image with that tag");
	assert_refused("oci:", "layout:foreign", "it is for linux/mips64le");
	on_host("cp -r layout damaged; echo >>$(ls -S damaged/blobs/sha256/* | head -1)");
	assert_refused("oci:", "damaged:both", "does not match its digest");
	assert_number(images_count(), 0);

	template_use_image("oci:", "layout:both");
	assert_layered_image("layered");
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:s}}", "id", "box", "env", "OVERRIDDEN",
			       "sandbox"),
		      201);
	assert_text(box_output("echo $OVERRIDDEN"), "sandbox\n");
}

static void push_version(const char *reference, const char *version)
{
	images_build("layered", "layout", version);
	assert_exit(program_run("skopeo", "copy", "-q", "--all", "--dest-tls-verify=false",
				"--digestfile=digest", "oci:layout:both",
				text("docker://%s", reference)),
		    0);
}

E2E(image, comes_from_a_registry_and_outlasts_its_tag)
{
	on_host("echo \"{version: 0.1, storage: {filesystem: {rootdirectory: $PWD/registry}}, "
		"http: {addr: '127.0.0.1:0'}}\" >registry.yml");
	struct program *registry =
		program_start(.argv = LIST("docker-registry", "serve", "registry.yml"));
	const char *mark = "listening on 127.0.0.1:";
	wait_until(strstr(program_errors(registry), mark) != NULL);
	long port = strtol(strstr(program_errors(registry), mark) + strlen(mark), NULL, 10);
	const char *name = text("127.0.0.1:%ld/team/image", port);
	const char *tagged = text("%s:tag", name);
	push_version(tagged, "1");
	const char *pinned = text("%s@%s", tagged, file_text("digest"));
	server_start();
	assert_refused("", text("%s:missing", name), "skopeo login");

	template_use_image("", tagged);
	assert_layered_image("box");
	push_version(tagged, "2");
	assert_text(sandbox_first_output("newer", "cat /version"), "2");
	box_halt();
	assert_text(box_output("cat /version"), "1");

	kill(registry->pid, SIGKILL);
	program_wait(registry);
	assert_text(sandbox_first_output("offline", "cat /version"), "2");
	template_use_image("", pinned);
	assert_text(sandbox_first_output("pinned", "cat /version"), "1");
	assert_number(images_count(), 2);
}

E2E(image, that_is_unusable_is_refused_with_the_reason)
{
	images_build("busybox", "image.tar");
	images_build("layered", "layout");
	on_host("head -c 100000 image.tar >short.tar; gzip -1 <image.tar | head -c -4 >short.gz; "
		"seq 1000 >text; tar -C layout -cf saved.tar .");
	server_start();
	assert_refused("tar:", "missing.tar", "missing.tar: the server's machine has nothing");
	assert_refused("tar:", "short.tar", "cut short");
	assert_refused("tar:", "short.gz", "gzip failed");
	assert_refused("tar:", "text", "not a tar archive");
	assert_refused("tar:", "saved.tar", "use oci:DIRECTORY");
	assert_refused("tar:", "layout", "use dir: or oci:");
	assert_refused("dir:", "text", "use tar:");
	assert_refused("dir:", "", "state");
	assert_refused("oci:", "home", "no whole OCI layout");
	assert_number(images_count(), 0);
	for (const char *const *name = LIST("tar:relative", "--flag", "/a/path", "zip:/a");
	     *name != NULL; name++)
		assert_error(
			api("PUT", "/v1/templates/bad",
			    .json = pack("{s:s, s:s}", "backend", "bubblewrap", "image", *name)),
			400, "invalid_request", "is no image");
	template_use_image("tar:", "image.tar");
	assert_error(api_post("/v1/sandboxes", "{s:s}", "tools", "auto"), 400, "invalid_request",
		     "cannot go with an image");
}

static void check_archives_stay_inside(void (*start)(void))
{
	on_host("mkdir outside; echo kept >outside/kept");
	images_build("escaping", host_path("outside"));
	start();
	const char *look = "find outside -printf '%p %U %m %n %s %C@\\n'";
	const char *before = on_host(look);
	for (const char *const *name =
		     LIST("dots", "absolute", "through", "onto", "linked-link", "mount-points");
	     *name != NULL; name++) {
		template_use_image("tar:", text("%s.tar", *name));
		assert_text(sandbox_first_output(*name, "cat /etc/hostname"), text("%s\n", *name));
	}
	template_use_image("oci:", "whiteouts");
	sandbox_create("whiteouts");
	assert_refused("tar:", "hard.tar", "cannot unpack a");
	assert_refused("tar:", "hard-through.tar", "cannot unpack b");
	assert_refused("oci:", "whiteout-of-dots", "cannot unpack .wh...");
	assert_text(on_host(look), before);
}

static void start_as_root(void)
{
	server_start();
}

E2E(image, writes_nothing_outside_its_root)
{
	check_archives_stay_inside(start_as_root);
}

E2E(image, writes_nothing_outside_its_root_when_rootless)
{
	check_archives_stay_inside(server_start_rootless);
}

static void begin_create(const char *id)
{
	struct raw *raw = raw_connect();
	const char *body = text("{\"id\":\"%s\"}", id);
	raw_send_head(raw, "POST", "/v1/sandboxes", text("Content-Length: %zu\r\n", strlen(body)));
	raw_send_text(raw, body);
	wait_until(strstr(api_get("/v1/sandboxes/%s", id)->text, "\"progress\":\"unpacking tar:") !=
		   NULL);
}

/* The server's gzip gives half of the archive, and the rest once the file `gate` exists. */
E2E(image, is_unpacked_once_for_all_and_afresh_after_a_crash)
{
	images_build("busybox", "image.tar");
	on_host("gzip -1 image.tar; chmod 755 .; mkdir bin; printf '#!/bin/sh\\n%s -dc | "
		"{ head -c 1000000; until [ -e %s ]; do sleep 0.02; done; cat; }' "
		"$(command -v gzip) $PWD/gate >bin/gzip; chmod 755 bin/gzip");
	setenv("PATH", text("%s:%s", host_path("bin"), getenv("PATH")), 1);
	server_start();
	template_use_image("tar:", "image.tar.gz");
	begin_create("box");
	begin_create("second");
	wait_until(*on_host("find state/images -name busybox") != '\0');
	server_kill();
	on_host("touch $(echo state/images/*.partial)/root/left-over gate");
	server_start_again();

	assert_text(box_output("cat /version; test ! -e /left-over"), "1");
	assert_text(text_of(sandbox_run("second", "cat /version"), "stdout"), "1");
	assert_number(images_count(), 1);
	assert_text(on_host("grep -c image_unpacked " SERVER_LOG), "1\n");
}

E2E(image, is_kept_while_used_and_removed_a_week_later)
{
	images_build("busybox", "image.tar", "old");
	server_start();
	template_use_image("tar:", "image.tar");
	box_create();
	images_build("busybox", "image.tar", "new");
	assert_text(sandbox_first_output("newer", "cat /version"), "new");
	const char *age = "touch -d '8 days ago' state/images/*";
	on_host(age);
	engine_remove(&image_engine, "newer");
	assert_number(images_count(), 2);

	sandbox_create("last");
	on_host("rm image.tar; mkdir -p state/images/$(printf %064d 0).partial/root");
	engine_remove(&image_engine, "last");
	assert_number(images_count(), 2);
	on_host(age);
	template_use_image("", "host");
	sandbox_create("plain");
	engine_remove(&image_engine, "plain");
	assert_number(images_count(), 1);
	box_halt();
	assert_text(box_output("cat /version"), "old");
}
