#include "base/fd.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/network/tunnel.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/wait.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <uv.h>

#define PORTS_MAX 32
/* Each takes two descriptors, of the 256 that macOS gives. More wait in the kernel's queue. */
#define TUNNELS_MAX 96

struct forward {
	uv_poll_t poll;
	int fd;
	int local_port;
	int port;
	bool may_move; /* the local port was not asked for */
};

/* The loop keeps using these until the program exits. */
static struct forward forwards[PORTS_MAX];
static struct process_address address;
static struct endpoint *server;

static bool parse_ports(const char *text, struct forward *forward)
{
	char *end;
	long local = strtol(text, &end, 10);
	forward->may_move = *end != ':';
	long port = forward->may_move ? local : strtol(end + 1, &end, 10);
	forward->local_port = (int)local;
	forward->port = (int)port;
	return text[strspn(text, "0123456789:")] == '\0' && *end == '\0' && local <= UINT16_MAX &&
	       port >= 1 && port <= UINT16_MAX;
}

static int open_listener(struct forward *forward, struct error *err)
{
	struct sockaddr_in local = {.sin_family = AF_INET,
				    .sin_port = htons((uint16_t)forward->local_port),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	auto_fd int fd = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	int bound = bind(fd, (struct sockaddr *)&local, sizeof local);
	local.sin_port = 0;
	if (bound < 0 && forward->may_move)
		bound = bind(fd, (struct sockaddr *)&local, sizeof local);
	if (bound < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&local, &(socklen_t){sizeof local}) < 0 ||
	    uv_poll_init(uv_default_loop(), &forward->poll, fd) < 0)
		return fail_errno(err, "cannot listen on port %d; choose another, or 0:%d for any",
				  forward->local_port, forward->port);
	forward->local_port = ntohs(local.sin_port);
	forward->fd = fd_take(&fd);
	return 0;
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
	const struct forward *forward = container_of(poll, struct forward, poll);
	int fd = accept(forward->fd, NULL, NULL);
	if (fd < 0)
		return;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	tunnel_start(server, &address, forward->port, fd);
	wait_wake();
}

static void report(const struct arguments *arguments, const char *sandbox, size_t count)
{
	auto_json json_t *list = json_array();
	for (const struct forward *each = forwards; each < forwards + count; each++) {
		json_array_append_new(list, json_pack("{s:s, s:i, s:i}", "sandbox", sandbox, "port",
						      each->port, "local_port", each->local_port));
		if (!option_given(arguments, "json"))
			display_line("127.0.0.1:%d -> port %d of %s", each->local_port, each->port,
				     sandbox);
	}
	if (option_given(arguments, "json"))
		display_json(list);
}

static int forward_ports(const struct arguments *arguments, struct endpoint *endpoint,
			 struct error *err)
{
	char sandbox[ID_SIZE];
	size_t first =
		arguments->operand_count > 1 && !parse_ports(arguments->operands[0], forwards);
	size_t count = arguments->operand_count - first;
	for (size_t i = 0; i < count; i++)
		if (!parse_ports(arguments->operands[first + i], &forwards[i]))
			usage_error(arguments, "\"%s\" is not PORT or LOCAL_PORT:PORT",
				    arguments->operands[first + i]);
	if (first > 0)
		text_copy(sandbox, sizeof sandbox, argument_id(arguments, arguments->operands[0]));
	if ((first == 0 && project_sandbox_id(sandbox, err) < 0) ||
	    address_find_sandbox(&address, endpoint, sandbox, err) < 0)
		return -1;
	server = endpoint;
	interrupts_catch();
	for (size_t i = 0; i < count; i++)
		if (open_listener(&forwards[i], err) < 0)
			return -1;
	report(arguments, sandbox, count);
	fflush(stdout);
	while (interrupt_pending() == 0) {
		for (size_t i = 0; i < count; i++)
			uv_poll_start(&forwards[i].poll,
				      tunnel_count() < TUNNELS_MAX ? UV_READABLE : 0,
				      on_connection);
		wait_for_wake();
	}
	return EXIT_SUCCESS;
}

const struct command forward_command = {
	.name = "forward",
	.synopsis = "[--json] [SANDBOX] [LOCAL_PORT:]PORT...",
	.summary = "Reach a sandbox's TCP ports at 127.0.0.1, until Ctrl-C",
	.options = {JSON_OPTION},
	.examples = {{"its port 3000, at the same port here", "sandbar forward work 3000"},
		     {"its port 80, at 8080", "sandbar forward work 8080:80"}},
	.operands_min = 1,
	.operands_max = PORTS_MAX,
	.run = forward_ports,
};
