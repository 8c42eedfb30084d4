#include "backends/ssh/pump.h"

#include "backends/queue.h"
#include "backends/ssh/records.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/id.h"
#include "base/log.h"

#include <openssl/crypto.h>
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>

#define SILENT_BEATS_MAX 5
#define READ_BYTES (128 * KIB)

struct pump {
	struct ssh_connection *ssh;
	char box_name[ID_SIZE];
	int local;
	struct buf from_host; /* part of a record */
	struct buf to_host;
	struct buf to_local;
	int64_t beat_due_ms;
	uint64_t received_at_beat;
	int silent_beats; /* counted rather than timed, so that a pause of ours is no silence */
};

/* OpenSSL frees its tables at exit, when no pump may be using them. A pump lets go of this only
 * while it waits. */
static pthread_rwlock_t library = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void halt_pumps(void)
{
	pthread_rwlock_wrlock(&library);
}

static void halt_pumps_at_exit(void)
{
	atexit(halt_pumps);
}

static int beat(struct pump *pump, struct error *err)
{
	if (clock_steady_ms() < pump->beat_due_ms)
		return 0;
	pump->beat_due_ms = clock_steady_ms() + BEAT_MS;
	bool was_listening = pump->to_local.length < QUEUE_FULL;
	bool heard = pump->ssh->received != pump->received_at_beat;
	pump->silent_beats = heard || !was_listening ? 0 : pump->silent_beats + 1;
	pump->received_at_beat = pump->ssh->received;
	if (pump->to_host.length == 0)
		records_add_beat(&pump->to_host);
	return pump->silent_beats < SILENT_BEATS_MAX
		       ? 0
		       : fail(err, E_TIMEOUT, "the connection went silent");
}

/* Returns 1 if anything moved. libssh2 may then hold more, of which the socket shows nothing. */
static int exchange(struct pump *pump, struct error *err)
{
	uint64_t seen = pump->ssh->received;
	ssize_t sent = ssh_write(pump->ssh, pump->to_host.data, pump->to_host.length);
	ssize_t got = 0;
	if (pump->to_local.length < QUEUE_FULL)
		got = ssh_read(pump->ssh, buf_reserve(&pump->from_host, READ_BYTES), READ_BYTES);
	if (sent < 0 || got < 0)
		return fail(err, E_UNAVAILABLE,
			    pump->ssh->broken ? "the connection was lost"
					      : "the far end closed it");
	buf_consume(&pump->to_host, (size_t)sent);
	pump->from_host.length += (size_t)got;
	if (records_unpack(&pump->from_host, &pump->to_local, err) < 0)
		return -1;
	return sent > 0 || got > 0 || pump->ssh->received != seen;
}

/* Returns false once the server has closed the link. */
static bool serve_sockets(struct pump *pump, bool may_wait)
{
	size_t before = pump->to_local.length + pump->ssh->outgoing.length;
	short host_events = ssh_flush(pump->ssh);
	if (!queue_flush(pump->local, &pump->to_local))
		return false;
	/* Room in a queue may let more move. */
	may_wait = may_wait && before == pump->to_local.length + pump->ssh->outgoing.length;
	struct pollfd watched[] = {
		{pump->local,
		 (short)((pump->to_host.length < QUEUE_FULL ? POLLIN : 0) |
			 (pump->to_local.length > 0 ? POLLOUT : 0)),
		 0},
		{pump->to_local.length < QUEUE_FULL ? pump->ssh->socket : -1, host_events, 0},
	};
	pthread_rwlock_unlock(&library);
	poll(watched, COUNT(watched),
	     may_wait ? (int)MAX(pump->beat_due_ms - clock_steady_ms(), 0) : 0);
	pthread_rwlock_rdlock(&library);
	return (watched[0].revents & ~POLLOUT) == 0 || records_read(pump->local, &pump->to_host);
}

static void pump_free(struct pump *pump)
{
	fd_close(&pump->local);
	ssh_close(pump->ssh);
	buf_free(&pump->from_host);
	buf_free(&pump->to_host);
	buf_free(&pump->to_local);
	free(pump);
}

static void *run(void *context)
{
	struct pump *pump = context;
	struct error err;
	int moved;
	pthread_rwlock_rdlock(&library);
	do
		moved = beat(pump, &err) < 0 ? -1 : exchange(pump, &err);
	while (moved >= 0 && serve_sockets(pump, moved == 0));
	if (moved < 0)
		log_info("ssh_link_ended", "box", pump->box_name, "reason", err.message);
	pump_free(pump);
	OPENSSL_thread_stop();
	pthread_rwlock_unlock(&library);
	return NULL;
}

int pump_start(struct ssh_connection *ssh, const char *box_name, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, halt_pumps_at_exit);
	struct pump *pump = mem_alloc(sizeof *pump);
	*pump = (struct pump){.ssh = ssh, .local = -1};
	text_copy(pump->box_name, sizeof pump->box_name, box_name);
	auto_fd int link = -1;
	pthread_t thread;
	if (fd_socket_pair(&link, &pump->local) < 0 || fd_set_nonblocking(link) < 0 ||
	    fd_set_nonblocking(pump->local) < 0 || pthread_create(&thread, NULL, run, pump) != 0) {
		pump_free(pump);
		return fail(err, E_UNAVAILABLE, "the server is out of descriptors or threads");
	}
	pthread_detach(thread);
	return fd_take(&link);
}
