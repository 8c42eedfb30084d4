#include "guest/network/presets.h"

#include "base/fd.h"
#include "base/link.h"
#include "guest/embed.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODE_PRESET LINK_PRESETS "/fetch.cjs"

EMBED(node_fetch, "guest/network/fetch.cjs");

static char *ssh_config;

static int write_preset(const char *path, const char *text)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

void presets_restore(void)
{
	if (access(NODE_PRESET, R_OK) == 0)
		return;
	mkdir(LINK_PRESETS, 0755);
	write_preset(LINK_PRESETS "/ssh_config", ssh_config);
	/* Node would not start at all without it. */
	if (write_preset(NODE_PRESET, node_fetch) < 0 && access(NODE_PRESET, R_OK) < 0)
		unsetenv("NODE_OPTIONS");
}

void presets_init(int proxy_port)
{
	static const char *const proxy_variables[] = {"http_proxy", "https_proxy", "HTTP_PROXY",
						      "HTTPS_PROXY"};
	auto_free char *url = mem_printf("http://127.0.0.1:%d", proxy_port);
	for (size_t i = 0; i < COUNT(proxy_variables); i++)
		setenv(proxy_variables[i], url, 1);

	static const char local[] = "localhost,127.0.0.1,::1,0.0.0.0";
	setenv("no_proxy", local, 1);
	setenv("NO_PROXY", local, 1);
	setenv("NODE_USE_ENV_PROXY", "1", 1);
	setenv("NODE_OPTIONS", "--require " NODE_PRESET, 0);

	auto_free char *self = realpath("/proc/self/exe", NULL);
	ssh_config = mem_printf("Host * !localhost !127.0.0.1 !::1\n"
				"\tProxyCommand '%s' --connect %d '%%h' %%p\n",
				self != NULL ? self : "sandbar-guest", proxy_port);
}
