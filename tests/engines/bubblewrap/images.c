#include "tests/engines/bubblewrap/images.h"

#include "base/state_dir.h"

#include <unistd.h>

void server_start_rootless(void)
{
	assert_exit(program_run("cp", binary_path("sandbard"), binary_path("sandbar-guest"), "."),
		    0);
	on_host("chown -R 65534:65534 .");
	program_start(.argv = LIST("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
				   host_path("sandbard"), "--listen", "127.0.0.1:0"));
	wait_until(*file_text(state_path(STATE_URL)) != '\0');
	server_discover();
}

void template_use_image(const char *prefix, const char *name)
{
	json_t *template = pack("{s:s, s:s+}", "backend", "bubblewrap", "image", prefix,
				*prefix != '\0' ? host_path(name) : name);
	assert_status(api("PUT", "/v1/templates/default", .json = template), 200);
}

struct reply *sandbox_attempt(const char *id)
{
	return api_post("/v1/sandboxes", "{s:s}", "id", id);
}

const char *sandbox_first_output(const char *id, const char *command)
{
	sandbox_create(id);
	struct reply *process = sandbox_run(id, command);
	assert_text(text_of(process, "stderr"), "");
	return text_of(process, "stdout");
}

int images_count(void)
{
	return (int)strtol(on_host("ls state/images | grep -cE '^[0-9a-f]{64}' || :"), NULL, 10);
}
