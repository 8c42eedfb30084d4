#include "clients/cli/endpoint.h"

#include "base/json.h"
#include "base/net/tcp_connect.h"
#include "base/net/tls.h"
#include "base/state_dir.h"
#include "base/unix_socket.h"
#include "clients/cli/local_server.h"
#include "clients/cli/ssh/tunnel.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

#define CONNECT_TIMEOUT_MS 4000
/* For the look-up and all addresses together. */
#define REMOTE_DIAL_TIMEOUT_MS 15000
#define RECONNECT_DEFAULT_S 300
#define DIGITS "0123456789"

/* In turn, so that calls which lost the same server start one new server between them. */
static int connect_locally(const char *state_directory, struct error *err)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&turn);
	int fd = local_server_connect(state_directory, err);
	pthread_mutex_unlock(&turn);
	return fd;
}

static int connect_server(struct endpoint *endpoint, struct error *err)
{
	if (endpoint->tunnel != NULL)
		return tunnel_connect(endpoint->tunnel, err);
	const char *state = endpoint->state_directory;
	if (state == NULL) {
		int fd = tcp_connect(endpoint->host, endpoint->port, CONNECT_TIMEOUT_MS, err);
		return fd >= 0 ? fd : error_wrap(err, "check SANDBAR_URL and that its server runs");
	}
	if (endpoint->starts_no_server) {
		auto_free char *path = mem_printf("%s/" STATE_SOCKET, state);
		return unix_connect(path, err);
	}
	/* A directory that was removed under a waiting client stays removed. */
	if (!endpoint->has_connected && local_server_create_state(state, err) < 0)
		return -1;
	return connect_locally(state, err);
}

static int dial(void *context, struct error *err)
{
	struct endpoint *endpoint = context;
	int fd = connect_server(endpoint, err);
	if (fd >= 0)
		endpoint->has_connected = true;
	return fd;
}

/* An empty variable counts as unset. */
static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool is_visible_ascii(const char *text)
{
	while (isgraph((unsigned char)*text))
		text++;
	return *text == '\0';
}

/* Takes "HOST", "HOST:PORT" or "[ADDRESS]:PORT". */
static bool split_authority(struct endpoint *endpoint, const char *authority,
			    const char *default_port)
{
	bool bracketed = authority[0] == '[';
	const char *host = authority + bracketed;
	size_t length = strcspn(host, bracketed ? "]" : ":");
	if (length == 0 || (bracketed && host[length] != ']'))
		return false;
	const char *rest = host + length + bracketed;
	const char *port = rest[0] == ':' ? rest + 1 : default_port;
	long number = strtol(port, NULL, 10);
	endpoint->host = mem_printf("%.*s", (int)length, host);
	endpoint->port = mem_strdup(port);
	return (rest[0] == ':' || rest[0] == '\0') && port[strspn(port, DIGITS)] == '\0' &&
	       number >= 1 && number <= UINT16_MAX;
}

static int use_tls(struct endpoint *endpoint, struct error *err)
{
	SSL_CTX *context = tls_client_context(setting("SANDBAR_CA"), err);
	if (context == NULL)
		return error_wrap(err, "SANDBAR_CA");
	http_client_use_tls(endpoint->http, context, endpoint->host,
			    "check the host in SANDBAR_URL, and set SANDBAR_CA to the PEM file of "
			    "a private CA");
	return 0;
}

static int open_remote(struct endpoint *endpoint, struct error *err)
{
	const char *url = endpoint->url;
	bool secure = strncasecmp(url, "https://", 8) == 0;
	const char *rest =
		secure || strncasecmp(url, "http://", 7) == 0 ? strchr(url, ':') + 3 : "";
	auto_free char *authority = mem_printf("%.*s", (int)strcspn(rest, "/"), rest);
	if (!is_visible_ascii(url) || strpbrk(url, "@?#") != NULL ||
	    !split_authority(endpoint, authority, secure ? "443" : "80"))
		return fail(err, E_INVALID,
			    "SANDBAR_URL must look like http://HOST:PORT, https://HOST:PORT or "
			    "ssh://HOST; a token goes in SANDBAR_TOKEN");
	const char *prefix = rest + strlen(authority);
	size_t length = strlen(prefix);
	while (length > 0 && prefix[length - 1] == '/')
		length--;
	endpoint->path_prefix = mem_printf("%.*s", (int)length, prefix);

	endpoint->headers = mem_printf("Host: %s\r\n", authority);
	endpoint->http = http_client_new(dial, endpoint, REMOTE_DIAL_TIMEOUT_MS);
	return secure ? use_tls(endpoint, err) : 0;
}

/* The server's Unix socket trusts its owner, so it needs no token. */
static void use_unix_socket(struct endpoint *endpoint, uint64_t dial_timeout_ms)
{
	endpoint->path_prefix = mem_strdup("");
	endpoint->headers = mem_strdup("Host: localhost\r\n");
	endpoint->http = http_client_new(dial, endpoint, dial_timeout_ms);
}

static int open_ssh(struct endpoint *endpoint, struct error *err)
{
	endpoint->tunnel = tunnel_new(endpoint->url, err);
	use_unix_socket(endpoint, TUNNEL_DIAL_TIMEOUT_MS);
	return endpoint->tunnel == NULL ? -1 : 0;
}

static int open_local(struct endpoint *endpoint, struct error *err)
{
	endpoint->state_directory = state_dir_default(err);
	use_unix_socket(endpoint, 2 * (uint64_t)LOCAL_SERVER_TIMEOUT_MS);
	return endpoint->state_directory == NULL ? -1 : 0;
}

static int add_header(struct endpoint *endpoint, const char *start, const char *variable,
		      struct error *err)
{
	const char *value = setting(variable);
	if (value == NULL)
		return 0;
	if (!is_visible_ascii(value))
		return fail(err, E_INVALID, "%s has a space or a control character; copy it again",
			    variable);
	auto_free char *others = endpoint->headers;
	endpoint->headers = mem_printf("%s%s %s\r\n", others, start, value);
	return 0;
}

int endpoint_open(struct endpoint *endpoint, struct error *err)
{
	const char *seconds = setting("SANDBAR_RECONNECT");
	if (seconds != NULL && (strlen(seconds) > 9 || seconds[strspn(seconds, DIGITS)] != '\0'))
		return fail(err, E_INVALID, "SANDBAR_RECONNECT must be a number of seconds");
	endpoint->reconnect_ms =
		1000 * (seconds == NULL ? RECONNECT_DEFAULT_S : strtoll(seconds, NULL, 10));
	endpoint->reconnect_is_chosen = seconds != NULL;
	endpoint->url = setting("SANDBAR_URL");
	int opened = endpoint->url == NULL                          ? open_local(endpoint, err)
		     : strncasecmp(endpoint->url, "ssh://", 6) == 0 ? open_ssh(endpoint, err)
								    : open_remote(endpoint, err);
	if (opened < 0 || add_header(endpoint, "Authorization: Bearer", "SANDBAR_TOKEN", err) < 0)
		return -1;
	return add_header(endpoint, "Sandbar-Tenant:", "SANDBAR_TENANT", err);
}

char *endpoint_target(const struct endpoint *endpoint, const char *path)
{
	return mem_printf("%s%s", endpoint->path_prefix, path);
}

char *endpoint_headers(const struct endpoint *endpoint, const char *uid)
{
	if (uid == NULL)
		return mem_strdup(endpoint->headers);
	return mem_printf("%sSandbar-Uid: %s\r\n", endpoint->headers, uid);
}

int endpoint_refusal(struct endpoint *endpoint, int status, const struct buf *body,
		     struct error *err)
{
	auto_json json_t *reply = json_parse(body->data, body->length, JSON_DEPTH_DEFAULT, err);
	const json_t *error = json_object_get(reply, "error");
	if (!json_is_object(error)) {
		bool from_gateway = status >= 502 && status <= 504;
		return fail(err, from_gateway ? E_UNAVAILABLE : E_INTERNAL,
			    "the answer was HTTP %d, and not from Sandbar; check SANDBAR_URL",
			    status);
	}
	endpoint->has_answered = true;
	json_to_error(error, err);
	if (err->code == E_UNAUTHORIZED)
		error_wrap(err, "set SANDBAR_TOKEN to a valid token");
	return -1;
}
