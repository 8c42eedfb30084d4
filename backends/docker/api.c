#include "backends/docker/api.h"

#include "backends/options.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/net/http_parse.h"
#include "base/unix_socket.h"
#include "base/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE_DEFAULT_MS 120000
#define HEAD_BYTES_MAX (64 * KIB)
#define BODY_BYTES_MAX (4 * MIB)
#define PIECE_BYTES (256 * KIB)
#define COMPLAINT_BYTES_MAX 300

struct exchange {
	const struct box *box;
	const struct docker_request *request;
	int fd;
	bool cut_off; /* the engine has stopped reading, and its reply may say why */
};

static int connect_to_engine(const struct box *box, struct error *err)
{
	int fd = unix_connect(option_or(box->definition, "socket", ""), err);
	if (fd >= 0)
		return fd;
	struct error cause = *err;
	return fail(err, E_UNAVAILABLE, "%s; %s", cause.message,
		    errno == EACCES
			    ? "give the server's user access to it, as the group docker does"
			    : "start the engine (`systemctl start docker`, or `podman "
			      "system service`), or correct the template's options.socket");
}

static int await_engine(const struct exchange *exchange, short events, struct error *err)
{
	int patience_ms = exchange->request->patience_ms;
	return wait_for(exchange->fd, events, patience_ms > 0 ? patience_ms : PATIENCE_DEFAULT_MS,
			"the container engine", err);
}

static int send_all(struct exchange *exchange, struct buf *out, struct error *err)
{
	while (out->length > 0 && !exchange->cut_off) {
		if (await_engine(exchange, POLLOUT, err) < 0)
			return -1;
		ssize_t sent = send(exchange->fd, out->data, out->length, MSG_NOSIGNAL);
		if (sent >= 0)
			buf_consume(out, (size_t)sent);
		else if (errno != EAGAIN && errno != EINTR)
			exchange->cut_off = true;
	}
	return 0;
}

static int send_file(struct exchange *exchange, struct error *err)
{
	auto_buf struct buf piece = {0};
	uint64_t total = exchange->request->file_bytes;
	for (uint64_t done = 0; done < total && !exchange->cut_off;) {
		size_t wanted = MIN(total - done, PIECE_BYTES);
		ssize_t got = pread(exchange->request->file, buf_reserve(&piece, wanted), wanted,
				    (off_t)done);
		if (got < 0)
			return fail_errno(err, "cannot read the archive");
		if (got == 0)
			return fail(err, E_UNAVAILABLE, "the archive changed as it was being read");
		piece.length += (size_t)got;
		done += (uint64_t)got;
		box_report(exchange->box, "%s: %" PRIu64 " of %" PRIu64 " MiB",
			   exchange->request->progress, done / MIB, total / MIB);
		if (send_all(exchange, &piece, err) < 0)
			return -1;
	}
	return 0;
}

/* The path has no version, since no one version suits both old engines and new ones. */
static int send_request(struct exchange *exchange, const char *path, struct error *err)
{
	const struct docker_request *request = exchange->request;
	auto_buf struct buf body = {0};
	if (request->json != NULL)
		json_append(&body, request->json);
	else if (request->archive != NULL)
		buf_append(&body, request->archive->data, request->archive->length);
	auto_buf struct buf head = {0};
	buf_printf(&head,
		   "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/%s\r\n"
		   "Content-Length: %" PRIu64 "\r\n\r\n",
		   request->method, path, request->json != NULL ? "json" : "x-tar",
		   body.length + request->file_bytes);
	if (send_all(exchange, &head, err) < 0 || send_all(exchange, &body, err) < 0)
		return -1;
	return send_file(exchange, err);
}

/* Returns 0 once the engine has closed the connection. */
static int receive_more(const struct exchange *exchange, struct buf *input, struct error *err)
{
	if (await_engine(exchange, POLLIN, err) < 0)
		return -1;
	ssize_t got = read(exchange->fd, buf_reserve(input, PIECE_BYTES), PIECE_BYTES);
	if (got > 0)
		input->length += (size_t)got;
	return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

static int pour(const struct exchange *exchange, struct buf *body, struct error *err)
{
	int sink = *exchange->request->sink;
	if (fd_write_all(sink, body->data, body->length) < 0)
		return fail_errno(err, "cannot save the container's files");
	buf_consume(body, body->length);
	box_report(exchange->box, "copying files: %ju MiB so far",
		   (uintmax_t)lseek(sink, 0, SEEK_CUR) / MIB);
	return 0;
}

/* Returns the status. */
static int receive_reply(const struct exchange *exchange, struct http_reader *reader,
			 struct buf *body, struct error *err)
{
	auto_buf struct buf input = {0};
	for (int status = 0;;) {
		enum http_parsed parsed = http_parse(reader, &input, body, err);
		if (parsed == HTTP_PARSED_ERROR)
			return error_wrap(err, "options.socket does not speak the Engine API");
		if (parsed == HTTP_PARSED_HEAD)
			status = http_reader_head(reader)->status;
		if (status == 200 && exchange->request->on_message != NULL &&
		    json_take_lines(body, exchange->request->on_message, exchange->request->context,
				    err) < 0)
			return -1;
		if (status == 200 && exchange->request->sink != NULL &&
		    pour(exchange, body, err) < 0)
			return -1;
		if (body->length > BODY_BYTES_MAX)
			return fail(err, E_UNAVAILABLE, "the container engine's reply is too long");
		if (parsed == HTTP_PARSED_END)
			return status;
		int more = parsed == HTTP_PARSED_HEAD ? 1 : receive_more(exchange, &input, err);
		if (more < 0)
			return -1;
		if (more == 0 && http_parse_close(reader))
			return status;
		if (more == 0)
			return fail(err, E_UNAVAILABLE,
				    "the container engine hung up, perhaps to restart; try again");
	}
}

static int converse(struct exchange *exchange, const char *path, struct buf *body,
		    struct error *err)
{
	if (send_request(exchange, path, err) < 0)
		return -1;
	struct http_reader *reader = http_reader_new(HTTP_PARSE_RESPONSES, HEAD_BYTES_MAX);
	int status = receive_reply(exchange, reader, body, err);
	http_reader_free(reader);
	return status;
}

static int pass_on_complaint(struct docker_reply *reply, struct error *err)
{
	const char *words = json_get_text(reply->json, "message", buf_text(&reply->body));
	auto_buf struct buf valid = {0};
	utf8_append_valid(&valid, (const uint8_t *)words, strnlen(words, COMPLAINT_BYTES_MAX));
	return fail(err, E_UNAVAILABLE, "the container engine answered %d: %s", reply->status,
		    buf_text(&valid));
}

int docker_call(const struct box *box, const struct docker_request *request,
		struct docker_reply *reply, struct error *err, const char *path_format, ...)
{
	char path[1024];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof path, path_format, arguments);
	va_end(arguments);
	docker_reply_free(reply);

	auto_fd int fd = connect_to_engine(box, err);
	struct exchange exchange = {.box = box, .request = request, .fd = fd};
	int status = fd < 0 ? -1 : converse(&exchange, path, &reply->body, err);
	if (status < 0) {
		err->code = err->code == E_NO_SPACE ? E_NO_SPACE : E_UNAVAILABLE;
		return -1;
	}
	struct error ignored;
	reply->status = status;
	reply->json = json_parse(buf_text(&reply->body), reply->body.length, JSON_DEPTH_DEFAULT,
				 &ignored);
	return status < 400 ? 0 : pass_on_complaint(reply, err);
}

void docker_reply_free(struct docker_reply *reply)
{
	buf_free(&reply->body);
	json_decref(reply->json);
	*reply = (struct docker_reply){0};
}
