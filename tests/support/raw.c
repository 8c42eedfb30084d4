#include "tests/support/raw.h"

#include "base/fd.h"
#include "tests/support/server.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#define READ_SIZE (256 * KIB)

struct raw *raw_adopt(int fd)
{
	require(fd >= 0, "%s", strerror(errno));
	struct raw *raw = scratch_alloc(sizeof *raw);
	raw->fd = fd;
	return raw;
}

struct raw *raw_connect(void)
{
	struct raw *raw = raw_adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(server.port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	require(connect(raw->fd, (struct sockaddr *)&address, sizeof address) == 0, "%s",
		strerror(errno));
	setsockopt(raw->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return raw;
}

bool raw_send(struct raw *raw, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		require(wait_for_fd(raw->fd, POLLOUT, PATIENCE_MS), "the peer does not read");
		ssize_t sent = send(raw->fd, (const char *)data + done, length - done,
				    MSG_NOSIGNAL | MSG_DONTWAIT);
		if (sent < 0 && errno != EAGAIN)
			return false;
		done += sent > 0 ? (size_t)sent : 0;
	}
	return true;
}

bool raw_send_text(struct raw *raw, const char *content)
{
	return raw_send(raw, content, strlen(content));
}

bool raw_send_head(struct raw *raw, const char *method, const char *path, const char *headers)
{
	return raw_send_text(raw, text("%s %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n"
				       "Authorization: Bearer %s\r\n%s\r\n",
				       method, path, server.port, server.token, headers));
}

bool raw_fill(struct raw *raw, size_t length)
{
	while (raw->input.length < length && !raw->ended) {
		require(wait_for_fd(raw->fd, POLLIN, PATIENCE_MS), "nothing came after \"%.500s\"",
			buf_text(&raw->input));
		ssize_t got = recv(raw->fd, buf_reserve(&raw->input, READ_SIZE), READ_SIZE, 0);
		if (got > 0)
			raw->input.length += (size_t)got;
		else
			raw->ended = got == 0 || errno != EAGAIN;
	}
	return raw->input.length >= length;
}

static const char *take(struct raw *raw, size_t length)
{
	char *taken = scratch_alloc(length + 1);
	memcpy(taken, buf_text(&raw->input), length);
	buf_consume(&raw->input, length);
	return taken;
}

const char *raw_read_through(struct raw *raw, const char *mark)
{
	for (;;) {
		const char *input = buf_text(&raw->input);
		const char *found = memmem(input, raw->input.length, mark, strlen(mark));
		if (found != NULL)
			return take(raw, (size_t)(found - input) + strlen(mark));
		require(raw_fill(raw, raw->input.length + 1), "no \"%s\" in \"%.2000s\"", mark,
			buf_text(&raw->input));
	}
}

const char *raw_read_to_end(struct raw *raw)
{
	raw_fill(raw, SIZE_MAX);
	return take(raw, raw->input.length);
}

void raw_close(struct raw *raw)
{
	fd_close(&raw->fd);
	buf_free(&raw->input);
}
