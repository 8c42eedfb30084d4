/* Snapshots as images in a container engine. */
#include "tests/engines/docker/daemon.h"
#include "tests/engines/docker/images.h"
#include "tests/engines/snapshots/calls.h"

static void use_image(const char *image)
{
	assert_status(api("PUT", "/v1/templates/default", .json = daemon_template(image)), 200);
}

/* With a variable, a volume that begins with a file, and this many layers. */
static void build_image(const char *name, int layers)
{
	image_of_busybox();
	on_host(text("mkdir -p full/data; echo first >full/data/first; tar -C full -cf 1.tar .; "
		     "for i in $(seq 2 %d); do echo $i >layer; tar -cf $i.tar layer; done; "
		     "list() { sed 's/.*/\"&\"/' | paste -sd,; }; "
		     "files=$(seq -f %%g.tar %d); "
		     "ids=$(sha256sum $files | sed -E 's/(.{64}).*/sha256:\\1/' | list); "
		     "echo '{\"os\":\"linux\",\"architecture\":\"'$(dpkg --print-architecture)'\","
		     "\"config\":{\"Env\":[\"COLOUR=light green\"],\"Volumes\":{\"/data\":{}}},"
		     "\"rootfs\":{\"type\":\"layers\",\"diff_ids\":['$ids']}}' >config.json; "
		     "echo '[{\"Config\":\"config.json\",\"RepoTags\":[\"%s\"],"
		     "\"Layers\":['$(list <<<$files)']}]' >manifest.json; "
		     "tar -cf saved.tar manifest.json config.json $files",
		     layers, layers, name));
	docker("load", "--input", host_path("saved.tar"));
}

static const char *contents_of_engine(void)
{
	return text("%s--\n%s--\n%s", docker("images", "--all", "--quiet"),
		    docker("ps", "--all", "--quiet"), docker("volume", "ls", "--quiet"));
}

static void check_engine(const char *name, int layers)
{
	static const char survey[] = "echo $COLOUR $HOSTNAME; ls /data /bin/wc*; cat note; "
				     "stat -c %h note; stat -c '%u %a' note /data/second /data";
	const char *expected =
		text("/bin/wcx\n\n/data:\nsecond\nsaved\n2\n7 644\n%s",
		     strcmp(name, "podman") == 0 ? "0 600\n0 755\n" : "7 600\n7 711\n");
	daemon_start(name);
	server_start();
	build_image("localhost/base:1", layers);
	use_image("localhost/base:1");
	const char *before = contents_of_engine();
	box_create();
	box_output("set -e; mv /data/first /data/second; mv /bin/wc /bin/wcx; echo saved >note; "
		   "ln note same; chown -R 7 note /data; chmod 600 /data/second; chmod 711 /data");
	take_snapshot("box", "first");
	box_output("rm /data/second; echo later >note");
	roll_back("first");
	assert_text(box_output(survey), text("light green %s\n%s", "box", expected));

	take_snapshot("box", "second");
	assert_status(api_post(BOX "/suspend", "{s:s}", "mode", "disk"), 200);
	roll_back("second");
	delete_snapshot("first");
	delete_snapshot("second");
	/* It has no container now, since it has not run after its rollback. */
	fork_box("copy");
	engine_remove(&bubblewrap_engine, "box");
	assert_text(output_in("copy", survey), text("light green %s\n%s", "copy", expected));
	const char *image =
		docker("inspect", "--format", "{{.Image}}", text("sandbar-%s", uid_of("copy")));
	image = text("%.*s", (int)strcspn(image, "\n"), image);
	const char *depth = docker("image", "inspect", "--format", "{{len .RootFS.Layers}}", image);
	require(strtol(depth, NULL, 10) <= 3, "%s", depth);
	assert_contains(docker("image", "inspect", "--format", "{{.Config.Labels}}", image),
			"sandbar.box");
	assert_status(api_delete("/v1/sandboxes/copy"), 204);
	wait_until(strcmp(contents_of_engine(), before) == 0);
}

E2E(copies, in_docker_keep_volumes_and_leave_nothing)
{
	check_engine("docker", 1);
}

E2E(copies, in_podman_keep_volumes_and_leave_nothing)
{
	check_engine("podman", 1);
}

E2E(copies, in_docker_are_flattened_before_there_are_too_many_layers)
{
	check_engine("docker", 99);
}
