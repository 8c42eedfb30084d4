/* A download through the egress proxy. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define DOWNLOAD_BYTES (512 * MIB)
/* Loopback, but not the address that a sandbox takes for its own. */
#define ORIGIN "127.0.0.2"

static int listener;
static char url[64];

static void *serve(void *unused)
{
	static char block[MIB];
	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd)) {
		if (read(fd, block, sizeof block) <= 0)
			continue;
		dprintf(fd, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", DOWNLOAD_BYTES);
		for (size_t sent = 0; sent < DOWNLOAD_BYTES; sent += sizeof block)
			fd_write_all(fd, block, sizeof block);
	}
	return NULL;
}

static double download_in_sandbox(void)
{
	auto_free char *request = mem_printf(
		"{\"argv\": [\"curl\", \"-fso/dev/null\", \"%s\"], \"wait_ms\": 60000}", url);
	double start = now();
	rig_run(BOX "/processes", request);
	return now() - start;
}

static double download_directly(void)
{
	double start = now();
	rig_run_locally(
		(const char *const[]){"curl", "-fso/dev/null", "--noproxy", "*", url, NULL});
	return now() - start;
}

void measure_tunnel(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
	pthread_t thread;
	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(listener, 1) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0 ||
	    pthread_create(&thread, NULL, serve, NULL) != 0)
		die("cannot listen on " ORIGIN);
	snprintf(url, sizeof url, "http://" ORIGIN ":%d/", ntohs(address.sin_port));
	rig_call("PATCH", BOX, "{\"egress\": {\"allow\": [\"" ORIGIN "\"]}}");
	compare(&(struct comparison){.sandbar = download_in_sandbox,
				     .baseline = download_directly,
				     .baseline_name = "direct",
				     .warm_up_rounds = 1,
				     .rounds = 7,
				     .bytes = DOWNLOAD_BYTES,
				     .goal = 0.5,
				     .enough_bytes_per_s = 200e6});
	shutdown(listener, SHUT_RDWR);
	pthread_join(thread, NULL);
	close(listener);
}
