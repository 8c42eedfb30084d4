#include "server/readiness.h"

#include "base/fd.h"
#include "base/log.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static struct sockaddr_un manager = {.sun_family = AF_UNIX};
static size_t name_length;

void readiness_prepare(void)
{
	const char *name = getenv("NOTIFY_SOCKET");
	if (name != NULL && strlen(name) < sizeof manager.sun_path) {
		name_length = strlen(name);
		memcpy(manager.sun_path, name, name_length);
		if (name[0] == '@')
			manager.sun_path[0] = '\0';
	}
	unsetenv("NOTIFY_SOCKET");
}

void readiness_announce(void)
{
	static const char message[] = "READY=1";
	if (name_length == 0)
		return;
	auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, message, strlen(message), 0, (struct sockaddr *)&manager,
			     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + name_length)) < 0)
		log_warn("readiness_not_announced", "error", strerror(errno));
}
