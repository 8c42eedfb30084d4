#include "backends/ssh/agent.h"

#include "backends/wait.h"
#include "base/fd.h"
#include "base/unix_socket.h"

#include <errno.h>
#include <string.h>

#define REPLY_BYTES_MAX (256 * KIB)

/* Each reply's type follows its request's. */
enum {
	REQUEST_IDENTITIES = 11,
	SIGN_REQUEST = 13
};

enum {
	RSA_SHA2_256 = 2,
	RSA_SHA2_512 = 4
};

bool slice_take(struct slice *rest, struct slice *string)
{
	if (rest->length < 4 || load_u32(rest->data) > rest->length - 4)
		return false;
	*string = (struct slice){rest->data + 4, load_u32(rest->data)};
	*rest = (struct slice){string->data + string->length, rest->length - 4 - string->length};
	return true;
}

bool slice_starts_with(struct slice slice, const char *text)
{
	return slice.length >= strlen(text) && memcmp(slice.data, text, strlen(text)) == 0;
}

static void append_string(struct buf *out, struct slice string)
{
	buf_append_u32(out, (uint32_t)string.length);
	buf_append(out, string.data, string.length);
}

int agent_connect(struct error *err)
{
	const char *path = getenv("SSH_AUTH_SOCK");
	if (path == NULL || path[0] == '\0')
		return fail(err, E_UNAVAILABLE,
			    "there is no key to log in with: set options.key_file, or start the "
			    "server with SSH_AUTH_SOCK set");
	int agent = unix_connect(path, err);
	if (agent < 0)
		fail(err, E_UNAVAILABLE,
		     "%s; restart the server with a running agent's SSH_AUTH_SOCK, or set "
		     "options.key_file",
		     err->message);
	return agent;
}

static int receive(int agent, struct buf *reply, size_t length, struct error *err)
{
	int result = wait_read(agent, reply, length, WAIT_SHORT_MS, "the SSH agent", err);
	return result == 0 ? fail(err, E_UNAVAILABLE, "the SSH agent hung up") : result;
}

/* Leaves in the empty `reply` what follows its type. */
static int ask(int agent, uint8_t type, const struct buf *body, struct buf *reply,
	       struct error *err)
{
	auto_buf struct buf request = {0};
	buf_append_u32(&request, (uint32_t)body->length + 1);
	buf_append_u8(&request, type);
	buf_append(&request, body->data, body->length);
	if (fd_write_all(agent, request.data, request.length) < 0)
		return fail_errno(err, "cannot write to the SSH agent");
	if (receive(agent, reply, 5, err) < 0)
		return -1;
	size_t length = load_u32(reply->data);
	if (length < 5 || length > REPLY_BYTES_MAX || reply->data[4] != type + 1)
		return fail(err, E_UNAVAILABLE, "the SSH agent refused; see `ssh-add -l`");
	buf_consume(reply, 5);
	return receive(agent, reply, length - 1, err) < 0 ? -1 : 0;
}

int agent_list(int agent, struct buf *keys, struct error *err)
{
	if (ask(agent, REQUEST_IDENTITIES, &(struct buf){0}, keys, err) < 0)
		return -1;
	/* Their number. */
	buf_consume(keys, 4);
	return 0;
}

/* What is to be signed names the algorithm that libssh2 has chosen. */
static uint32_t flags_for(struct slice data)
{
	if (memmem(data.data, data.length, "rsa-sha2-512", strlen("rsa-sha2-512")) != NULL)
		return RSA_SHA2_512;
	if (memmem(data.data, data.length, "rsa-sha2-256", strlen("rsa-sha2-256")) != NULL)
		return RSA_SHA2_256;
	return 0;
}

int agent_sign(int agent, struct slice key, struct slice data, struct buf *signature,
	       struct error *err)
{
	auto_buf struct buf body = {0};
	auto_buf struct buf reply = {0};
	append_string(&body, key);
	append_string(&body, data);
	buf_append_u32(&body, flags_for(data));
	if (ask(agent, SIGN_REQUEST, &body, &reply, err) < 0)
		return -1;
	struct slice rest = {reply.data, reply.length};
	struct slice whole, algorithm, bare;
	if (!slice_take(&rest, &whole) || !slice_take(&whole, &algorithm) ||
	    !slice_take(&whole, &bare) || bare.length == 0)
		return fail(err, E_UNAVAILABLE, "the SSH agent gave no signature");
	buf_append(signature, bare.data, bare.length);
	return 0;
}
