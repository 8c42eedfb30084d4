#include "tests/bench/docker.h"

#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/programs.h"
#include "tests/bench/rig.h"
#include "tests/support/paths.h"

#include <stdio.h>
#include <unistd.h>

#define PATIENCE_S 60
#define IS_INSTALLED "command -v dockerd && command -v docker && test -x /bin/busybox"

static const char import[] = "cd \"$1\"; mkdir bin; cp /bin/busybox bin; "
			     "for name in true echo sleep; do ln -s busybox bin/$name; done; "
			     "tar -c bin | docker import - " DOCKER_IMAGE;

static struct piped engine;

static bool succeeds(const char *const *argv)
{
	struct piped program = piped_start(argv, false);
	auto_buf struct buf ignored = {0};
	fd_read_all(program.output, &ignored, MIB);
	return piped_finish(&program) == 0;
}

static const char *find_obstacle(void)
{
	if (geteuid() != 0)
		return "Docker's daemon needs root";
	if (!succeeds(ARGV("sh", "-c", IS_INSTALLED)))
		return "Docker or BusyBox is missing; scripts/deps --engines installs them";
	return NULL;
}

bool docker_start(void)
{
	const char *obstacle = find_obstacle();
	if (obstacle != NULL) {
		printf("  skipped: %s\n", obstacle);
		return false;
	}
	auto_free char *directory = mem_printf("%s/engine", rig.directory);
	auto_free char *host = mem_printf("unix://%s/socket", directory);
	auto_free char *script = path_of_source("tests/engines/docker/daemon.sh");
	if (directory_create(directory, 0755) < 0)
		die("cannot make %s", directory);
	setenv("DOCKER_HOST", host, true);
	setenv("DOCKER_CONFIG", directory, true);
	unsetenv("DOCKER_CONTEXT");
	engine = piped_start(ARGV("bash", script, directory, "docker"), true);
	for (double start = now(); !succeeds(ARGV("docker", "version")); usleep(100000))
		if (now() - start > PATIENCE_S)
			die("dockerd did not start: %s", piped_errors());
	rig_run_locally(ARGV("sh", "-ec", import, "sh", directory));
	return true;
}

void docker_stop(void)
{
	piped_finish(&engine);
}
