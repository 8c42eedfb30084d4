#include "clients/cli/result.h"

#include "clients/cli/display.h"

int result_display(struct endpoint *endpoint, const struct process_address *address,
		   struct error *err)
{
	auto_free char *path = address_path(address, "?wait_ms=0");
	struct api_request request = {.method = "GET", .path = path, .uid = address->uid};
	auto_json json_t *process = api_call(endpoint, &request, err);
	if (process == NULL)
		return -1;
	display_json(process);
	return 0;
}

int result_follow(struct endpoint *endpoint, const struct foreground_options *options,
		  struct error *err)
{
	int status = foreground_run(endpoint, options, err);
	bool lost = status < 0 && err->code == E_GONE;
	if (options->discards_output && (status >= 0 || lost) &&
	    result_display(endpoint, &options->address, err) < 0)
		return -1;
	return status;
}
