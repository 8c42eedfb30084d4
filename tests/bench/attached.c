/* What idle WebSockets cost the server. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/footprint.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/bench/wire.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

#define SOCKETS 5000
#define SOCKETS_PER_PROCESS 10
#define PING_INTERVAL_S 5.0 /* the server's default */
#define PERIODS 3
#define GOAL_KIB 32
#define GOAL_PERCENT 1
#define SPARE_DESCRIPTORS 100

static int poller;
static size_t pings;

static double server_cpu_seconds(void)
{
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(rig.server, &clock) != 0 || clock_gettime(clock, &used) < 0)
		die("cannot read the server's CPU time");
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* A ping comes in one piece, and nothing else is due. */
static void answer_ping(int fd)
{
	auto_buf struct buf input = {0};
	auto_buf struct buf pong = {0};
	struct websocket_frame frame;
	struct error err;
	ssize_t got = recv(fd, buf_reserve(&input, KIB), KIB, 0);
	input.length = got > 0 ? (size_t)got : 0;
	if (websocket_frame_read(&input, KIB, &frame, &err) != 1 || frame.opcode != OPCODE_PING)
		die("an idle WebSocket closed, or got more than a ping");
	websocket_frame_write(&pong, OPCODE_PONG, frame.payload, frame.length);
	if (fd_write_all(fd, pong.data, pong.length) < 0)
		die("a WebSocket takes no pong");
	pings++;
}

static void answer_pings_until(double end)
{
	do {
		struct epoll_event events[256];
		int count = epoll_wait(poller, events, COUNT(events), now() < end ? 1 : 0);
		for (int i = 0; i < count; i++)
			answer_ping(events[i].data.fd);
	} while (now() < end);
}

static void start_process(size_t number)
{
	auto_free char *request = mem_printf(
		"{\"id\": \"p%zu\", \"argv\": [\"sh\", \"-c\", \"echo ready; exec cat\"], "
		"\"tty\": {\"rows\": 24, \"cols\": 80}}",
		number);
	rig_call("POST", BOX "/processes", request);
}

/* Returns once it has had the hello and the output so far. */
static int attach(size_t number)
{
	auto_free char *path = mem_printf(BOX "/processes/p%zu/attach?writer=w%zu",
					  number / SOCKETS_PER_PROCESS, number);
	struct wire wire = wire_open_websocket(rig.port, path, "");
	struct websocket_frame frame;
	do
		frame = wire_receive(&wire);
	while (frame.opcode != OPCODE_BINARY || frame.payload[frame.length - 1] != '\n');
	int fd = fd_take(&wire.fd);
	wire_close(&wire);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){.events = EPOLLIN, .data.fd = fd}) < 0)
		die("cannot watch a WebSocket");
	return fd;
}

static bool allow_descriptors(size_t count)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_max < count)
		return false;
	limit.rlim_cur = limit.rlim_cur < count ? count : limit.rlim_cur;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

void measure_attached(void)
{
	size_t count = scaled(SOCKETS);
	if (!allow_descriptors(count + SPARE_DESCRIPTORS)) {
		puts("  skipped: the hard limit on open files is too low");
		return;
	}
	for (size_t i = 0; i * SOCKETS_PER_PROCESS < count; i++)
		start_process(i);
	double before_mib = server_memory_mib("VmRSS:");
	auto_free int *sockets = mem_alloc(count * sizeof *sockets);
	poller = epoll_create1(EPOLL_CLOEXEC);
	/* They arrive evenly over one period, so that their pings are not in step by luck. */
	double start = now();
	for (size_t i = 0; i < count; i++) {
		sockets[i] = attach(i);
		answer_pings_until(start + PING_INTERVAL_S * (double)i / (double)count);
	}
	answer_pings_until(now() + 1);

	pings = 0;
	double cpu = server_cpu_seconds();
	start = now();
	answer_pings_until(start + PERIODS * PING_INTERVAL_S);
	double seconds = now() - start;
	double percent = (server_cpu_seconds() - cpu) * 100 / seconds;
	double each_kib = (server_memory_mib("VmRSS:") - before_mib) * KIB / (double)count;
	if (pings < (PERIODS - 1) * count)
		die("only %zu pings came", pings);
	printf("  %.1f KiB for each of %zu; the goal of at most %d is %s\n", each_kib, count,
	       GOAL_KIB, verdict(each_kib <= GOAL_KIB));
	printf("  %.2f%% of a core over %.0f s, with %zu pings; the goal of under %d%% is %s\n",
	       percent, seconds, pings, GOAL_PERCENT, verdict(percent < GOAL_PERCENT));
	for (size_t i = 0; i < count; i++)
		fd_close(&sockets[i]);
	fd_close(&poller);
}
