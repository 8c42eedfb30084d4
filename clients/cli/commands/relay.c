#include "base/fd.h"
#include "clients/cli/command.h"
#include "clients/cli/local_server.h"
#include "clients/cli/shutdown.h"
#include "clients/cli/ssh/greeting.h"
#include "clients/cli/ssh/login_path.h"
#include "clients/cli/ssh/mux.h"

#include <signal.h>
#include <unistd.h>

static int connect_server(void *context, struct error *err)
{
	const struct endpoint *endpoint = context;
	pid_t pid;
	if (!local_server_runs(endpoint->state_directory, &pid))
		login_path_adopt();
	return local_server_connect(endpoint->state_directory, err);
}

/* Returns the content of the greeting. */
static json_t *prepare(struct endpoint *endpoint, bool stops, struct error *err)
{
	if (stops) {
		int stopped = shutdown_local_server(endpoint, err);
		return stopped < 0 ? NULL : json_pack("{s:b}", "stopped", stopped);
	}
	if (local_server_create_state(endpoint->state_directory, err) < 0)
		return NULL;
	auto_fd int fd = connect_server(endpoint, err);
	if (fd < 0)
		return NULL;
	auto_buf struct buf url = {0};
	struct error ignored;
	return local_server_url(endpoint->state_directory, &url, &ignored) < 0
		       ? json_object()
		       : json_pack("{s:o}", "url", json_from_bytes(url.data, url.length));
}

static int relay(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	if (endpoint->state_directory == NULL)
		usage_error(arguments, "relay serves only the local server; unset SANDBAR_URL");
	if (isatty(STDIN_FILENO))
		usage_error(arguments,
			    "this is for ssh to run; set SANDBAR_URL=ssh://HOST instead");
	signal(SIGPIPE, SIG_IGN);
	bool stops = option_given(arguments, "down");
	auto_json json_t *greeting = prepare(endpoint, stops, err);
	if (greeting == NULL) {
		greeting = json_pack("{s:o}", "error", json_from_error(err));
		return greeting_send(greeting, err) < 0 ? -1 : EXIT_FAILURE;
	}
	if (greeting_send(greeting, err) < 0)
		return -1;
	if (stops)
		return EXIT_SUCCESS;
	if (fd_set_nonblocking(STDIN_FILENO) < 0 || fd_set_nonblocking(STDOUT_FILENO) < 0)
		return fail_errno(err, "cannot use standard input and output");
	return mux_run(&(struct mux_options){.input = STDIN_FILENO,
					     .output = STDOUT_FILENO,
					     .arrivals = -1,
					     .noise = -1,
					     .connect = connect_server,
					     .context = endpoint},
		       err);
}

const struct command relay_command = {
	.name = "relay",
	.synopsis = "[--down]",
	.summary = "Serve a client of ssh:// on stdio; ssh runs this for you",
	.options = {{"down", 0, NULL, "stop the server instead"}},
	.examples = {{"what SANDBAR_URL=ssh://HOST runs on the host", "sandbar relay"}},
	.run = relay,
};
