#include "clients/cli/shutdown.h"

#include "clients/cli/api.h"
#include "clients/cli/local_server.h"

#include <dirent.h>

static bool has_boxes(const char *state_directory)
{
	auto_free char *path = mem_printf("%s/boxes", state_directory);
	DIR *boxes = opendir(path);
	if (boxes == NULL)
		return false;
	const struct dirent *entry;
	do
		entry = readdir(boxes);
	while (entry != NULL && entry->d_name[0] == '.');
	bool found = entry != NULL;
	closedir(boxes);
	return found;
}

/* Sandboxes outlive a server that was killed, so this starts one to stop them. */
static int stop_server(struct endpoint *endpoint, struct error *err)
{
	struct api_request request = {.method = "GET", .path = "/healthz"};
	auto_json json_t *health = api_call(endpoint, &request, err);
	if (health == NULL)
		return -1;
	pid_t pid = 0;
	local_server_runs(endpoint->state_directory, &pid);
	request = (struct api_request){
		.method = "POST", .path = "/v1/shutdown", .repeats_safely = true};
	auto_json json_t *result = api_call(endpoint, &request, err);
	return result == NULL ? -1 : local_server_await_exit(endpoint->state_directory, pid, err);
}

int shutdown_local_server(struct endpoint *endpoint, struct error *err)
{
	const char *state = endpoint->state_directory;
	pid_t pid;
	if (!local_server_runs(state, &pid) && !has_boxes(state))
		return 0;
	return stop_server(endpoint, err) < 0 ? -1 : 1;
}
