/* Suspending a gVisor sandbox to memory. */
#include "tests/engines/bubblewrap/images.h"
#include "tests/engines/limits/checks.h"
#include "tests/engines/oci/engine.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNTER "while read -r; do echo count $((++n)).; done"
#define LISTENER                                                                                   \
	"use IO::Socket::INET; $| = 1;"                                                            \
	"$s = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1:9000') or die;"

static int counted;

static void start_counter(void)
{
	box_start_with("{s:s, s:s, s:b}", "id", "counter", "command", COUNTER, "stdin", true);
}

static void boot_counter(void)
{
	engine_use(&gvisor_engine);
	box_create();
	start_counter();
}

static void assert_counts_on(void)
{
	assert_status(api("POST", PROCESS("counter") "/input", .body = "\n"), 200);
	box_wait_output("counter", text("count %d.", ++counted));
}

static struct reply *suspend(const char *mode)
{
	return api_post(BOX "/suspend", "{s:s*}", "mode", mode);
}

static bool box_has(const char *name)
{
	return access(box_path(name), F_OK) == 0;
}

static void hibernate(void)
{
	assert_text(text_of(assert_status(suspend("memory"), 200), "state"), "suspended");
	require(box_has("memory/image") && !box_has("pid"));
}

static void check_egress(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
		listen(listener, 1) == 0 &&
		getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
			0);
	const char *id = text("fetch%d", counted);
	box_start(id, text("busybox wget -qO- http://127.0.0.2:%d/", ntohs(address.sin_port)));
	require(wait_for_fd(listener, POLLIN, PATIENCE_MS));
	struct raw *origin = raw_adopt(accept(listener, NULL, NULL));
	raw_read_through(origin, "\r\n\r\n");
	raw_send_text(origin, "HTTP/1.0 200 OK\r\n\r\nfrom outside");
	raw_close(origin);
	assert_text(text_of(box_wait(id), "stdout"), "from outside");
	close(listener);
}

E2E(gvisor_memory, servers_terminals_and_egress_go_on)
{
	boot_counter();
	sandbar_ok("egress", "box", "--allow", "127.0.0.2");
	box_output("echo page >page; echo kept >/dev/shm/note; echo '10.1.1.1 mine' >>/etc/hosts");
	box_start("web", "busybox httpd -f -p 127.0.0.1:8000");
	box_start_with("{s:s, s:[s, s], s:{s:i, s:i}, s:s}", "id", "tty", "argv", "bash", "--norc",
		       "tty", "rows", 10, "cols", 80, "input",
		       "v=6; (echo job$((1+1)); exec sleep 600)\n");
	box_wait_output("tty", "job2");
	wait_until(api_get(BOX "/ports/8000/page")->status == 200);
	for (int i = 0; i < 2; i++) {
		check_egress();
		assert_counts_on();
		hibernate();
		assert_text(api_get(BOX "/ports/8000/page")->text, "page\n");
		require(!box_has("memory/image"));
	}
	check_egress();
	assert_text(box_output("cat /dev/shm/note; tail -n1 /etc/hosts; readlink "
			       "/etc/ssh/ssh_config.d/*"),
		    "kept\n10.1.1.1 mine\n/dev/shm/.sandbar/ssh_config\n");
	api("POST", PROCESS("tty") "/input", .body = "\x03");
	api("POST", PROCESS("tty") "/input", .body = "echo status $? $((v * 7))\n");
	box_wait_output("tty", "status 130 42");

	hibernate();
	engine_remove(&gvisor_engine, "box");
}

/* Kills the server as soon as the box's directory has or lacks `name`. */
static void crash_during(const char *action, const char *name, bool present)
{
	const char *path = box_path(name);
	struct raw *request = raw_connect();
	raw_send_text(request, text("POST " BOX "/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
				    "Bearer %s\r\nContent-Length: 0\r\n\r\n",
				    action, server.token));
	while ((access(path, F_OK) == 0) != present && !wait_for_fd(request->fd, POLLIN, 1))
		continue;
	server_crash_and_restart();
	raw_close(request);
}

E2E(gvisor_memory, survives_the_servers_death_at_each_step)
{
	boot_counter();
	assert_counts_on();
	crash_during("suspend", "memory/new", true);
	assert_counts_on();
	crash_during("suspend", "memory/image", true);
	assert_counts_on();
	hibernate();
	crash_during("resume", "pid", true);
	assert_counts_on();
	hibernate();
	crash_during("resume", "memory/image", false);
	assert_counts_on();
	require(!box_has("memory/image") && !box_has("memory/new"));

	crash_during("suspend", "memory/new", true);
	engine_remove(&gvisor_engine, "box");
}

E2E(gvisor_memory, wakes_with_the_guest_that_it_was_saved_with)
{
	on_host(text("cp %s guest", binary_path("sandbar-guest")));
	server_start("--guest", host_path("guest"));
	boot_counter();
	assert_counts_on();
	const char *sum = box_output("cksum /run/sandbar-guest");
	hibernate();
	server_stop();
	on_host("echo newer >>guest");
	server_start_again();
	assert_counts_on();
	assert_text(box_output("cksum /run/sandbar-guest"), sum);
}

E2E(gvisor_memory, a_corrupt_image_costs_only_the_processes)
{
	boot_counter();
	box_output("echo kept >file");
	hibernate();
	const char *image = box_path("memory/image/checkpoint.img");
	struct stat status;
	require(stat(image, &status) == 0 && truncate(image, status.st_size / 2) == 0);
	assert_text(box_output("cat file"), "kept\n");
	assert_text(text_of(box_wait("counter"), "state"), "lost");
	require(!box_has("memory/image"));
}

static void check_refusal(const char *id, json_t *argv, const char *cause)
{
	box_start_with("{s:s, s:O}", "id", id, "argv", argv);
	box_wait_output(id, "ready");
	assert_error(suspend("memory"), 409, "conflict", cause);
	assert_counts_on();
	assert_text(text_of(assert_status(suspend(NULL), 200), "suspend_mode"), "freeze");
	assert_status(api_post(text(PROCESS("%s") "/signal", id), "{s:s}", "signal", "KILL"), 200);
	box_wait(id);
}

static json_t *perl(const char *script)
{
	return pack("[s, s, s+]", "perl", "-e", script, "; $| = 1; print 'ready'; sleep 600");
}

E2E(gvisor_memory, what_cannot_be_saved_runs_on)
{
	boot_counter();
	check_refusal("open", perl("open F, '>gone'; unlink 'gone'"), "/workspace/gone");
	check_refusal("cwd",
		      pack("[s, s, s, s, s, s, s]", "setpriv", "--reuid=7", "--regid=7",
			   "--clear-groups", "sh", "-c",
			   "mkdir /tmp/d; cd /tmp/d; rmdir ../d; echo ready; exec sleep 600"),
		      "/tmp/d");
	if (strstr(on_host("runsc --version"), "~2022") != NULL)
		check_refusal("epoll", perl(text("%s syscall %d, 0", LISTENER, SYS_epoll_create1)),
			      "epoll");
	hibernate();
	assert_counts_on();
}

E2E(gvisor_memory, a_limited_sandbox_is_saved_only_if_it_fits)
{
	engine_use(&gvisor_engine);
	box_create_limited("{s:i, s:i}", "memory_mb", 192, "disk_mb", 128);
	start_counter();
	const char *sum =
		box_output("head -c 30M /dev/urandom >/dev/shm/data; cksum /dev/shm/data");
	assert_status(suspend("memory"), 200);
	assert_text(box_output("cksum /dev/shm/data"), sum);
	box_output("head -c 70M /dev/zero >filler");
	assert_error(suspend("memory"), 507, "no_space", "no room");
	assert_counts_on();
}
