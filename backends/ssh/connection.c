#include "backends/ssh/connection.h"

#include "backends/dial.h"
#include "backends/plugin/protocol.h"
#include "backends/queue.h"
#include "backends/ssh/known_hosts.h"
#include "backends/ssh/login.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#define CONNECT_MS 10000
#define HANDSHAKE_MS 10000
#define MEMORY_MAX (16 * MIB)
/* libssh2 reads for as long as bytes come, which a host could make for ever. */
#define BURST_BYTES_MAX MIB
/* An sshd drops connections while many others are logging in (MaxStartups). */
#define ATTEMPTS 8
#define RETRY_FIRST_MS 40

/* libssh2 keeps every packet that nobody asks for, so a hostile host could use up our memory. */
static void *reallocate(void *memory, size_t size, void **context)
{
	struct ssh_connection *ssh = *context;
	int64_t before = (int64_t)malloc_usable_size(memory);
	if (size > MEMORY_MAX || ssh->memory > (int64_t)MEMORY_MAX)
		return NULL;
	void *resized = realloc(memory, size);
	if (resized != NULL)
		ssh->memory += (int64_t)malloc_usable_size(resized) - before;
	return resized;
}

static void *allocate(size_t size, void **context)
{
	return reallocate(NULL, size, context);
}

static void release(void *memory, void **context)
{
	struct ssh_connection *ssh = *context;
	ssh->memory -= (int64_t)malloc_usable_size(memory);
	free(memory);
}

static ssize_t queue_outgoing(libssh2_socket_t fd, const void *data, size_t length, int flags,
			      void **context)
{
	struct ssh_connection *ssh = *context;
	buf_append(&ssh->outgoing, data, length);
	return (ssize_t)length;
}

static ssize_t receive(libssh2_socket_t fd, void *data, size_t size, int flags, void **context)
{
	struct ssh_connection *ssh = *context;
	/* libssh2 answers some packets by itself, so a host that never reads could fill the queue.
	 */
	if (ssh->broken || ssh->outgoing.length > 16 * QUEUE_FULL) {
		ssh->broken = true;
		return -ECONNRESET;
	}
	if (ssh->received - ssh->received_at_flush >= BURST_BYTES_MAX)
		return -EAGAIN;
	ssize_t got = recv(ssh->socket, data, size, 0);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return -EAGAIN;
	ssh->broken = got <= 0;
	ssh->received += got > 0 ? (size_t)got : 0;
	return got > 0 ? got : -ECONNRESET;
}

short ssh_flush(struct ssh_connection *ssh)
{
	ssh->received_at_flush = ssh->received;
	/* A failure is left for the next read to find, after what has arrived. */
	if (!queue_flush(ssh->socket, &ssh->outgoing))
		buf_free(&ssh->outgoing);
	return ssh->outgoing.length > 0 ? POLLIN | POLLOUT : POLLIN;
}

int ssh_check_time(int64_t deadline_ms, struct error *err)
{
	if (clock_steady_ms() >= deadline_ms)
		return fail(err, E_TIMEOUT, "the host does not answer");
	return wait_pause(0, err);
}

int ssh_wait(struct ssh_connection *ssh, int64_t deadline_ms, struct error *err)
{
	int64_t left_ms = deadline_ms - clock_steady_ms();
	if (ssh->broken)
		return fail(err, E_UNAVAILABLE, "the connection was lost");
	if (left_ms > 0 &&
	    wait_for(ssh->socket, ssh_flush(ssh), (int)left_ms, "the host", err) == 0)
		return 0;
	return left_ms > 0 && err->code != E_TIMEOUT ? -1 : ssh_check_time(0, err);
}

ssize_t ssh_read(struct ssh_connection *ssh, void *data, size_t size)
{
	char words[64 * KIB];
	ssize_t got = libssh2_channel_read(ssh->channel, data, size);
	if (got > 0)
		return got;
	for (size_t drained = 0; drained <= (size_t)LIBSSH2_CHANNEL_WINDOW_DEFAULT;) {
		ssize_t said = libssh2_channel_read_stderr(ssh->channel, words, sizeof words);
		if (said <= 0)
			break;
		protocol_keep_errors(&ssh->errors, words, (size_t)said);
		drained += (size_t)said;
	}
	if (got < 0 && got != LIBSSH2_ERROR_EAGAIN)
		ssh->broken = true;
	return ssh->broken || libssh2_channel_eof(ssh->channel) ? -1 : 0;
}

ssize_t ssh_write(struct ssh_connection *ssh, const void *data, size_t length)
{
	if (ssh->outgoing.length >= QUEUE_FULL || length == 0)
		return 0;
	ssize_t sent = libssh2_channel_write(ssh->channel, data, length);
	if (sent == LIBSSH2_ERROR_EAGAIN)
		return 0;
	return sent < 0 ? -1 : sent;
}

void ssh_close(struct ssh_connection *ssh)
{
	if (ssh == NULL)
		return;
	if (ssh->session != NULL) {
		if (libssh2_userauth_authenticated(ssh->session) && !ssh->broken)
			libssh2_session_disconnect(ssh->session, "done");
		ssh_flush(ssh);
		/* So that libssh2 does not wait for the channel to close. */
		ssh->broken = true;
		libssh2_session_free(ssh->session);
	}
	fd_close(&ssh->socket);
	buf_free(&ssh->outgoing);
	buf_free(&ssh->errors);
	free(ssh);
}

static void start_library(void)
{
	libssh2_init(0);
}

static struct ssh_connection *connection_new(int fd, const struct known_host *known)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_library);
	struct ssh_connection *ssh = mem_alloc(sizeof *ssh);
	ssh->socket = fd;
	ssh->session = libssh2_session_init_ex(allocate, release, reallocate, ssh);
	if (ssh->session == NULL)
		abort();
	libssh2_session_set_blocking(ssh->session, 0);
#if LIBSSH2_VERSION_NUM >= 0x010b01
	libssh2_session_callback_set2(ssh->session, LIBSSH2_CALLBACK_SEND,
				      (libssh2_cb_generic *)queue_outgoing);
	libssh2_session_callback_set2(ssh->session, LIBSSH2_CALLBACK_RECV,
				      (libssh2_cb_generic *)receive);
#else
	libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_SEND, (void *)queue_outgoing);
	libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_RECV, (void *)receive);
#endif
	auto_buf struct buf algorithms = {0};
	known_host_prefer(known, &algorithms);
	libssh2_session_method_pref(ssh->session, LIBSSH2_METHOD_HOSTKEY, buf_text(&algorithms));
	return ssh;
}

static const char *last_error(const struct ssh_connection *ssh)
{
	char *message;
	libssh2_session_last_error(ssh->session, &message, NULL, 0);
	return message;
}

static int shake_hands(struct ssh_connection *ssh, const struct target *target,
		       const struct known_host *known, struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + HANDSHAKE_MS;
	int status = ssh_finish(ssh, libssh2_session_handshake(ssh->session, ssh->socket),
				deadline_ms, err);
	if (status == LIBSSH2_ERROR_EAGAIN)
		return error_wrap(err, "cannot start SSH with %s", target->name);
	const char *banner = libssh2_session_banner_get(ssh->session);
	if (status != 0 && (banner == NULL || strncmp(banner, "SSH-", 4) != 0))
		return fail(err, E_GONE, "%s hangs up before SSH begins; see its sshd's log",
			    target->name);
	if (status != 0 && ssh->broken)
		return fail(err, E_UNAVAILABLE, "cannot start SSH with %s: the connection was lost",
			    target->name);
	size_t length = 0;
	const char *key = status == 0 ? libssh2_session_hostkey(ssh->session, &length, NULL) : NULL;
	if (key == NULL)
		return fail(err, E_UNAVAILABLE,
			    "cannot start SSH with %s: %s. With libssh2 %s, the host needs an "
			    "Ed25519 or ECDSA host key, an AES-CTR cipher and hmac-sha2-256",
			    target->name, last_error(ssh), libssh2_version(0));
	return known_host_check(known, target, key, length, err);
}

static int open_channel(struct ssh_connection *ssh)
{
	ssh->channel = libssh2_channel_open_session(ssh->session);
	return ssh->channel != NULL ? 0 : libssh2_session_last_errno(ssh->session);
}

static int run_command(struct ssh_connection *ssh, const struct target *target, const char *command,
		       struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + WAIT_SHORT_MS;
	int status = ssh_finish(ssh, open_channel(ssh), deadline_ms, err);
	if (status == 0)
		status = ssh_finish(ssh, libssh2_channel_exec(ssh->channel, command), deadline_ms,
				    err);
	if (status == 0)
		return 0;
	if (status != LIBSSH2_ERROR_EAGAIN)
		fail(err, E_UNAVAILABLE, "%s", last_error(ssh));
	return error_wrap(err, "cannot run a command on %s", target->name);
}

/* E_GONE means that the host hung up at once. */
static struct ssh_connection *reach(const struct target *target, const struct known_host *known,
				    struct error *err)
{
	int fd = dial(target->host, target->port, CONNECT_MS, "options.host and options.port", err);
	struct ssh_connection *ssh = fd < 0 ? NULL : connection_new(fd, known);
	if (ssh == NULL || shake_hands(ssh, target, known, err) == 0)
		return ssh;
	ssh_close(ssh);
	return NULL;
}

/* Scattered, so that those who were dropped together do not return together. */
static int retry_delay_ms(int tried)
{
	uint8_t share = 0;
	int longest_ms = RETRY_FIRST_MS << tried;
	if (getrandom(&share, sizeof share, 0) < 0)
		return longest_ms;
	return longest_ms - longest_ms / 2 * share / UINT8_MAX;
}

struct ssh_connection *ssh_open(const struct target *target, const char *command, struct error *err)
{
	__attribute__((cleanup(known_host_free))) struct known_host known;
	if (known_host_read(&known, target, err) < 0)
		return NULL;
	struct ssh_connection *ssh = reach(target, &known, err);
	for (int tried = 1; ssh == NULL && err->code == E_GONE && tried < ATTEMPTS; tried++)
		if (wait_pause(retry_delay_ms(tried), err) == 0)
			ssh = reach(target, &known, err);
	if (ssh != NULL && ssh_log_in(ssh, target, err) == 0 &&
	    run_command(ssh, target, command, err) == 0)
		return ssh;
	err->code = E_UNAVAILABLE;
	ssh_close(ssh);
	return NULL;
}
