/* sandbard: starting up, and leaving. */
#include "base/log.h"
#include "base/state_dir.h"
#include "base/unix_socket.h"
#include "server/access/access.h"
#include "server/console/console.h"
#include "server/e2b/e2b.h"
#include "server/egress/dial.h"
#include "server/egress/gateway.h"
#include "server/egress/intercept/interception.h"
#include "server/egress/upstream.h"
#include "server/flags.h"
#include "server/heap.h"
#include "server/http/certificate.h"
#include "server/http/server.h"
#include "server/metrics/server_metrics.h"
#include "server/readiness.h"
#include "server/router.h"
#include "server/state.h"
#include "sessions/screen/renderer.h"
#include "sessions/sessions.h"

#include <limits.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum exit_status {
	EXIT_USAGE = 2,
	EXIT_PORT_TAKEN = 3,
	EXIT_STATE_TAKEN = 4,
};

/* Requests get this long to finish. Those that still wait are then told that the server is leaving,
 * and get a little longer to read that. */
#define FINISH_MS 1000
#define CLOSE_MS 3000

static uv_signal_t stop_signals[2];
static struct timer *finish_timer;

static void stop_sessions(void *context)
{
	timer_stop(finish_timer);
	if (!sessions_are_stopping())
		sessions_stop();
}

static void begin_leaving(void)
{
	if (finish_timer != NULL)
		return;
	log_info("stopping");
	heap_stop();
	state_remove(STATE_URL);
	state_remove(STATE_SOCKET);
	finish_timer = timer_new(stop_sessions, NULL);
	timer_start(finish_timer, FINISH_MS);
	http_server_stop(CLOSE_MS, stop_sessions, NULL);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
	begin_leaving();
}

static void watch_signals(void)
{
	static const int numbers[COUNT(stop_signals)] = {SIGTERM, SIGINT};
	for (size_t i = 0; i < COUNT(stop_signals); i++) {
		uv_signal_init(uv_default_loop(), &stop_signals[i]);
		uv_signal_start(&stop_signals[i], on_stop_signal, numbers[i]);
		uv_unref((uv_handle_t *)&stop_signals[i]);
	}
}

static void tune_process(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	umask(077);
	/* A backend's threads may still be using it as the server exits. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	struct rlimit descriptors;
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
	heap_start();
}

/* A missing guest is left for the backend to explain, so that `sandbar doctor` can show it. */
static const char *find_guest(void)
{
	static char path[PATH_MAX];
	if (flags.guest != NULL)
		return realpath(flags.guest, path) != NULL ? path : flags.guest;
	size_t length = sizeof path;
	if (uv_exepath(path, &length) == 0) {
		char *name = strrchr(path, '/') + 1;
		text_copy(name, sizeof path - (size_t)(name - path), "sandbar-guest");
		if (access(path, X_OK) == 0)
			return path;
	}
	return PKGLIBEXECDIR "/sandbar-guest";
}

static int open_sessions(const char *state, struct error *err)
{
	static struct sessions_settings settings;
	settings = flags.sessions;
	settings.backend.state_dir = state;
	settings.backend.guest_path = find_guest();
	settings.backend.first_uid = (uint32_t)flags.first_uid;
	settings.backend.uid_count = (uint32_t)flags.uid_count;
	settings.sync_full = strcmp(flags.sync, "full") == 0;
	settings.shutdown = begin_leaving;
	settings.write_metrics = server_metrics_write;
	settings.egress_changed = gateway_set_policy;
	return sessions_open(&settings, err);
}

static int open_front_door(const struct tcp_listener *listener, struct error *err)
{
	static struct http_settings settings;
	settings = (struct http_settings){
		.handler = router_handle,
		.header_bytes_max = flags.header_bytes_max,
		.connections_max = flags.connections_max,
		.read_timeout_ms = flags.read_timeout_ms,
		.idle_timeout_ms = flags.idle_timeout_ms,
		.ping_interval_ms = flags.ping_interval_ms,
	};
	console_load();
	auto_free char *socket_path = state_path(STATE_SOCKET);
	int unix_fd = unix_listen(socket_path, err);
	if (unix_fd < 0 || http_server_start(&settings, listener->fd, unix_fd, err) < 0)
		return -1;
	auto_free char *url = mem_printf("%s://%s", certificate_is_loaded() ? "https" : "http",
					 listener->address);
	struct error unwritten;
	/* On a full disk the server must still start, so that something can be deleted. */
	if (state_write(STATE_URL, url, false, &unwritten) < 0)
		log_warn("url_not_written", "error", unwritten.message);
	log_info("listening", "url", url, "socket", socket_path, "version", PACKAGE_VERSION);
	return 0;
}

/* For the server that the CLI may start in this one's place. */
static void record_flags(void)
{
	auto_buf struct buf line = {0};
	flags_append_protective(&line);
	struct error err;
	if (line.length == 0)
		state_remove(STATE_FLAGS);
	else if (state_write(STATE_FLAGS, buf_text(&line) + 1, true, &err) < 0)
		log_warn("flags_not_written", "error", err.message);
}

static int secure_port(const struct tcp_listener *listener, struct error *err)
{
	if ((flags.tls_cert == NULL) != (flags.tls_key == NULL))
		return fail(err, E_INVALID, "--tls-cert and --tls-key go together; give both");
	if (flags.tls_cert != NULL)
		return certificate_load(flags.tls_cert, flags.tls_key, err);
	if (listener->loopback || flags.allow_clear_text)
		return 0;
	return fail(err, E_INVALID,
		    "%s is beyond loopback, so tokens would cross the network in clear text; give "
		    "--tls-cert and --tls-key, or --allow-clear-text",
		    flags.listen);
}

/* Returns an exit status, and fills `err` unless that is 0. */
static int start(struct error *err)
{
	auto_free char *directory =
		flags.state != NULL ? mem_strdup(flags.state) : state_dir_default(err);
	if (directory == NULL)
		return EXIT_USAGE;
	const char *state = state_claim(directory, err);
	if (state == NULL)
		return err->code == E_CONFLICT ? EXIT_STATE_TAKEN : EXIT_FAILURE;

	struct tcp_listener listener;
	if (tcp_listen(flags.listen, &listener, err) < 0)
		return err->code == E_CONFLICT  ? EXIT_PORT_TAKEN
		       : err->code == E_INVALID ? EXIT_USAGE
						: EXIT_FAILURE;
	if (flags.no_auth && !listener.loopback) {
		fail(err, E_INVALID,
		     "--no-auth is allowed only on loopback, and %s is not; drop one of the two",
		     flags.listen);
		return EXIT_USAGE;
	}
	if (secure_port(&listener, err) < 0 || upstream_configure(flags.upstream_proxy, err) < 0 ||
	    interception_configure(flags.egress_authorities.items, flags.egress_authorities.count,
				   err) < 0)
		return EXIT_USAGE;
	dial_set_own_port((int)strtol(strrchr(listener.address, ':') + 1, NULL, 10));
	watch_signals();
	if (token_load(err) < 0 || e2b_load_key(err) < 0 || open_sessions(state, err) < 0)
		return EXIT_FAILURE;
	record_flags();
	return open_front_door(&listener, err) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], RENDERER_FLAG) == 0)
		renderer_main();
	struct error err;
	int parsed = flags_parse(argc, argv, &err);
	if (parsed == 0 && log_set_level(flags.log_level) < 0)
		parsed = fail(&err, E_INVALID, "--log-level takes debug, info, warn or error");
	if (parsed < 0) {
		fprintf(stderr, "sandbard: %s; see sandbard --help\n", err.message);
		return EXIT_USAGE;
	}
	if (flags.help)
		flags_print_help();
	else if (flags.man)
		flags_print_manual();
	else if (flags.version)
		puts("sandbard " PACKAGE_VERSION);
	if (flags.help || flags.man || flags.version)
		return EXIT_SUCCESS;

	tune_process();
	readiness_prepare();
	int status = start(&err);
	if (status != EXIT_SUCCESS) {
		log_error("start_failed", "error", err.message);
		return status;
	}
	readiness_announce();
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	if (sessions_close(&err) < 0) {
		log_error("stopped", "error", err.message);
		return EXIT_FAILURE;
	}
	log_info("stopped");
	return EXIT_SUCCESS;
}
