#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/shutdown.h"
#include "clients/cli/ssh/tunnel.h"

static int down(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	struct tunnel *tunnel = endpoint->tunnel;
	if (endpoint->state_directory == NULL && tunnel == NULL)
		usage_error(arguments, "down stops only the local server or one over ssh://; unset "
				       "SANDBAR_URL first");
	int stopped = tunnel != NULL ? tunnel_stop_server(tunnel, err)
				     : shutdown_local_server(endpoint, err);
	if (stopped < 0)
		return -1;
	auto_free char *place = tunnel != NULL ? mem_printf(" on %s", tunnel_address(tunnel)->host)
					       : mem_strdup("");
	if (option_given(arguments, "json")) {
		auto_json json_t *result = json_pack("{s:b}", "stopped", stopped);
		display_json(result);
	} else if (stopped) {
		display_line("The server and its sandboxes%s are stopped.", place);
	} else {
		display_line("No server is running%s.", place);
	}
	return EXIT_SUCCESS;
}

const struct command down_command = {
	.name = "down",
	.synopsis = "[--json]",
	.summary = "Stop your server and its sandboxes, keeping files and logs",
	.options = {JSON_OPTION},
	.examples = {{"before you move or delete the state directory", "sandbar down"}},
	.run = down,
};
