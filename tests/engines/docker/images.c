#include "tests/engines/docker/images.h"

#include "tests/engines/docker/daemon.h"

const char *image_of_busybox(void)
{
	assert_exit(program_run("sh", "-ec",
				"mkdir -p full/bin; cp /bin/busybox full/bin; "
				"for name in $(busybox --list | grep -vx busybox); do "
				"ln -s busybox full/bin/$name; done; tar -C full -cf full.tar ."),
		    0);
	return text("tar:%s/full.tar", fixture.root);
}

static void create_json(const char *path, const json_t *value)
{
	const char *content = text_of_json(value);
	file_create(path, content, strlen(content));
}

const char *image_in_registry(void)
{
	static const char settings[] =
		"{\"User\": \"nobody-at-all\", \"Entrypoint\": [\"/missing\"], "
		"\"Cmd\": [\"unwanted\"], \"WorkingDir\": \"/elsewhere\", "
		"\"Volumes\": {\"/data\": {}}, \"Env\": [\"COLOUR=green\", \"PATH=/\", "
		"\"LANG=C\"], "
		"\"Healthcheck\": {\"Test\": [\"CMD\", \"/missing\"], \"Interval\": 10000000}}";
	assert_exit(program_run("tar", "-C", "/bin", "-chf", "layer.tar", "busybox"), 0);
	const char *digest = text("sha256:%.64s", program_run("sha256sum", "layer.tar")->out);
	const char *architecture = program_run("dpkg", "--print-architecture")->out;
	create_json("config.json", pack("{s:s, s:s%, s:o, s:{s:s, s:[s]}}", "os", "linux",
					"architecture", architecture, strcspn(architecture, "\n"),
					"config", json_loads(settings, 0, NULL), "rootfs", "type",
					"layers", "diff_ids", digest));
	create_json("manifest.json",
		    pack("[{s:s, s:[s]}]", "Config", "config.json", "Layers", "layer.tar"));
	assert_exit(
		program_run("tar", "-cf", "saved.tar", "manifest.json", "config.json", "layer.tar"),
		0);
	registry_start();
	daemon_run(LIST("skopeo", "copy", "--dest-tls-verify=false", "docker-archive:saved.tar",
			text("docker://%s/awkward", REGISTRY)));
	return REGISTRY "/awkward";
}
