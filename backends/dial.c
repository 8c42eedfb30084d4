#include "backends/dial.h"

#include "backends/wait.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/net/tcp_connect.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

/* Shared with a thread that may be left behind. */
struct attempt {
	atomic_int references;
	char *host;
	int port;
	int timeout_ms;
	int finished;
	int fd;
	struct error err;
};

static void release(struct attempt *attempt)
{
	if (--attempt->references > 0)
		return;
	fd_close(&attempt->fd);
	fd_close(&attempt->finished);
	free(attempt->host);
	free(attempt);
}

static void *run(void *context)
{
	struct attempt *attempt = context;
	attempt->fd = tcp_connect(attempt->host, LOG_NUMBER(attempt->port), attempt->timeout_ms,
				  &attempt->err);
	eventfd_write(attempt->finished, 1);
	release(attempt);
	return NULL;
}

int dial(const char *host, int port, int timeout_ms, const char *setting, struct error *err)
{
	struct attempt *attempt = mem_alloc(sizeof *attempt);
	*attempt = (struct attempt){.references = 2,
				    .host = mem_strdup(host),
				    .port = port,
				    .timeout_ms = timeout_ms,
				    .finished = eventfd(0, EFD_CLOEXEC),
				    .fd = -1};
	pthread_t thread;
	int fd = -1;
	if (attempt->finished < 0 || pthread_create(&thread, NULL, run, attempt) != 0) {
		attempt->references = 1;
		fail(err, E_UNAVAILABLE, "cannot start a thread to connect to %s", host);
	} else if (wait_for(attempt->finished, POLLIN, WAIT_SHORT_MS, host, err) < 0) {
		pthread_detach(thread);
	} else {
		/* A poll does not order memory, and this does. */
		pthread_join(thread, NULL);
		if ((fd = fd_take(&attempt->fd)) < 0)
			fail(err, E_UNAVAILABLE, "%s; check that it is up, and %s",
			     attempt->err.message, setting);
	}
	release(attempt);
	return fd;
}
