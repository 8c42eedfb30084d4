#include "backends/plugin/program.h"

#include "backends/child.h"
#include "backends/options.h"
#include "backends/plugin/protocol.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Between its answer and its exit. */
#define EXIT_MS 5000

struct plugin {
	struct child child;
	int line;    /* our end of its standard input and output */
	int far_end; /* its end, which tells when ours has closed */
	int errors_fd;
	int events; /* ready when it has written or exited */
	struct buf errors;
};

/* Reads as much as a pipe holds. */
static void drain_errors(struct plugin *plugin)
{
	uint8_t data[64 * KIB];
	ssize_t got = read(plugin->errors_fd, data, sizeof data);
	if (got > 0)
		protocol_keep_errors(&plugin->errors, data, (size_t)got);
	if (got == 0) {
		epoll_ctl(plugin->events, EPOLL_CTL_DEL, plugin->errors_fd, NULL);
		fd_close(&plugin->errors_fd);
	}
}

static int await_event(struct plugin *plugin, int64_t deadline_ms, struct error *err)
{
	int64_t left_ms = deadline_ms - clock_steady_ms();
	if (left_ms <= 0)
		return fail(err, E_TIMEOUT, "the plugin is late");
	int status = wait_for(plugin->events, POLLIN, (int)left_ms, "the plugin", err);
	drain_errors(plugin);
	return status;
}

static int read_byte(void *context, uint8_t *byte, int64_t deadline_ms, struct error *err)
{
	struct plugin *plugin = context;
	/* A flood of progress never waits, and must still let the server leave. */
	if (wait_pause(0, err) < 0)
		return -1;
	for (;;) {
		bool exited = process_has_exited(plugin->child.pidfd);
		ssize_t got = read(plugin->line, byte, 1);
		if (got == 1)
			return 1;
		if (exited || got == 0) {
			drain_errors(plugin);
			return 0;
		}
		if (await_event(plugin, deadline_ms, err) < 0)
			return -1;
	}
}

static void watch(const struct plugin *plugin, int fd, uint32_t events)
{
	epoll_ctl(plugin->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events});
}

static int launch(struct plugin *plugin, const char *program, const char *action, bool stays,
		  struct error *err)
{
	auto_fd int errors = -1;
	if (plugin->events < 0 || fd_socket_pair(&plugin->line, &plugin->far_end) < 0 ||
	    fd_pipe(&plugin->errors_fd, &errors) < 0 || fd_set_nonblocking(plugin->line) < 0 ||
	    fd_set_nonblocking(plugin->errors_fd) < 0)
		return fail(err, E_UNAVAILABLE, "cannot run %s: %s", program, strerror(errno));
	struct spawn request = {.argv = (const char *const[]){program, action, NULL},
				.cwd = "/",
				.fds = (int[]){plugin->far_end, plugin->far_end, errors},
				.fd_count = 3,
				.new_session = true,
				.prepare = stays ? NULL : die_with_server,
				.prepare_is_light = true};
	if (child_start(&plugin->child, &request, err) < 0)
		return fail(err, E_UNAVAILABLE,
			    "%s; install the plugin and its interpreter and make it executable, or "
			    "correct options.program",
			    err->message);
	watch(plugin, plugin->line, EPOLLIN);
	watch(plugin, plugin->errors_fd, EPOLLIN);
	watch(plugin, plugin->child.pidfd, EPOLLIN);
	return 0;
}

/* The backend's check keeps a request small enough for the socket to take at once. */
static int send_request(const struct plugin *plugin, const struct box *box,
			const struct box *snapshot, const char *action, struct error *err)
{
	auto_json json_t *options = json_deep_copy(json_object_get(box->definition, "options"));
	json_object_del(options, "program");
	json_object_del(options, "timeout_ms");
	auto_json json_t *request = protocol_request(box, snapshot, action, options);
	json_object_set_new(request, "guest", json_string(box->settings->guest_path));
	auto_free char *remote = remote_program_path(box->settings);
	json_object_set_new(request, "remote", json_string(remote));
	json_object_set_new(request, "directory", json_string(box->directory));
	if (snapshot != NULL)
		json_object_set_new(request, "snapshot_directory",
				    json_string(snapshot->directory));
	auto_buf struct buf line = {0};
	json_append(&line, request);
	buf_append_u8(&line, '\n');
	if (fd_write_all(plugin->line, line.data, line.length) < 0)
		return fail(err, E_UNAVAILABLE, "cannot write to the plugin: %s", strerror(errno));
	return 0;
}

static struct plugin *plugin_new(void)
{
	struct plugin *plugin = mem_alloc(sizeof *plugin);
	*plugin = (struct plugin){
		.line = -1, .far_end = -1, .errors_fd = -1, .events = epoll_create1(EPOLL_CLOEXEC)};
	return plugin;
}

static void plugin_free(struct plugin *plugin, bool kill_group)
{
	/* It is not reaped yet, so the group is still its own. */
	if (kill_group && plugin->child.pid > 0)
		kill(-plugin->child.pid, SIGKILL);
	child_release(&plugin->child);
	fd_close(&plugin->line);
	fd_close(&plugin->far_end);
	fd_close(&plugin->errors_fd);
	fd_close(&plugin->events);
	buf_free(&plugin->errors);
	free(plugin);
}

static json_t *converse(struct plugin *plugin, const struct box *box, const struct box *snapshot,
			const char *action, bool stays, struct error *err)
{
	const json_t *options = json_object_get(box->definition, "options");
	const char *program = option_or(box->definition, "program", "");
	if (launch(plugin, program, action, stays, err) < 0 ||
	    send_request(plugin, box, snapshot, action, err) < 0)
		return NULL;
	if (!stays)
		shutdown(plugin->line, SHUT_WR);
	auto_free char *name = mem_printf("plugin %s (%s)", strrchr(program, '/') + 1, action);
	struct provider provider = {
		.name = name,
		.read_byte = read_byte,
		.context = plugin,
		.errors = &plugin->errors,
		.patience_ms = (int)json_get_int(options, "timeout_ms", PLUGIN_TIMEOUT_MS)};
	json_t *answer = protocol_await(box, &provider, err);
	epoll_ctl(plugin->events, EPOLL_CTL_DEL, plugin->line, NULL);
	return answer;
}

json_t *plugin_ask(const struct box *box, const struct box *snapshot, const char *action,
		   struct error *err)
{
	struct plugin *plugin = plugin_new();
	json_t *answer = converse(plugin, box, snapshot, action, false, err);
	int64_t deadline_ms = clock_steady_ms() + EXIT_MS;
	struct error ignored;
	while (answer != NULL && !process_has_exited(plugin->child.pidfd) &&
	       await_event(plugin, deadline_ms, &ignored) == 0)
		continue;
	plugin_free(plugin, answer == NULL || !process_has_exited(plugin->child.pidfd));
	return answer;
}

/* Lasts until the program exits or the link closes, and then ends the other. */
static void *attend(void *context)
{
	struct plugin *plugin = context;
	for (;;) {
		struct pollfd watched[] = {{.fd = plugin->child.pidfd, .events = POLLIN},
					   {.fd = plugin->far_end},
					   {.fd = plugin->errors_fd, .events = POLLIN}};
		poll(watched, COUNT(watched), -1);
		if (watched[0].revents != 0 || watched[1].revents != 0)
			break;
		drain_errors(plugin);
	}
	shutdown(plugin->far_end, SHUT_RDWR);
	plugin_free(plugin, true);
	return NULL;
}

int plugin_connect(const struct box *box, struct error *err)
{
	struct plugin *plugin = plugin_new();
	auto_json json_t *answer = converse(plugin, box, NULL, "connect", true, err);
	auto_fd int link = fd_take(&plugin->line);
	pthread_t thread;
	if (answer == NULL || pthread_create(&thread, NULL, attend, plugin) != 0) {
		plugin_free(plugin, true);
		return answer == NULL ? -1 : fail(err, E_UNAVAILABLE, "cannot start a thread");
	}
	pthread_detach(thread);
	return fd_take(&link);
}
