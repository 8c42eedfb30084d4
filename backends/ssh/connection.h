/* An SSH connection with one channel. Only one thread uses it at a time.
 *
 * libssh2 is never told that a write would block, since it then insists on the very same call
 * next. What the socket has not taken waits in `outgoing`, which the caller bounds. */
#pragma once

#include "backends/ssh/target.h"

#include <libssh2.h>

struct ssh_connection {
	int socket;
	LIBSSH2_SESSION *session;
	LIBSSH2_CHANNEL *channel;
	struct buf outgoing;
	struct buf errors; /* the end of the command's standard error */
	uint64_t received; /* bytes from the socket */
	uint64_t received_at_flush;
	int64_t memory; /* that libssh2 holds */
	bool broken;
};

static inline bool ssh_lacks_rsa_sha2(void)
{
	return libssh2_version(0x010b00) == NULL;
}

/* Connects, checks the host's key, logs in and starts the command. */
struct ssh_connection *ssh_open(const struct target *target, const char *command,
				struct error *err);
/* Does not wait. */
void ssh_close(struct ssh_connection *ssh);

/* These never wait, and return how many bytes moved. A read gives -1 once the command's output has
 * ended, and either does if the connection is `broken`. */
ssize_t ssh_read(struct ssh_connection *ssh, void *data, size_t size);
ssize_t ssh_write(struct ssh_connection *ssh, const void *data, size_t length);
/* Returns the poll events to wait for. */
short ssh_flush(struct ssh_connection *ssh);
/* Waits until the socket is ready. */
int ssh_wait(struct ssh_connection *ssh, int64_t deadline_ms, struct error *err);

/* Makes a call of libssh2 until it stops asking to wait, and gives its result. That is
 * LIBSSH2_ERROR_EAGAIN only after filling `err`. */
#define ssh_finish(ssh, call, deadline_ms, err)                                                    \
	({                                                                                         \
		int result_;                                                                       \
		uint64_t seen_;                                                                    \
		do                                                                                 \
			seen_ = (ssh)->received;                                                   \
		while ((result_ = (call)) == LIBSSH2_ERROR_EAGAIN &&                               \
		       ((ssh)->received != seen_ ? ssh_check_time(deadline_ms, err)                \
						 : ssh_wait(ssh, deadline_ms, err)) == 0);         \
		result_;                                                                           \
	})
/* Fails if the deadline has passed or the server is leaving. */
int ssh_check_time(int64_t deadline_ms, struct error *err);
