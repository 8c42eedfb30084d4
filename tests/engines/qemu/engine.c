#include "tests/engines/qemu/engine.h"

#include <poll.h>
#include <unistd.h>

static json_t *template(void)
{
	return pack("{s:s, s:s, s:{s:s}}", "backend", "qemu", "image",
		    text("tar:%s", engines_path("image.tar")), "options", "kernel",
		    engines_path("kernel.deb"));
}

const struct engine qemu_engine = {.template = template, .kill = kill_recorded};

const char *file_of(const char *id, const char *name)
{
	return state_path(text("boxes/%s/%s", text_of(api_get(SANDBOXES "/%s", id), "uid"), name));
}

int64_t number_from(const char *command)
{
	return strtoll(box_output(command), NULL, 10);
}

bool clock_is_within(int64_t margin_ms)
{
	int64_t before = clock_wall_ms();
	int64_t inside = number_from("date +%s%3N");
	return inside >= before - margin_ms && inside <= clock_wall_ms() + margin_ms;
}

void kill_server_during(const char *target, const char *body, const char *path, bool comes,
			int delay_ms)
{
	struct raw *request = raw_connect();
	raw_send_text(request, text("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
				    "%s\r\nContent-Length: %zu\r\n\r\n%s",
				    target, server.token, strlen(body), body));
	int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	while ((access(path, F_OK) == 0) != comes && !wait_for_fd(request->fd, POLLIN, 1))
		require(clock_steady_ms() < deadline, "%s got no reply", target);
	wait_for_fd(request->fd, POLLIN, delay_ms);
	server_kill();
	raw_close(request);
}
