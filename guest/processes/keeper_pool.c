#include "guest/processes/keeper_pool.h"

#include "base/fd.h"
#include "guest/connection.h"
#include "guest/loop.h"
#include "guest/spare.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define SPARE_MS 60000

static struct spare spare;

void keeper_pool_clear(void)
{
	spare_dismiss(&spare);
}

void keeper_pool_return(struct child *self, int socket)
{
	spare_keep(&spare, self, socket, SPARE_MS);
}

static int fork_spare(struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot make a socket");
	auto_fd int near_end = ends[0];
	auto_fd int far_end = ends[1];
	int fds[] = {-1, -1, -1, [KEEPER_SOCKET_FD] = far_end};
	struct child keeper = {0};
	pid_t pid = child_fork(&keeper, fds, COUNT(fds));
	if (pid < 0)
		return fail_errno(err, "cannot start a process");
	if (pid == 0)
		keeper_main();
	fd_set_nonblocking(near_end);
	spare_keep(&spare, &keeper, fd_take(&near_end), SPARE_MS);
	return 0;
}

static void fork_ahead(struct timer *timer)
{
	/* The server goes on with the handshake meanwhile. */
	connection_flush();
	struct error ignored;
	if (!spare.is_kept)
		fork_spare(&ignored);
}

void keeper_pool_prepare(void)
{
	static struct timer soon = {.fire = fork_ahead};
	timer_start(&soon, 0);
}

static int send_assignment(int request_fd, const int fds[KEEPER_FDS])
{
	struct assignment assignment = {0};
	union assignment_control control = {0};
	int passed[1 + KEEPER_FDS] = {request_fd};
	size_t count = 1;
	for (size_t i = 0; i < KEEPER_FDS; i++)
		if ((assignment.has_fd[i] = fds[i] >= 0))
			passed[count++] = fds[i];
	control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
					  .cmsg_level = SOL_SOCKET,
					  .cmsg_type = SCM_RIGHTS};
	memcpy(control.bytes + CMSG_LEN(0), passed, count * sizeof(int));
	struct msghdr message = {.msg_iov = &(struct iovec){&assignment, sizeof assignment},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_SPACE(count * sizeof(int))};
	return sendmsg(spare.socket, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int keeper_pool_assign(struct child *self, const json_t *request, const int fds[KEEPER_FDS],
		       struct error *err)
{
	auto_buf struct buf text = {0};
	json_append(&text, request);
	auto_fd int request_fd = memfd_create("request", MFD_CLOEXEC);
	if (request_fd < 0 || fd_write_all(request_fd, text.data, text.length) < 0)
		return fail_errno(err, "cannot store the request");
	/* The workload may have killed the spare. */
	if (!spare.is_kept || send_assignment(request_fd, fds) < 0) {
		keeper_pool_clear();
		if (fork_spare(err) < 0)
			return -1;
		if (send_assignment(request_fd, fds) < 0)
			return fail_errno(err, "cannot start a process");
	}
	return spare_take(&spare, self);
}
