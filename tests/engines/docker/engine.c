#include "tests/engines/engine.h"
#include "tests/engines/docker/daemon.h"

static json_t *template(void)
{
	daemon_start("docker");
	return daemon_template(text("tar:%s", engines_path("image.tar")));
}

static void kill_container(const char *uid)
{
	docker("kill", text("sandbar-%s", uid));
}

static void assert_gone(const char *uid)
{
	assert_text(docker("ps", "--all", "--quiet", "--filter", text("name=%s", uid)), "");
}

const struct engine docker_engine = {
	.template = template, .kill = kill_container, .assert_gone = assert_gone};
