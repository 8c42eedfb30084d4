#include "backends/kubernetes/wire.h"

#include "backends/dial.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONNECT_MS 10000
#define READ_BYTES (64 * KIB)

static struct buf *outgoing(struct wire *wire)
{
	return wire->tls != NULL ? tls_output(wire->tls) : &wire->output;
}

void wire_queue(struct wire *wire, const struct buf *data)
{
	if (wire->tls != NULL)
		tls_encrypt(wire->tls, data->data, data->length);
	else
		buf_append(&wire->output, data->data, data->length);
}

size_t wire_backlog(struct wire *wire)
{
	return outgoing(wire)->length;
}

void wire_flush(struct wire *wire)
{
	struct buf *out = outgoing(wire);
	if (out->length == 0)
		return;
	ssize_t sent = send(wire->fd, out->data, out->length, MSG_NOSIGNAL);
	if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
		buf_consume(out, sent >= 0 ? (size_t)sent : out->length);
}

int wire_read(struct wire *wire, struct error *err)
{
	uint8_t data[READ_BYTES];
	ssize_t got = read(wire->fd, data, sizeof data);
	if (got <= 0) {
		wire->ended = got == 0 || (errno != EAGAIN && errno != EINTR);
		return 0;
	}
	if (wire->tls == NULL) {
		buf_append(&wire->input, data, (size_t)got);
		return 0;
	}
	int result = tls_decrypt(wire->tls, data, (size_t)got, &wire->input, err);
	wire->ended = tls_peer_has_ended(wire->tls);
	return result;
}

int wire_await(struct wire *wire, int patience_ms, struct error *err)
{
	wire_flush(wire);
	short events = wire_backlog(wire) > 0 ? POLLIN | POLLOUT : POLLIN;
	if (wait_for(wire->fd, events, patience_ms, "the Kubernetes API server", err) < 0)
		return -1;
	return wire_read(wire, err);
}

static int shake_hands(struct wire *wire, const struct login *login, struct error *err)
{
	wire->tls = tls_connect(login->tls, login->server_name);
	while (!tls_is_established(wire->tls)) {
		if (wire->ended)
			return fail(err, E_UNAVAILABLE, "it hung up");
		if (wire_await(wire, CONNECT_MS, err) < 0)
			return -1;
	}
	return 0;
}

struct wire *wire_open(const struct login *login, struct error *err)
{
	int fd = dial(login->host, login->port, CONNECT_MS, "the kubeconfig's server", err);
	if (fd < 0)
		return NULL;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	struct wire *wire = mem_alloc(sizeof *wire);
	wire->fd = fd;
	if (login->tls != NULL && shake_hands(wire, login, err) < 0) {
		error_wrap(err, "cannot talk to the Kubernetes API server at %s:%d", login->host,
			   login->port);
		wire_close(&wire);
	}
	return wire;
}

void wire_close(struct wire **reference)
{
	struct wire *wire = *reference;
	*reference = NULL;
	if (wire == NULL)
		return;
	fd_close(&wire->fd);
	tls_free(wire->tls);
	buf_free(&wire->input);
	buf_free(&wire->output);
	free(wire);
}
