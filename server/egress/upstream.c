#include "server/egress/upstream.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/net/base64.h"
#include "base/net/http_parse.h"
#include "base/net/tcp_connect.h"
#include "base/url.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#define CONNECT_TIMEOUT_MS 10000
#define ANSWER_TIMEOUT_MS 30000
#define HEAD_BYTES_MAX (16 * KIB)

static struct target proxy;
static char *authorization;
static const char *exceptions;

static const char *first_variable(const char *const *names)
{
	for (; *names != NULL; names++) {
		const char *value = getenv(*names);
		if (value != NULL && value[0] != '\0')
			return value;
	}
	return NULL;
}

static int set_credentials(const char *text, size_t length)
{
	auto_buf struct buf plain = {0};
	if (url_decode(&plain, text, length, false) < 0)
		return -1;
	auto_buf struct buf encoded = {0};
	base64_append(&encoded, plain.data, plain.length);
	authorization = mem_printf("Proxy-Authorization: Basic %s\r\n", buf_text(&encoded));
	return 0;
}

static int parse_url(const char *url, struct error *err)
{
	url += strncmp(url, "http://", 7) == 0 ? 7 : 0;
	auto_free char *authority = mem_printf("%.*s", (int)strcspn(url, "/"), url);
	const char *at = strrchr(authority, '@');
	if (strstr(url, "://") == NULL &&
	    (at == NULL || set_credentials(authority, (size_t)(at - authority)) == 0) &&
	    target_parse(at != NULL ? at + 1 : authority, 80, &proxy, err) == 0)
		return 0;
	/* The URL may hold a password, so it is not quoted. */
	return fail(err, E_INVALID,
		    "the upstream proxy (--upstream-proxy, or https_proxy) must look like "
		    "http://[USER:PASSWORD@]HOST:PORT, or be \"none\"");
}

int upstream_configure(const char *url, struct error *err)
{
	exceptions = first_variable((const char *const[]){"no_proxy", "NO_PROXY", NULL});
	if (url != NULL)
		return strcmp(url, "none") == 0 ? 0 : parse_url(url, err);
	url = first_variable(
		(const char *const[]){"https_proxy", "HTTPS_PROXY", "http_proxy", NULL});
	/* A variable meant for other programs is no reason not to start. */
	if (url != NULL && parse_url(url, err) < 0) {
		proxy.host[0] = '\0';
		log_warn("upstream_proxy_ignored", "error", err->message);
	}
	return 0;
}

static bool covers(const char *domain, size_t length, const char *host)
{
	size_t skipped = strspn(domain, "*.");
	if (skipped >= length)
		return length == 1 && domain[0] == '*';
	length -= skipped;
	size_t host_length = strlen(host);
	return host_length >= length &&
	       strncasecmp(host + host_length - length, domain + skipped, length) == 0 &&
	       (host_length == length || host[host_length - length - 1] == '.');
}

bool upstream_serves(const struct target *target)
{
	for (const char *at = exceptions; at != NULL && *(at += strspn(at, ", ")) != '\0';) {
		size_t length = strcspn(at, ", ");
		if (covers(at, length, target->host))
			return false;
		at += length;
	}
	return proxy.host[0] != '\0';
}

const char *upstream_authorization(void)
{
	return authorization != NULL ? authorization : "";
}

/* Byte by byte, since what follows the head is the tunnel's. Returns the status, or 0. */
static int read_status(int fd)
{
	struct http_reader *reader = http_reader_new(HTTP_PARSE_RESPONSES_TO_HEAD, HEAD_BYTES_MAX);
	int64_t deadline = clock_steady_ms() + ANSWER_TIMEOUT_MS;
	auto_buf struct buf head = {0};
	uint8_t byte;
	while (head.length < HEAD_BYTES_MAX && strstr(buf_text(&head), "\r\n\r\n") == NULL) {
		int64_t left = deadline - clock_steady_ms();
		if (left <= 0 || poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) <= 0 ||
		    read(fd, &byte, 1) != 1)
			break;
		buf_append_u8(&head, byte);
	}
	auto_buf struct buf body = {0};
	struct error ignored;
	bool parsed = http_parse(reader, &head, &body, &ignored) == HTTP_PARSED_HEAD;
	int status = parsed ? http_reader_head(reader)->status : 0;
	http_reader_free(reader);
	return status;
}

int upstream_connect(const struct target *tunnel, struct error *err)
{
	auto_fd int fd = tcp_connect(proxy.host, LOG_NUMBER(proxy.port), CONNECT_TIMEOUT_MS, err);
	if (fd < 0)
		return error_wrap(err, "the upstream proxy");
	if (tunnel == NULL)
		return fd_take(&fd);
	char text[TARGET_TEXT_SIZE];
	target_format(tunnel, text);
	auto_free char *request = mem_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", text,
					     text, upstream_authorization());
	int status = fd_write_all(fd, request, strlen(request)) < 0 ? 0 : read_status(fd);
	if (status == 0)
		return fail(err, E_UNAVAILABLE, "the upstream proxy did not answer");
	if (status / 100 != 2)
		return fail(err, E_UNAVAILABLE, "the upstream proxy answered HTTP %d", status);
	return fd_take(&fd);
}
