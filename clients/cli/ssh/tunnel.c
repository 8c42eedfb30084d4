#include "clients/cli/ssh/tunnel.h"

#include "base/fd.h"
#include "clients/cli/ssh/login.h"
#include "clients/cli/ssh/mux.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

struct tunnel {
	struct ssh_address address;
	/* Guards the rest, and is held during a login. */
	pthread_mutex_t lock;
	struct ssh_request request;
	/* Takes sockets for the session's thread; -1 while there is no session. */
	int departures;
	/* Those who waited for a login share its failure. */
	atomic_uint failures;
	struct error failure;
	char server_url[128];
};

/* Belongs to its thread, so that it works while the loop is busy. */
struct session {
	struct tunnel *tunnel;
	struct ssh_process process;
	int arrivals;
};

struct tunnel *tunnel_new(const char *url, struct error *err)
{
	struct tunnel *tunnel = mem_alloc(sizeof *tunnel);
	*tunnel = (struct tunnel){
		.request = {.address = &tunnel->address, .relay_options = "", .prompts = true},
		.departures = -1};
	pthread_mutex_init(&tunnel->lock, NULL);
	if (ssh_address_parse(&tunnel->address, url, err) == 0)
		return tunnel;
	ssh_address_free(&tunnel->address);
	free(tunnel);
	return NULL;
}

const struct ssh_address *tunnel_address(const struct tunnel *tunnel)
{
	return &tunnel->address;
}

char *tunnel_server_url(struct tunnel *tunnel)
{
	pthread_mutex_lock(&tunnel->lock);
	char *url = mem_strdup(tunnel->server_url);
	pthread_mutex_unlock(&tunnel->lock);
	return url;
}

/* Silence may come from a master of the user's that died in sleep, and would do so again. */
static void learn_from(struct tunnel *tunnel, const struct error *failure)
{
	tunnel->request.avoids_master |= failure != NULL && failure->code == E_TIMEOUT;
}

static void on_ending(void *context, const struct error *why)
{
	struct session *session = context;
	struct tunnel *tunnel = session->tunnel;
	pthread_mutex_lock(&tunnel->lock);
	fd_close(&tunnel->departures);
	learn_from(tunnel, why);
	pthread_mutex_unlock(&tunnel->lock);
	for (int fd; read(session->arrivals, &fd, sizeof fd) == sizeof fd;)
		close(fd);
}

static void *run_session(void *context)
{
	auto_free struct session *session = context;
	struct error err;
	mux_run(&(struct mux_options){.input = session->process.stream,
				      .output = session->process.stream,
				      .arrivals = session->arrivals,
				      .noise = session->process.errors,
				      .ending = on_ending,
				      .context = session},
		&err);
	close(session->arrivals);
	ssh_process_end(&session->process);
	return NULL;
}

static int start_session(struct tunnel *tunnel, struct error *err)
{
	auto_fd int arrivals = -1, departures = -1;
	if (fd_pipe(&arrivals, &departures) < 0 || fd_set_nonblocking(arrivals) < 0 ||
	    fd_set_nonblocking(departures) < 0)
		return fail_errno(err, "cannot start ssh");
	struct ssh_process process;
	auto_json json_t *greeting = ssh_login(&process, &tunnel->request, err);
	/* From here on, the terminal may be in use. */
	tunnel->request.prompts = false;
	if (greeting == NULL) {
		learn_from(tunnel, err);
		return -1;
	}
	text_copy(tunnel->server_url, sizeof tunnel->server_url,
		  json_get_text(greeting, "url", ""));
	struct session *session = mem_alloc(sizeof *session);
	*session = (struct session){tunnel, process, fd_take(&arrivals)};
	tunnel->departures = fd_take(&departures);
	pthread_t thread;
	if (pthread_create(&thread, NULL, run_session, session) != 0)
		abort();
	pthread_detach(thread);
	return 0;
}

static int open_channel(struct tunnel *tunnel, struct error *err)
{
	auto_fd int near = -1, far = -1;
	if (fd_socket_pair(&near, &far) < 0 || fd_set_nonblocking(near) < 0 ||
	    fd_set_nonblocking(far) < 0 || fd_write_all(tunnel->departures, &far, sizeof far) < 0)
		return fail_errno(err, "cannot open a connection to %s", tunnel->address.host);
	fd_take(&far);
	return fd_take(&near);
}

int tunnel_connect(struct tunnel *tunnel, struct error *err)
{
	unsigned failures_before = tunnel->failures;
	pthread_mutex_lock(&tunnel->lock);
	if (tunnel->departures < 0 && tunnel->failures == failures_before &&
	    start_session(tunnel, &tunnel->failure) < 0)
		tunnel->failures++;
	int fd = -1;
	if (tunnel->departures >= 0)
		fd = open_channel(tunnel, err);
	else
		*err = tunnel->failure;
	pthread_mutex_unlock(&tunnel->lock);
	return fd;
}

int tunnel_stop_server(struct tunnel *tunnel, struct error *err)
{
	struct ssh_request request = {
		.address = &tunnel->address, .relay_options = "--down", .prompts = true};
	struct ssh_process process;
	auto_json json_t *greeting = ssh_login(&process, &request, err);
	if (greeting == NULL)
		return -1;
	ssh_process_end(&process);
	return json_get_bool(greeting, "stopped");
}
