#include "tests/engines/engine.h"

#include <signal.h>
#include <unistd.h>

static const char *directory_of(const char *uid)
{
	return text("%s/provider/boxes/%s", fixture.root, uid);
}

static json_t *template(void)
{
	return pack("{s:s, s:{s:s, s:s}}", "backend", "plugin", "options", "program",
		    source_path("deploy/plugins/directory.py"), "directory",
		    text("%s/provider", fixture.root));
}

static void kill_guest(const char *uid)
{
	pid_t pid = (pid_t)strtol(file_text(text("%s/pid", directory_of(uid))), NULL, 10);
	require(pid > 1 && kill(pid, SIGKILL) == 0);
}

static void assert_gone(const char *uid)
{
	require(access(directory_of(""), F_OK) == 0);
	require(access(directory_of(uid), F_OK) < 0);
}

const struct engine plugin_engine = {
	.template = template, .kill = kill_guest, .assert_gone = assert_gone};
