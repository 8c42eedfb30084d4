#include "tests/e2e/laptop/remote.h"

#include <glob.h>
#include <signal.h>

const char *host_shell(const char *script)
{
	return assert_exit(program_run("bash", "-c", script, binary_path("sandbar")), 0)->out;
}

struct sshd *remote_use(struct sshd *sshd)
{
	/* ssh finds ~/.ssh through the account, not through HOME. */
	host_shell(text("mkdir -p bin %s/.local/bin && ln -s \"$0\" %s/.local/bin/sandbar && "
			"printf '#!/bin/sh\\nexec %%s -F %s \"$@\"\\n' \"$(command -v ssh)\" "
			">bin/ssh && chmod +x bin/ssh",
			sshd->home, sshd->home, sshd->config));
	setenv("PATH", text("%s/bin:%s", fixture.root, getenv("PATH")), 1);
	setenv("SANDBAR_URL", "ssh://box", 1);
	return sshd;
}

void remote_configure(const struct sshd *sshd, const char *lines)
{
	const char *all = text("%s\n%s", lines, file_text(sshd->config));
	file_create(sshd->config, all, strlen(all));
}

int signal_ssh(const struct sshd *sshd, int number)
{
	glob_t found;
	require(glob("/proc/[0-9]*/cmdline", 0, NULL, &found) == 0);
	int count = 0;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const struct buf *line = file_content(found.gl_pathv[i]);
		pid_t pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		if (line->length > 0 &&
		    memmem(line->data, line->length, sshd->config, strlen(sshd->config)) != NULL)
			count += kill(pid, number) == 0;
	}
	globfree(&found);
	return count;
}
