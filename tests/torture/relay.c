#include "tests/torture/relay.h"

#include "base/fd.h"
#include "base/unix_socket.h"
#include "tests/support/wait.h"
#include "tests/torture/chance.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#define PIECE_BYTES (64 * KIB)
#define STALL_MS 200

atomic_bool relays_misbehave;
_Atomic pid_t relays_victim;

struct direction {
	const struct relay *relay;
	int from, to;
	struct random random;
};

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){.sin_family = AF_INET,
				    .sin_port = htons(port),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int tcp_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return fd;
}

int loopback_connect(int port)
{
	struct sockaddr_in address = loopback(port);
	auto_fd int fd = tcp_socket();
	return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd_take(&fd) : -1;
}

int loopback_listen(int *port)
{
	struct sockaddr_in address = loopback(0);
	socklen_t length = sizeof address;
	int fd = tcp_socket();
	verify(bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
		       getsockname(fd, (struct sockaddr *)&address, &length) == 0,
	       "cannot listen: %m");
	*port = ntohs(address.sin_port);
	return fd;
}

/* Returns false if the connection is to end. */
static bool pass_piece(struct direction *way, const uint8_t *piece, size_t length)
{
	const struct relay *relay = way->relay;
	pid_t victim = one_in(&way->random, 8) ? atomic_exchange(&relays_victim, 0) : 0;
	if (victim > 0)
		kill(victim, SIGKILL);
	bool cuts = relays_misbehave && one_in(&way->random, relay->odds) &&
		    (relay->cuts_left == NULL || (*relay->cuts_left)-- > 0);
	bool stalls = relays_misbehave && one_in(&way->random, relay->odds);
	size_t first = cuts || stalls ? random_below(&way->random, length + 1) : length;
	if (fd_write_all(way->to, piece, first) < 0)
		return false;
	if (stalls) {
		tally(relay->stall);
		random_pause(&way->random, STALL_MS);
	}
	if (cuts)
		tally(relay->cut);
	return !cuts && fd_write_all(way->to, piece + first, length - first) == 0;
}

/* An orderly end is passed on as one. A reset would drop the last reply to a client that is still
 * sending, and do so at every retry. */
static void *pump(void *context)
{
	struct direction *way = context;
	uint8_t piece[PIECE_BYTES];
	ssize_t length;
	do
		length = read(way->from, piece, sizeof piece);
	while (length > 0 && pass_piece(way, piece, (size_t)length));
	if (length != 0)
		shutdown(way->from, SHUT_RDWR);
	shutdown(way->to, length != 0 ? SHUT_RDWR : SHUT_WR);
	return NULL;
}

static void *serve(void *context)
{
	auto_free struct direction *there = context;
	struct direction back = {
		there->relay, there->to, there->from, {random_next(&there->random)}};
	pthread_t other;
	verify(pthread_create(&other, NULL, pump, &back) == 0, "cannot start a thread");
	pump(there);
	pthread_join(other, NULL);
	close(there->from);
	close(there->to);
	return NULL;
}

static void start_detached(void *(*run)(void *), void *context)
{
	pthread_t thread;
	verify(pthread_create(&thread, NULL, run, context) == 0, "cannot start a thread");
	pthread_detach(thread);
}

static void *accept_all(void *context)
{
	struct relay *relay = context;
	struct random random = {relay->seed};
	for (struct error err = {0}; err.code != E_NOT_FOUND;) {
		wait_for_fd(relay->listener, POLLIN, -1);
		auto_fd int from = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
		if (from < 0)
			continue;
		int to = relay->path != NULL ? unix_connect(relay->path, &err)
					     : loopback_connect(relay->port);
		if (to < 0)
			continue;
		fcntl(to, F_SETFL, 0);
		struct direction *there = mem_alloc(sizeof *there);
		*there = (struct direction){relay, fd_take(&from), to, {random_next(&random)}};
		start_detached(serve, there);
	}
	fd_close(&relay->listener);
	return NULL;
}

void relay_start(struct relay *relay)
{
	start_detached(accept_all, relay);
}
