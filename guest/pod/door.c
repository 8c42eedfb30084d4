#include "guest/pod/door.h"

#include "base/fd.h"
#include "base/pod.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address = {AF_UNIX, "\0sandbar-link"};

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
};

/* An earlier pod whose delete was forced may still run. The lock is held for the guest's life, and
 * a volume without locks goes without. */
static void await_volume(void)
{
	int lock = open(POD_LOCK "/guest", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (lock >= 0)
		flock(lock, LOCK_EX);
}

int door_open(struct error *err)
{
	auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, (const struct sockaddr *)&address, sizeof address) < 0)
		return fail_errno(err, "cannot listen for the link");
	await_volume();
	return fd_take(&fd);
}

int door_knock(struct error *err)
{
	auto_fd int ours = -1;
	auto_fd int theirs = -1;
	auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || fd_socket_pair(&ours, &theirs) < 0 || fd_set_nonblocking(ours) < 0)
		return fail_errno(err, "cannot make the link");
	union control control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
					    .cmsg_level = SOL_SOCKET,
					    .cmsg_type = SCM_RIGHTS}};
	memcpy(CMSG_DATA(&control.header), &theirs, sizeof theirs);
	struct msghdr knock = {.msg_name = &address,
			       .msg_namelen = sizeof address,
			       .msg_iov = &(struct iovec){"k", 1},
			       .msg_iovlen = 1,
			       .msg_control = &control,
			       .msg_controllen = CMSG_SPACE(sizeof(int))};
	if (sendmsg(fd, &knock, 0) < 0)
		return fail_errno(err, "cannot reach the guest");
	return fd_take(&ours);
}

/* Each process of the workload has a parent in the container. */
static bool came_from_outside(pid_t pid)
{
	auto_free char *path = mem_printf("/proc/%d/status", pid);
	auto_buf struct buf status = {0};
	if (pid <= 1 || file_read_all(path, &status, MIB) < 0)
		return false;
	/* The last, since the process chooses the name that comes first. */
	const char *line = NULL;
	for (const char *at = buf_text(&status); (at = strstr(at, "\nPPid:\t")) != NULL; at++)
		line = at;
	/* One that was reaped during the read shows no parent either. */
	return line != NULL && strtol(line + strlen("\nPPid:\t"), NULL, 10) == 0 &&
	       kill(pid, 0) == 0;
}

int door_answer(int door)
{
	union control control;
	struct msghdr knock = {.msg_iov = &(struct iovec){&(char){0}, 1},
			       .msg_iovlen = 1,
			       .msg_control = &control,
			       .msg_controllen = sizeof control};
	if (recvmsg(door, &knock, MSG_CMSG_CLOEXEC) < 0)
		return -1;
	struct ucred sender = {0};
	auto_fd int link = -1;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&knock); part != NULL;
	     part = CMSG_NXTHDR(&knock, part)) {
		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(part), sizeof sender);
		for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
		     at += sizeof link) {
			fd_close(&link);
			memcpy(&link, CMSG_DATA(part) + at, sizeof link);
		}
	}
	return link >= 0 && came_from_outside(sender.pid) && fd_set_nonblocking(link) == 0
		       ? fd_take(&link)
		       : -1;
}
