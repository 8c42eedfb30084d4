/* Both ends of the mux, joined by a socket pair. */
#include "clients/cli/ssh/mux.h"

#include "base/fd.h"
#include "tests/support/cli.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

static struct mux_options client = {.noise = -1};
static struct mux_options relay = {.arrivals = -1, .noise = -1};
static int departures;
static int accepted[2];

/* Gives one end of a pair to a mux, by way of `*ours`, and returns the other. */
static int make_pair(int *ours)
{
	int theirs;
	require(fd_socket_pair(ours, &theirs) == 0 && fd_set_nonblocking(*ours) == 0);
	return theirs;
}

static int connect_server(void *context, struct error *err)
{
	int fd;
	int server_end = make_pair(&fd);
	require(fd_write_all(accepted[1], &server_end, sizeof server_end) == 0);
	return fd;
}

static void *run(void *options)
{
	struct error err;
	mux_run(options, &err);
	return NULL;
}

static void start(void)
{
	relay.connect = connect_server;
	relay.input = relay.output = make_pair(&client.input);
	client.output = client.input;
	require(fd_set_nonblocking(relay.input) == 0);
	require(fd_pipe(&client.arrivals, &departures) == 0 && pipe(accepted) == 0);
	pthread_t thread;
	require(pthread_create(&thread, NULL, run, &client) == 0);
	require(pthread_create(&thread, NULL, run, &relay) == 0);
}

struct connection {
	struct raw *near;
	struct raw *far;
};

static struct connection open_connection(void)
{
	int fd;
	struct raw *near = raw_adopt(make_pair(&fd));
	require(fd_write_all(departures, &fd, sizeof fd) == 0);
	require(read(accepted[0], &fd, sizeof fd) == sizeof fd);
	return (struct connection){near, raw_adopt(fd)};
}

E2E(ssh_mux, each_direction_ends_by_itself)
{
	start();
	for (int turn = 0; turn < 2; turn++) {
		struct connection connection = open_connection();
		struct raw *first = turn == 0 ? connection.near : connection.far;
		struct raw *second = turn == 0 ? connection.far : connection.near;
		raw_send_text(first, "question");
		shutdown(first->fd, SHUT_WR);
		assert_text(raw_read_to_end(second), "question");
		raw_send_text(second, "answer");
		raw_close(second);
		assert_text(raw_read_to_end(first), "answer");
	}
}

E2E(ssh_mux, an_unread_connection_is_bounded_and_holds_up_no_other)
{
	start();
	struct connection stalled = open_connection();
	const uint8_t *bytes = random_bytes(2, 8 * MIB);
	size_t sent = 0;
	while (sent < 4 * MIB && wait_for_fd(stalled.far->fd, POLLOUT, 100))
		sent += (size_t)send(stalled.far->fd, bytes + sent, 8 * KIB, MSG_DONTWAIT);
	require(sent < 4 * MIB);

	struct connection other = open_connection();
	raw_send_text(other.far, "through");
	raw_read_through(other.near, "through");

	raw_close(stalled.far);
	require(!raw_fill(stalled.near, sent + 1));
	assert_bytes(&stalled.near->input, bytes, sent);
}

E2E(ssh_mux, a_writer_learns_that_its_reader_has_gone)
{
	start();
	struct connection connection = open_connection();
	raw_close(connection.near);
	wait_until(!raw_send_text(connection.far, "more"));
}
